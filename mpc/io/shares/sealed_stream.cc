#include "mpc/io/shares/sealed_stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "mpc/core/hex.h"
#include "mpc/core/random_stream.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::size_t most_piece_bytes = std::size_t{1} << 20;

using StreamId = StreamKey;

std::string label_of_stream(std::string purpose, const StreamId& id) {
  return std::move(purpose) + " " + to_hex(id) + " ";
}

}  // namespace

SealedWriter::SealedWriter(AtomicFile& file, const StoreKey& key, std::string purpose)
    : file_(&file), key_(key) {
  const StreamId id = random_key();
  file.write(id);
  label_ = label_of_stream(std::move(purpose), id);
}

void SealedWriter::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), most_piece_bytes - plain_.size());
    plain_.append(reinterpret_cast<const char*>(bytes.data()), size);
    bytes = bytes.subspan(size);
    if (plain_.size() == most_piece_bytes) flush();
  }
}

void SealedWriter::flush() {
  if (plain_.empty()) return;
  const std::array size{static_cast<std::uint32_t>(plain_.size())};
  const std::string piece = seal(key_, label_ + std::to_string(pieces_++), plain_);
  file_->write(std::as_bytes(std::span(size)));
  file_->write(std::as_bytes(std::span(piece)));
  plain_.clear();
}

SealedReader::SealedReader(BinaryFile& file, const StoreKey& key, std::string purpose)
    : file_(&file), key_(key), label_(label_of_stream(std::move(purpose), file.read<StreamId>())) {}

void SealedReader::read(std::span<std::byte> into) {
  while (!into.empty()) {
    if (used_ == plain_.size()) open_next_piece();
    const std::size_t size = std::min(into.size(), plain_.size() - used_);
    std::ranges::copy(std::as_bytes(std::span(plain_).subspan(used_, size)), into.begin());
    used_ += size;
    into = into.subspan(size);
  }
}

void SealedReader::require(std::uint64_t size) const {
  file_->require(size - std::min<std::uint64_t>(size, plain_.size() - used_));
}

void SealedReader::require_end() const {
  if (used_ < plain_.size()) file_->refuse_corrupt("its last piece is too long");
  file_->require_end();
}

void SealedReader::open_next_piece() {
  const auto size = file_->read<std::uint32_t>();
  if (size > most_piece_bytes) file_->refuse_corrupt("a piece claims more than 1 MiB");
  std::optional<std::string> plain =
      unseal(key_, label_ + std::to_string(pieces_++), file_->read(size + sealing_overhead));
  if (!plain) {
    throw InputError(
        fmt::format("{} is corrupt, or was sealed with another store key; restore the file, or the "
                    "key that this party had when it saved",
                    file_->path()));
  }
  plain_ = *std::move(plain);
  used_ = 0;
}

}  // namespace mpc
