#include "mpc/io/shares/sealing.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <memory>
#include <utility>

#include "tercet/error.h"

namespace mpc {
namespace {

constexpr int nonce_bytes = 12;
constexpr int tag_bytes = 16;
static_assert(nonce_bytes + tag_bytes == sealing_overhead);

// Encrypts or decrypts in place, and returns whether the tag was made, or was right.
bool run_gcm(bool sealing, const StoreKey& key, std::string_view label, std::string& piece) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owner(EVP_CIPHER_CTX_new(),
                                                                         EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* context = owner.get();
  if (context == nullptr || piece.size() < sealing_overhead || !std::in_range<int>(piece.size())) {
    return false;
  }
  auto* nonce = reinterpret_cast<unsigned char*>(piece.data());
  unsigned char* tag = nonce + nonce_bytes;
  unsigned char* body = nonce + sealing_overhead;
  const auto* key_bytes = reinterpret_cast<const unsigned char*>(key.data());
  const auto* label_bytes = reinterpret_cast<const unsigned char*>(label.data());
  int count = 0;
  return (!sealing || RAND_bytes(nonce, nonce_bytes) == 1) &&
         EVP_CipherInit_ex(context, EVP_aes_256_gcm(), nullptr, key_bytes, nonce,
                           sealing ? 1 : 0) == 1 &&
         EVP_CipherUpdate(context, nullptr, &count, label_bytes, static_cast<int>(label.size())) ==
             1 &&
         EVP_CipherUpdate(context, body, &count, body,
                          static_cast<int>(piece.size() - sealing_overhead)) == 1 &&
         (sealing || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, tag_bytes, tag) == 1) &&
         EVP_CipherFinal_ex(context, body + count, &count) == 1 &&
         (!sealing || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, tag_bytes, tag) == 1);
}

}  // namespace

std::string seal(const StoreKey& key, std::string_view label, std::string_view plain) {
  std::string piece(sealing_overhead, '\0');
  piece.append(plain);
  if (!run_gcm(true, key, label, piece)) {
    throw Error("OpenSSL could not encrypt; check its settings");
  }
  return piece;
}

std::optional<std::string> unseal(const StoreKey& key, std::string_view label, std::string sealed) {
  if (!run_gcm(false, key, label, sealed)) return std::nullopt;
  sealed.erase(0, sealing_overhead);
  return sealed;
}

}  // namespace mpc
