#include "mpc/core/random_stream.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>

#include "tercet/error.h"

namespace mpc {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw Error("OpenSSL could not produce random bytes");
}

unsigned char* as_chars(std::byte* bytes) { return reinterpret_cast<unsigned char*>(bytes); }

// Looking a cipher up by name costs more than a short task's whole stream, so it is done once.
const EVP_CIPHER* aes_128_ctr() {
  static const EVP_CIPHER* const cipher = EVP_CIPHER_fetch(nullptr, "AES-128-CTR", nullptr);
  require(cipher != nullptr);
  return cipher;
}

class AesStream final : public RandomStream {
 public:
  explicit AesStream(const StreamKey& key) : key_(key) {}
  ~AesStream() override { OPENSSL_cleanse(key_.data(), key_.size()); }

  void fill(std::span<std::byte> bytes) override {
    if (!context_) start();
    static constexpr std::array<unsigned char, 8192> zeros{};
    while (!bytes.empty()) {
      const std::size_t count = std::min(bytes.size(), zeros.size());
      int written = 0;
      require(EVP_EncryptUpdate(context_.get(), as_chars(bytes.data()), &written, zeros.data(),
                                static_cast<int>(count)) == 1);
      bytes = bytes.subspan(count);
    }
  }

  std::unique_ptr<RandomStream> fork() override {
    StreamKey key{};
    fill(key);
    return aes_stream(key);
  }

 private:
  // Many tasks never draw from one of their streams, so the key schedule waits for the first draw.
  void start() {
    const std::array<unsigned char, 16> counter{};
    context_.reset(EVP_CIPHER_CTX_new());
    require(context_ && EVP_EncryptInit_ex(context_.get(), aes_128_ctr(), nullptr,
                                           as_chars(key_.data()), counter.data()) == 1);
  }

  StreamKey key_;
  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context_{nullptr,
                                                                           EVP_CIPHER_CTX_free};
};

}  // namespace

std::unique_ptr<RandomStream> aes_stream(const StreamKey& key) {
  return std::make_unique<AesStream>(key);
}

StreamKey key_from(const Digest& digest) {
  StreamKey key{};
  std::copy_n(digest.begin(), key.size(), key.begin());
  return key;
}

StreamKey random_key() {
  StreamKey key{};
  require(RAND_priv_bytes(as_chars(key.data()), static_cast<int>(key.size())) == 1);
  return key;
}

}  // namespace mpc
