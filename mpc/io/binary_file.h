#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace mpc {

/// A file read once from its start, and unpacked on the way if it is gzip. Every failure is an
/// InputError that names the file.
class BinaryFile {
 public:
  explicit BinaryFile(std::string path);
  BinaryFile(BinaryFile&&) noexcept;
  ~BinaryFile();

  const std::string& path() const { return path_; }

  /// The next `size` bytes, or fewer at the end, which the next read gets again.
  std::string_view peek(std::size_t size);
  void read(std::span<std::byte> into);
  std::string read(std::size_t size);
  /// A little-endian number.
  template <class T>
  T read() {
    T value{};
    read(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  /// Refuses a file that is too small to have `size` more bytes. A gzip file that passes may still
  /// end early.
  void require(std::uint64_t size) const;
  /// Refuses a file with more to read. Only here is the checksum of a gzip file sure to be tested.
  void require_end();

  /// Throws "PATH is corrupt: CAUSE; ...".
  [[noreturn]] void refuse_corrupt(std::string_view cause) const;

 private:
  struct Inflater;

  [[noreturn]] void refuse_truncated() const;
  std::size_t read_stored(std::span<std::byte> into);
  std::size_t read_unpacked(std::span<std::byte> into);

  std::string path_;
  std::ifstream file_;
  std::uint64_t most_left_ = 0;
  std::string peeked_;
  // Unset unless the file is gzip.
  std::unique_ptr<Inflater> inflater_;
};

/// A name or other text from a file's header, cut short and without control characters, in quotes.
std::string quoted_name(std::string_view text);

}  // namespace mpc
