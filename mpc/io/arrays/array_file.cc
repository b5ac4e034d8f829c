#include "mpc/io/arrays/array_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "mpc/io/arrays/npy.h"
#include "tercet/error.h"
#include "tercet/files.h"

namespace mpc {
namespace {

// An IDX file starts with two zeros, one of these codes, the number of axes, and each extent. All
// of it is big-endian.
constexpr std::array<std::pair<char, Dtype>, 6> idx_dtypes{{{0x08, Dtype::uint8},
                                                            {0x09, Dtype::int8},
                                                            {0x0B, Dtype::int16},
                                                            {0x0C, Dtype::int32},
                                                            {0x0D, Dtype::float32},
                                                            {0x0E, Dtype::float64}}};

std::optional<Dtype> idx_dtype(BinaryFile& file) {
  for (const auto& [code, dtype] : idx_dtypes) {
    if (file.peek(3) == std::string{'\0', '\0', code}) return dtype;
  }
  return std::nullopt;
}

ArrayLayout read_idx_header(BinaryFile& file, Dtype dtype) {
  file.read(3);
  std::vector<std::uint64_t> extents(file.read<std::uint8_t>());
  for (std::uint64_t& extent : extents) {
    for (const unsigned char byte : file.read(4)) extent = extent << 8 | byte;
  }
  return {.shape = stated_shape(file, extents), .dtype = dtype, .big_endian = true};
}

bool is_npy(BinaryFile& file) { return file.peek(npy_magic.size()) == npy_magic; }

ArrayLayout read_header(BinaryFile& file) {
  if (is_npy(file)) return read_npy_header(file);
  if (const std::optional<Dtype> dtype = idx_dtype(file)) return read_idx_header(file, *dtype);
  std::string_view cause = "is neither a .npy nor an IDX file; save the array with numpy.save";
  if (file.peek(1).empty()) cause = "is empty; save the array again";
  if (file.peek(4) == "PK\3\4") {
    cause = "is a zip archive, such as .npz; unzip it, and name one of its .npy files";
  }
  throw InputError(fmt::format("{} {}", file.path(), cause));
}

}  // namespace

bool is_array_file(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  BinaryFile file(path);
  return is_npy(file) || idx_dtype(file);
}

ArrayFile::ArrayFile(const std::string& path) : file_(path), layout_(read_header(file_)) {}

Array ArrayFile::read(std::optional<double> scale) {
  Array values = read_elements(file_, layout_, scale);
  file_.require_end();
  return values;
}

Array ArrayFile::read_rows(std::int64_t count, std::optional<double> scale) {
  std::vector<std::int64_t> extents = shape().extents();
  if (extents.empty()) extents.push_back(1);
  const std::int64_t rows = extents[0];
  extents[0] = std::min(count, rows - rows_read_);
  if (layout_.column_major && extents.size() > 1 && extents[0] > 0 && extents[0] < rows) {
    throw InputError(
        fmt::format("{} is in Fortran order, and so cannot be read in blocks; save "
                    "numpy.ascontiguousarray of it",
                    file_.path()));
  }
  ArrayLayout block = layout_;
  block.shape = extents;
  Array values = read_elements(file_, block, scale);
  rows_read_ += extents[0];
  if (rows_read_ == rows) file_.require_end();
  return values;
}

Array read_array(const std::string& path) { return ArrayFile(path).read(); }

}  // namespace mpc
