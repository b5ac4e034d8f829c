#include "mpc/network/tls/identity.h"

#include <gmock/gmock.h>
#include <openssl/pem.h>

#include <memory>

#include "mpc/network/cluster.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using testing::HasSubstr;
using testing::Optional;
using testing::ThrowsMessage;

template <class T>
std::unique_ptr<T, void (*)(T*)> read_pem(const std::string& pem,
                                          T* (*read)(BIO*, T**, pem_password_cb*, void*),
                                          void (*free)(T*)) {
  const std::unique_ptr<BIO, int (*)(BIO*)> bio(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  return {read(bio.get(), nullptr, nullptr, nullptr), free};
}

// The certificate of `subject`, issued and signed by `issuer`.
Certificate issue(const Identity& subject, const Identity& issuer) {
  const auto x509 = read_pem(subject.certificate().pem(), PEM_read_bio_X509, X509_free);
  const auto parent = read_pem(issuer.certificate().pem(), PEM_read_bio_X509, X509_free);
  const auto key = read_pem(issuer.key_pem(), PEM_read_bio_PrivateKey, EVP_PKEY_free);
  X509_set_issuer_name(x509.get(), X509_get_subject_name(parent.get()));
  ASN1_INTEGER_set(X509_get_serialNumber(x509.get()), 2);
  EXPECT_GT(X509_sign(x509.get(), key.get(), EVP_sha256()), 0);
  const std::unique_ptr<BIO, int (*)(BIO*)> out(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_X509(out.get(), x509.get());
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(out.get(), &text));
  return Certificate::parse({text, size}).value();
}

Cluster cluster_of(const Certificate& first, const Certificate& second) {
  return Cluster({Member{"a", {"a", 1}, first}, Member{"b", {"b", 1}, second},
                  Member{"c", {"c", 1}, Identity::generate("c").certificate()}});
}

TEST(Certificate, HasTheFingerprintThatOpensslPrints) {
  const std::optional<Certificate> certificate = Certificate::parse(R"(
-----BEGIN CERTIFICATE-----
MIIBbTCCAROgAwIBAgIUB8DYNM5glra2ssOlG7sk9k7G0hIwCgYIKoZIzj0EAwIw
DDEKMAgGA1UEAwwBYTAeFw0yNjEyMjUxMDI1NDNaFw0yNjEyMjYxMDI1NDNaMAwx
CjAIBgNVBAMMAWEwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARpSszWevV1TKtM
o/Ea5DjLZmqSqBoieQbHZXcyAudEd5pq0Z5/ATgk63ejp/2XjQClOx5LCCoqt6LB
yiSnP7zco1MwUTAdBgNVHQ4EFgQU1eOUvIA8ChYyRAZ044q0dXYzV48wHwYDVR0j
BBgwFoAU1eOUvIA8ChYyRAZ044q0dXYzV48wDwYDVR0TAQH/BAUwAwEB/zAKBggq
hkjOPQQDAgNIADBFAiAUTjdu8ZcxBqEufVstge+gF9tgw0ipp0PMMj2KKp4K2AIh
ANEBjA9vL2CxWu3FSnrAiBYyHMctNbqfqzDFIyu0cB90
-----END CERTIFICATE-----
)");
  EXPECT_THAT(certificate,
              Optional(testing::Property(
                  &Certificate::fingerprint,
                  "sha256:3e73842948784c6d6b6a8f2a2319eb33cb47eca20880c632e3d9bc23a0e34226")));
}

TEST(Certificate, IsUsableOnlyBetweenItsDates) {
  using std::chrono::sys_days;
  using std::chrono::year;
  const auto problem = [](int from, int until) {
    const Validity validity{sys_days(year(from) / 3 / 4), sys_days(year(until) / 3 / 4)};
    return Identity::generate("a", validity).certificate().date_problem();
  };
  EXPECT_EQ(problem(2001, 2002), "expired on 2002-03-04 00:00 UTC");
  EXPECT_EQ(problem(2201, 2202), "is not valid until 2201-03-04 00:00 UTC");
  EXPECT_EQ(problem(2001, 2202), std::nullopt);
}

TEST(Cluster, APinnedCertificateCannotVouchForAnother) {
  const Identity a = Identity::generate("a");
  const Cluster cluster = cluster_of(a.certificate(), Identity::generate("b").certificate());
  EXPECT_EQ(cluster.objection(a.certificate(), 0), std::nullopt);
  for (const Party party : {0, 1}) {
    const Certificate issued = issue(Identity::generate(cluster[party].name), a);
    EXPECT_THAT(cluster.objection(issued, party), Optional(HasSubstr("unknown")));
  }
}

TEST(Cluster, OneKeyCannotServeTwoPartiesUnderDifferentCertificates) {
  const Identity a = Identity::generate("a");
  const Certificate twin = issue(a, a);
  ASSERT_NE(twin.fingerprint(), a.certificate().fingerprint());
  EXPECT_THAT([&] { cluster_of(a.certificate(), twin); },
              ThrowsMessage<InputError>(HasSubstr("party 0 (a) and party 1 (b) have the same")));
}

}  // namespace
}  // namespace mpc
