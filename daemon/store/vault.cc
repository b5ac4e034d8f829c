#include "daemon/store/vault.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <memory>

namespace mpc::daemon {
namespace {

constexpr std::size_t piece_bytes = std::size_t{4} << 20;
// A sealed piece is a random nonce, a tag, and the ciphertext.
constexpr int nonce_bytes = 12;
constexpr int tag_bytes = 16;
constexpr int head_bytes = nonce_bytes + tag_bytes;

unsigned char* writable_bytes(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

// Encrypts or decrypts in place, and returns whether the tag was made, or was right.
bool crypt(bool sealing, const Vault::Key& key, std::string label, std::string& piece) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owner(EVP_CIPHER_CTX_new(),
                                                                         EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* context = owner.get();
  if (context == nullptr || piece.size() < head_bytes) return false;
  unsigned char* nonce = writable_bytes(piece);
  unsigned char* tag = nonce + nonce_bytes;
  unsigned char* body = nonce + head_bytes;
  const auto* key_bytes = reinterpret_cast<const unsigned char*>(key.data());
  int count = 0;
  return (!sealing || RAND_bytes(nonce, nonce_bytes) == 1) &&
         EVP_CipherInit_ex(context, EVP_aes_256_gcm(), nullptr, key_bytes, nonce,
                           sealing ? 1 : 0) == 1 &&
         EVP_CipherUpdate(context, nullptr, &count, writable_bytes(label),
                          static_cast<int>(label.size())) == 1 &&
         EVP_CipherUpdate(context, body, &count, body,
                          static_cast<int>(piece.size() - head_bytes)) == 1 &&
         (sealing || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, tag_bytes, tag) == 1) &&
         EVP_CipherFinal_ex(context, body + count, &count) == 1 &&
         (!sealing || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, tag_bytes, tag) == 1);
}

}  // namespace

std::string Vault::label(const std::string& job, const std::string& item, std::size_t piece,
                         std::size_t pieces) const {
  return fmt::format("tercet.v1 vault {} {} {} {} {}", self_.number(), piece, pieces, job, item);
}

std::string Vault::seal_piece(std::string label, std::string_view plain) const {
  std::string piece = std::string(head_bytes, '\0').append(plain);
  if (!crypt(true, key_, std::move(label), piece))
    throw Error("OpenSSL could not encrypt; check its settings");
  return piece;
}

std::string Vault::open_piece(std::string label, std::string piece, const std::string& job,
                              const std::string& item) const {
  if (crypt(false, key_, std::move(label), piece)) return piece.erase(0, head_bytes);
  throw Error(fmt::format(
      "party {} refuses its stored '{}' of job {}: it was damaged, swapped or sealed under "
      "another key; restore the store, or make it again",
      self_.number(), item, job));
}

std::string Vault::seal(const std::string& job, const std::string& item,
                        const google::protobuf::MessageLite& message) const {
  return seal_piece(label(job, item, 0, 1), message.SerializeAsString());
}

std::string Vault::unseal(const std::string& job, const std::string& item,
                          std::string sealed) const {
  return open_piece(label(job, item, 0, 1), std::move(sealed), job, item);
}

void Vault::put(const std::string& job, const std::string& item,
                const google::protobuf::MessageLite& message) {
  if (!std::in_range<int>(message.ByteSizeLong())) {
    throw LimitError(fmt::format("'{}' is over 2 GiB, the most that a daemon stores as one", item));
  }
  const std::string plain = message.SerializeAsString();
  const std::size_t pieces = plain.size() / piece_bytes + 1;
  database_.transaction([&] {
    database_.require_space(std::ssize(plain));
    erase(job, item);
    for (std::size_t i = 0; i < pieces; ++i) {
      const std::string piece =
          seal_piece(label(job, item, i, pieces),
                     std::string_view(plain).substr(i * piece_bytes, piece_bytes));
      database_.run("INSERT INTO vault VALUES (?, ?, ?, ?)",
                    {job, item, static_cast<std::int64_t>(i), Database::Blob{piece}});
    }
  });
}

std::optional<std::string> Vault::get(const std::string& job, const std::string& item) const {
  std::vector<Database::Row> rows = database_.run(
      "SELECT sealed FROM vault WHERE job = ? AND item = ? ORDER BY piece", {job, item});
  if (rows.empty()) return std::nullopt;
  std::string plain;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    plain += open_piece(label(job, item, i, rows.size()), std::move(rows[i][0]), job, item);
  }
  return plain;
}

std::int64_t Vault::size(const std::string& job, const std::string& item) const {
  return database_.number(
      "SELECT coalesce(sum(length(sealed)), 0) FROM vault WHERE job = ? AND item = ?", {job, item});
}

std::vector<std::string> Vault::items(const std::string& job, const std::string& prefix) const {
  return database_.column(
      "SELECT item FROM vault WHERE job = ? AND piece = 0 AND instr(item, ?) = 1 ORDER BY item",
      {job, prefix});
}

void Vault::erase(const std::string& job, const std::string& item) {
  database_.run("DELETE FROM vault WHERE job = ? AND item = ?", {job, item});
}

void Vault::erase_all(const std::string& job, const std::string& prefix) {
  database_.run("DELETE FROM vault WHERE job = ? AND instr(item, ?) = 1", {job, prefix});
}

}  // namespace mpc::daemon
