#include "mpc/network/tls/identity.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <openssl/rand.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <memory>
#include <utility>

#include "mpc/core/hex.h"
#include "mpc/network/tls/openssl_handles.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using std::chrono::sys_seconds;

void require(bool succeeded) {
  if (succeeded) return;
  throw Error(fmt::format("OpenSSL could not make or encode a certificate ({}); check its settings",
                          take_openssl_error()));
}

template <class Write>
std::string to_pem(Write write) {
  const Owned<BIO> bio(BIO_new(BIO_s_mem()));
  require(bio != nullptr && write(bio.get()) == 1);
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(bio.get(), &text));
  return {text, size};
}

std::optional<sys_seconds> to_time(const ASN1_TIME* time) {
  std::tm fields{};
  if (ASN1_TIME_to_tm(time, &fields) != 1) return std::nullopt;
  return sys_seconds(std::chrono::seconds(timegm(&fields)));
}

std::string to_text(sys_seconds time) {
  return fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(time.time_since_epoch().count()));
}

sys_seconds now() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

void add_extension(X509* certificate, int id, const char* value) {
  const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, nullptr, id, value));
  require(extension != nullptr && X509_add_ext(certificate, extension.get(), -1) == 1);
}

Owned<X509> self_signed(EVP_PKEY* key, const std::string& name, const Validity& validity) {
  Owned<X509> owned(X509_new());
  X509* x509 = owned.get();
  require(x509 != nullptr && X509_set_version(x509, X509_VERSION_3) == 1);

  std::uint64_t serial = 0;
  require(RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1);
  require(ASN1_INTEGER_set_uint64(X509_get_serialNumber(x509), serial | 1) == 1);
  require(ASN1_TIME_set(X509_getm_notBefore(x509), validity.from.time_since_epoch().count()));
  require(ASN1_TIME_set(X509_getm_notAfter(x509), validity.until.time_since_epoch().count()));

  const Owned<X509_NAME> subject(X509_NAME_new());
  const auto* text = reinterpret_cast<const unsigned char*>(name.c_str());
  require(X509_NAME_add_entry_by_txt(subject.get(), "CN", MBSTRING_UTF8, text, -1, -1, 0) == 1);
  require(X509_set_subject_name(x509, subject.get()) == 1);
  require(X509_set_issuer_name(x509, subject.get()) == 1);

  // Other TLS software that is handed this certificate must not take it for an authority either.
  add_extension(x509, NID_basic_constraints, "critical,CA:FALSE");
  add_extension(x509, NID_key_usage, "critical,digitalSignature");
  add_extension(x509, NID_ext_key_usage, "serverAuth,clientAuth");
  add_extension(x509, NID_subject_alt_name, fmt::format("DNS:{}", tls_server_name).c_str());
  require(X509_set_pubkey(x509, key) == 1 && X509_sign(x509, key, EVP_sha256()) > 0);
  return owned;
}

bool is_key_of(const EVP_PKEY* key, const Certificate& certificate) {
  const Owned<X509> x509 = from_pem(certificate.pem(), PEM_read_bio_X509);
  const bool equal = EVP_PKEY_eq(key, X509_get0_pubkey(x509.get())) == 1;
  ERR_clear_error();
  return equal;
}

// Those of an RSA key of 2048 bits.
constexpr int least_security_bits = 112;

// Only these keys can sign the handshakes of gRPC.
std::optional<std::string> problem_of_key(const EVP_PKEY* key) {
  if (key == nullptr) return "has a key that OpenSSL cannot read";
  const auto is = [&](const char* type) { return EVP_PKEY_is_a(key, type) == 1; };
  if (is("ED25519")) return std::nullopt;
  if (is("RSA") || is("RSA-PSS")) {
    if (EVP_PKEY_get_security_bits(key) >= least_security_bits) return std::nullopt;
    return fmt::format("has an RSA key of {} bits", EVP_PKEY_get_bits(key));
  }
  if (!is("EC")) return fmt::format("has a key of the type {}", EVP_PKEY_get0_type_name(key));
  std::array<char, 64> name{};
  EVP_PKEY_get_group_name(key, name.data(), name.size(), nullptr);
  const std::string_view curve = name.data();
  if (curve == SN_X9_62_prime256v1 || curve == SN_secp384r1 || curve == SN_secp521r1)
    return std::nullopt;
  return fmt::format("has a key on the curve {}", curve.empty() ? "of its own parameters" : curve);
}

}  // namespace

std::string pem_of(const X509* certificate) {
  return to_pem([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate); });
}

Validity Validity::standard() {
  return {.from = now() - std::chrono::days(1), .until = now() + std::chrono::years(5)};
}

std::optional<Certificate> Certificate::parse(std::string_view pem) {
  const Owned<X509> x509 = from_pem(pem, PEM_read_bio_X509);
  if (!x509) return std::nullopt;
  const std::optional<sys_seconds> from = to_time(X509_get0_notBefore(x509.get()));
  const std::optional<sys_seconds> until = to_time(X509_get0_notAfter(x509.get()));
  if (!from || !until) return std::nullopt;
  std::array<unsigned char, 32> digest{};
  require(X509_digest(x509.get(), EVP_sha256(), digest.data(), nullptr) == 1);

  Certificate certificate;
  certificate.pem_ = pem_of(x509.get());
  certificate.fingerprint_ = "sha256:" + to_hex(std::as_bytes(std::span(digest)));
  certificate.validity_ = {.from = *from, .until = *until};
  return certificate;
}

std::optional<std::string> Certificate::date_problem() const {
  if (now() > validity_.until) return "expired on " + to_text(validity_.until);
  if (now() < validity_.from) return "is not valid until " + to_text(validity_.from);
  return std::nullopt;
}

// A weak signature matters although nobody checks it: OpenSSL presents no certificate that has one
// from an authority.
std::optional<std::string> Certificate::key_problem() const {
  const Owned<X509> x509 = from_pem(pem_, PEM_read_bio_X509);
  std::optional<std::string> problem = problem_of_key(X509_get0_pubkey(x509.get()));
  int strength = 0;
  X509_get_signature_info(x509.get(), nullptr, nullptr, &strength, nullptr);
  if (!problem && strength < least_security_bits && X509_self_signed(x509.get(), 0) != 1) {
    problem =
        fmt::format("has a weak signature ({})", OBJ_nid2ln(X509_get_signature_nid(x509.get())));
  }
  ERR_clear_error();
  return problem;
}

bool Certificate::shares_key_with(const Certificate& other) const {
  const Owned<X509> x509 = from_pem(pem_, PEM_read_bio_X509);
  return is_key_of(X509_get0_pubkey(x509.get()), other);
}

Identity Identity::generate(const std::string& name, const Validity& validity) {
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  require(key != nullptr);
  const Owned<X509> x509 = self_signed(key.get(), name, validity);
  std::optional<Certificate> certificate = Certificate::parse(pem_of(x509.get()));
  if (!certificate) throw Error("OpenSSL could not read a certificate that it had just made");
  std::string key_pem = to_pem([&](BIO* bio) {
    return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
  return {std::move(key_pem), *std::move(certificate)};
}

Identity::Identity(std::string key_pem, Certificate certificate)
    : key_pem_(std::move(key_pem)), certificate_(std::move(certificate)) {
  const Owned<EVP_PKEY> key = from_pem(key_pem_, PEM_read_bio_PrivateKey);
  if (!key) throw InputError("the key is not a PEM private key without a passphrase");
  if (!is_key_of(key.get(), certificate_)) {
    throw InputError("the key does not match the certificate " + certificate_.fingerprint());
  }
}

}  // namespace mpc
