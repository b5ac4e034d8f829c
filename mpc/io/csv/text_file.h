#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "mpc/io/binary_file.h"

namespace mpc {

/// A text file in UTF-8, UTF-16 or Windows-1252, and perhaps in gzip, read in blocks of UTF-8.
class TextFile {
 public:
  /// Throws InputError unless `path` is a readable file that starts like text.
  explicit TextFile(std::string path);

  const std::string& path() const { return file_.path(); }

  /// The next block, without any byte order mark, or an empty one at the end. It holds whole
  /// characters, and is valid until the next call.
  std::string_view read();
  /// A hash of all that has been read, which tells an edited file from the original. It is odd.
  std::uint64_t fingerprint() const { return hash_ | 1U; }

 private:
  struct CloseConverter {
    void operator()(void* converter) const;
  };

  void fill();
  void use_encoding(const char* name);
  bool convert();

  BinaryFile file_;
  std::string bytes_;
  std::string text_;
  std::uint64_t hash_ = 0;
  // Unset while everything has been ASCII.
  std::unique_ptr<void, CloseConverter> converter_;
};

}  // namespace mpc
