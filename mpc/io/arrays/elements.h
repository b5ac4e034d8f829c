#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "mpc/io/binary_file.h"
#include "tercet/array.h"

// The numbers that follow the header of a .npy, IDX or safetensors file.
namespace mpc {

inline constexpr std::int64_t most_file_elements = std::int64_t{1} << 31;
inline constexpr std::size_t most_file_axes = 64;

enum class Dtype : std::uint8_t {
  boolean,
  uint8,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  float16,
  bfloat16,
  float32,
  float64
};

/// The bytes of one element.
std::size_t width(Dtype dtype);

/// How a file stores an array.
struct ArrayLayout {
  Shape shape;
  Dtype dtype = Dtype::uint8;
  bool big_endian = false;
  /// The first axis varies fastest, as in Fortran.
  bool column_major = false;
};

/// The shape that a header of `file` states. Throws LimitError past the limits above.
Shape stated_shape(const BinaryFile& file, std::span<const std::uint64_t> extents);

/// The array whose little-endian `bytes` came from the file `path`. They must be just enough.
Array decode_elements(std::string bytes, const ArrayLayout& layout, const std::string& path);

/// Reads the next array of `file`. With a `scale` the result is real, and multiplied by it. Memory
/// grows with the bytes that are really there, whatever the layout claims.
Array read_elements(BinaryFile& file, const ArrayLayout& layout,
                    std::optional<double> scale = std::nullopt);

}  // namespace mpc
