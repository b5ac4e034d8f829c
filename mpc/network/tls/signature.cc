#include "mpc/network/tls/signature.h"

#include <openssl/core_names.h>
#include <openssl/err.h>

#include <array>

#include "mpc/network/tls/openssl_handles.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::size_t point_bytes = 65;

const unsigned char* unsigned_bytes(const void* bytes) {
  return static_cast<const unsigned char*>(bytes);
}

std::string point_of(const EVP_PKEY* key) {
  std::array<char, 32> group{};
  std::string point(point_bytes, '\0');
  std::size_t size = 0;
  const bool usable =
      key != nullptr && EVP_PKEY_get_group_name(key, group.data(), group.size(), nullptr) == 1 &&
      std::string_view(group.data()) == SN_X9_62_prime256v1 &&
      EVP_PKEY_get_octet_string_param(key, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY,
                                      reinterpret_cast<unsigned char*>(point.data()), point.size(),
                                      &size) == 1;
  ERR_clear_error();
  if (!usable || size != point_bytes)
    throw InputError("a contributor's key must be on the curve P-256; make it with tercet keygen");
  return point;
}

EVP_PKEY* new_key() { return EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"); }

}  // namespace

SigningKey::SigningKey(EVP_PKEY* key) : key_(key, EVP_PKEY_free) { point_of(key); }

SigningKey::SigningKey(const Identity& identity)
    : SigningKey(from_pem(identity.key_pem(), PEM_read_bio_PrivateKey).release()) {}

SigningKey SigningKey::generate() { return SigningKey(new_key()); }

std::string SigningKey::public_key() const { return point_of(key_.get()); }

std::string SigningKey::sign(const Digest& digest) const {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new(key_.get(), nullptr));
  std::string signature(EVP_PKEY_get_size(key_.get()), '\0');
  std::size_t size = signature.size();
  if (context == nullptr || EVP_PKEY_sign_init(context.get()) != 1 ||
      EVP_PKEY_sign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                    unsigned_bytes(digest.data()), digest.size()) != 1) {
    ERR_clear_error();
    throw Error("OpenSSL could not sign; check its settings");
  }
  signature.resize(size);
  return signature;
}

std::string public_key_of(const Certificate& certificate) {
  return point_of(X509_get0_pubkey(from_pem(certificate.pem(), PEM_read_bio_X509).get()));
}

bool is_signed_by(std::string_view public_key, const Digest& digest, std::string_view signature) {
  // Making the curve anew for each key would take as long as the check.
  thread_local const Owned<EVP_PKEY> key(new_key());
  const bool is_key =
      key != nullptr && EVP_PKEY_set1_encoded_public_key(
                            key.get(), unsigned_bytes(public_key.data()), public_key.size()) == 1;
  const Owned<EVP_PKEY_CTX> context(is_key ? EVP_PKEY_CTX_new(key.get(), nullptr) : nullptr);
  const bool verified =
      context != nullptr && EVP_PKEY_verify_init(context.get()) == 1 &&
      EVP_PKEY_verify(context.get(), unsigned_bytes(signature.data()), signature.size(),
                      unsigned_bytes(digest.data()), digest.size()) == 1;
  ERR_clear_error();
  return verified;
}

}  // namespace mpc
