#include "mpc/io/binary_file.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <new>
#include <system_error>
#include <utility>

#include "mpc/core/plain_text.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// Deflate spends at least two bits on a run of 258 bytes.
constexpr std::uint64_t best_gzip_ratio = 1032;

}  // namespace

struct BinaryFile::Inflater {
  Inflater() {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&stream, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream); }

  z_stream stream{};
  std::array<std::byte, 1 << 16> packed{};
  bool between_members = false;
};

BinaryFile::BinaryFile(std::string path) : path_(std::move(path)) {
  std::error_code error;
  const auto status = std::filesystem::status(path_, error);
  if (!error && !is_regular_file(status)) {
    throw InputError(fmt::format("{} is a directory, a pipe or a device; name a file", path_));
  }
  if (!error) most_left_ = std::filesystem::file_size(path_, error);
  if (error) {
    throw InputError(fmt::format("cannot read {}: {}; check the path", path_, error.message()));
  }
  file_.open(path_, std::ios::binary);
  if (!file_) {
    throw InputError(fmt::format("cannot read {}: {}; check its permissions", path_,
                                 std::generic_category().message(errno)));
  }
  if (peek(3) != "\x1F\x8B\x08") return;
  peeked_.clear();
  file_.seekg(0);
  inflater_ = std::make_unique<Inflater>();
  most_left_ *= best_gzip_ratio;
}

BinaryFile::BinaryFile(BinaryFile&&) noexcept = default;
BinaryFile::~BinaryFile() = default;

std::string_view BinaryFile::peek(std::size_t size) {
  if (const std::size_t held = peeked_.size(); held < size) {
    peeked_.resize(size);
    peeked_.resize(held + read_unpacked(std::as_writable_bytes(std::span(peeked_).subspan(held))));
  }
  return std::string_view(peeked_).substr(0, size);
}

void BinaryFile::read(std::span<std::byte> into) {
  require(into.size());
  most_left_ -= into.size();
  const std::size_t held = std::min(peeked_.size(), into.size());
  std::ranges::copy(std::as_bytes(std::span(peeked_).first(held)), into.begin());
  peeked_.erase(0, held);
  if (held + read_unpacked(into.subspan(held)) < into.size()) refuse_truncated();
}

std::string BinaryFile::read(std::size_t size) {
  require(size);
  std::string bytes(size, '\0');
  read(std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void BinaryFile::require(std::uint64_t size) const {
  if (size > most_left_) refuse_truncated();
}

void BinaryFile::require_end() {
  if (!peek(1).empty()) refuse_corrupt("it goes on past the data that its header describes");
}

void BinaryFile::refuse_corrupt(std::string_view cause) const {
  throw InputError(fmt::format("{} is corrupt: {}; replace it with a good copy", path_, cause));
}

void BinaryFile::refuse_truncated() const {
  throw InputError(
      fmt::format("{} is truncated: its data stops short; replace it with a whole copy", path_));
}

std::size_t BinaryFile::read_stored(std::span<std::byte> into) {
  file_.read(reinterpret_cast<char*>(into.data()), std::ssize(into));
  if (file_.bad()) throw InputError(fmt::format("reading {} failed; check its disk", path_));
  return static_cast<std::size_t>(file_.gcount());
}

// Not gzread, which can miss that a file's checksum has been cut off.
std::size_t BinaryFile::read_unpacked(std::span<std::byte> into) {
  if (!inflater_) return read_stored(into);
  z_stream& stream = inflater_->stream;
  std::size_t done = 0;
  while (done < into.size()) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<Bytef*>(inflater_->packed.data());
      stream.avail_in = static_cast<uInt>(read_stored(inflater_->packed));
      if (stream.avail_in == 0 && inflater_->between_members) break;
    }
    const std::size_t room = std::min<std::size_t>(into.size() - done, 1 << 30);
    stream.next_out = reinterpret_cast<Bytef*>(into.data() + done);
    stream.avail_out = static_cast<uInt>(room);
    const int status = inflate(&stream, Z_NO_FLUSH);
    done += room - stream.avail_out;
    inflater_->between_members = status == Z_STREAM_END;
    if (status == Z_STREAM_END) {
      inflateReset(&stream);
    } else if (status == Z_BUF_ERROR) {
      refuse_truncated();
    } else if (status == Z_MEM_ERROR) {
      throw std::bad_alloc();
    } else if (status != Z_OK) {
      refuse_corrupt("its gzip data is damaged");
    }
  }
  return done;
}

std::string quoted_name(std::string_view text) {
  constexpr std::size_t most_bytes = 120;
  const std::string shown = without_controls(std::string(text.substr(0, most_bytes)));
  return fmt::format("'{}{}'", shown, text.size() > most_bytes ? "..." : "");
}

}  // namespace mpc
