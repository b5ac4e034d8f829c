#include "mpc/io/csv/text_file.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <system_error>
#include <utility>

#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::size_t text_block_bytes = 1 << 16;

struct Signature {
  std::string_view start;
  const char* meaning;
};

constexpr std::array other_formats{
    Signature{"PK\3\4",
              "is a spreadsheet (xlsx, ods) or a zip archive (npz); save the table as CSV or .npy"},
    Signature{"\xD0\xCF\x11\xE0", "is an Excel workbook (xls); save the table as CSV"},
    Signature{"\x1F\x8B", "is compressed twice; unpack it with gunzip"},
    Signature{"\xFD"
              "7zXZ",
              "is compressed with xz; unpack it, or use gzip"},
    Signature{"\x28\xB5\x2F\xFD", "is compressed with zstd; unpack it, or use gzip"},
    Signature{"%PDF-", "is a PDF document; save the table as CSV"},
};

constexpr std::array byte_order_marks{
    Signature{"\xEF\xBB\xBF", "UTF-8"},
    Signature{"\xFF\xFE", "UTF-16LE"},
    Signature{"\xFE\xFF", "UTF-16BE"},
};

std::string regular_file(std::string path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) {
    throw InputError(fmt::format("cannot read {}: {}; check the path", path, error.message()));
  }
  if (is_directory(status)) {
    throw InputError(fmt::format("{} is a directory; name a CSV file", path));
  }
  if (!is_regular_file(status)) {
    throw InputError(fmt::format(
        "{} is a pipe or a device, which cannot be read twice; save the table to a file", path));
  }
  return path;
}

// Digits, separators and line ends all have a zero high byte in UTF-16.
const char* unmarked_utf16(std::string_view bytes) {
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < bytes.size(); ++i) zeros[i % 2] += bytes[i] == '\0' ? 1 : 0;
  if (std::max(zeros[0], zeros[1]) <= bytes.size() / 4) return nullptr;
  return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

// Control characters below the tab appear in no text.
bool is_binary(std::string_view text) {
  unsigned char least = 0xFF;
  for (const char byte : text) least = std::min(least, static_cast<unsigned char>(byte));
  return least < '\t';
}

}  // namespace

void TextFile::CloseConverter::operator()(void* converter) const {
  iconv_close(static_cast<iconv_t>(converter));
}

TextFile::TextFile(std::string path) : file_(regular_file(std::move(path))) {
  fill();
  for (const auto& [start, advice] : other_formats) {
    if (bytes_.starts_with(start)) throw InputError(fmt::format("{} {}", this->path(), advice));
  }
  for (const auto& [mark, encoding] : byte_order_marks) {
    if (bytes_.starts_with(mark)) {
      bytes_.erase(0, mark.size());
      use_encoding(encoding);
      return;
    }
  }
  if (const char* encoding = unmarked_utf16(bytes_)) use_encoding(encoding);
}

std::string_view TextFile::read() {
  fill();
  bool readable = true;
  if (converter_) {
    readable = convert();
  } else if (is_ascii(bytes_)) {
    text_.swap(bytes_);
    bytes_.clear();
  } else {
    // Windows-1252 text is almost never valid UTF-8 by chance.
    use_encoding("UTF-8");
    if (!convert()) {
      use_encoding("WINDOWS-1252");
      readable = convert();
    }
  }
  if (!readable || is_binary(text_)) {
    throw InputError(
        fmt::format("{} is binary, or is not all in one of UTF-8, UTF-16 and Windows-1252; save "
                    "the table as CSV in UTF-8",
                    path()));
  }
  if (!text_.empty()) hash_ = hash_ * 1'000'003 + std::hash<std::string>()(text_);
  return text_;
}

void TextFile::fill() { bytes_ += file_.read(file_.peek(text_block_bytes - bytes_.size()).size()); }

void TextFile::use_encoding(const char* name) {
  iconv_t converter = iconv_open("UTF-8", name);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw InputError(
        fmt::format("{} is in {}, which this system cannot read; save it in UTF-8", path(), name));
  }
  converter_.reset(converter);
}

// Moves `bytes_` to `text_`, all but a character that the block's end cuts in two. If they are not
// in the converter's encoding, leaves them and returns false.
bool TextFile::convert() {
  text_.resize(3 * bytes_.size());
  char* in = bytes_.data();
  char* out = text_.data();
  std::size_t in_left = bytes_.size();
  std::size_t out_left = text_.size();
  iconv(static_cast<iconv_t>(converter_.get()), &in, &in_left, &out, &out_left);
  if (in_left > 0 && (errno != EINVAL || file_.peek(1).empty())) return false;
  text_.resize(text_.size() - out_left);
  bytes_.erase(0, bytes_.size() - in_left);
  return true;
}

}  // namespace mpc
