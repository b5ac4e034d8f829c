#include "mpc/io/arrays/elements.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::uint64_t block_bytes = 1 << 20;

struct Boolean {
  std::uint8_t byte;
};
struct Half {
  std::uint16_t bits;
};
struct BrainFloat {
  std::uint16_t bits;
};

auto number(auto stored) { return stored; }
std::uint8_t number(Boolean stored) { return stored.byte != 0 ? 1 : 0; }
float number(BrainFloat stored) { return std::bit_cast<float>(std::uint32_t{stored.bits} << 16); }

// IEEE binary16: a sign, five bits of exponent, and ten of fraction.
double number(Half stored) {
  const int exponent = (stored.bits >> 10) & 31;
  const int fraction = stored.bits & 1023;
  double size = exponent == 0 ? fraction * 0x1p-24 : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  return (stored.bits >> 15) != 0 ? -size : size;
}

// visit(an element of the type that stores `dtype`).
auto with_stored_type(Dtype dtype, auto visit) {
  switch (dtype) {
    case Dtype::boolean:
      return visit(Boolean{});
    case Dtype::uint8:
      return visit(std::uint8_t{});
    case Dtype::uint16:
      return visit(std::uint16_t{});
    case Dtype::uint32:
      return visit(std::uint32_t{});
    case Dtype::uint64:
      return visit(std::uint64_t{});
    case Dtype::int8:
      return visit(std::int8_t{});
    case Dtype::int16:
      return visit(std::int16_t{});
    case Dtype::int32:
      return visit(std::int32_t{});
    case Dtype::int64:
      return visit(std::int64_t{});
    case Dtype::float16:
      return visit(Half{});
    case Dtype::bfloat16:
      return visit(BrainFloat{});
    case Dtype::float32:
      return visit(float{});
    case Dtype::float64:
      break;
  }
  return visit(double{});
}

// The elements' bytes, little-endian. Only after the last is it known that they all exist.
std::vector<std::string> read_blocks(BinaryFile& file, const ArrayLayout& layout) {
  const std::size_t step = width(layout.dtype);
  std::uint64_t left = layout.shape.size() * step;
  file.require(left);
  std::vector<std::string> blocks;
  for (; left > 0; left -= blocks.back().size()) {
    std::string& block = blocks.emplace_back(file.read(std::min(left, block_bytes)));
    if (!layout.big_endian || step == 1) continue;
    for (char* element = block.data(); element != block.data() + block.size(); element += step) {
      std::reverse(element, element + step);
    }
  }
  return blocks;
}

template <class T>
std::vector<T> to_row_major(const std::vector<T>& values, const Shape& shape) {
  const std::vector<std::int64_t>& extents = shape.extents();
  std::vector<std::int64_t> strides{1};
  for (const std::int64_t extent : extents) strides.push_back(strides.back() * extent);
  std::vector<std::int64_t> index(extents.size());
  std::vector<T> result(values.size());
  std::int64_t from = 0;
  for (T& element : result) {
    element = values[from];
    for (std::size_t axis = extents.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < extents[axis]) break;
      index[axis] = 0;
      from -= strides[axis + 1];
    }
  }
  return result;
}

// Appends convert(x) for each element x of `block`.
template <class Stored, class T>
void append(std::vector<T>& values, const std::string& block, auto convert) {
  const std::size_t start = values.size();
  const std::size_t count = block.size() / sizeof(Stored);
  values.resize(start + count);
  for (std::size_t i = 0; i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, block.data() + i * sizeof(Stored), sizeof(Stored));
    values[start + i] = convert(number(stored));
  }
}

template <class T>
Array read_as(std::vector<std::string>& blocks, const ArrayLayout& layout, auto convert) {
  std::vector<T> values;
  values.reserve(layout.shape.size());
  for (std::string& block : blocks) {
    with_stored_type(layout.dtype, [&]<class Stored>(Stored) {
      append<Stored>(values, std::exchange(block, {}), convert);
    });
  }
  if (layout.column_major) values = to_row_major(values, layout.shape);
  return {layout.shape, std::move(values)};
}

Array decode(std::vector<std::string> blocks, const ArrayLayout& layout,
             std::optional<double> scale, const std::string& path) {
  const bool real = with_stored_type(
      layout.dtype, [](auto stored) { return std::floating_point<decltype(number(stored))>; });
  if (real || scale) {
    return read_as<double>(blocks, layout, [factor = scale.value_or(1)](auto value) {
      return static_cast<double>(value) * factor;
    });
  }
  return read_as<std::int64_t>(blocks, layout, [&]<class T>(T value) {
    if constexpr (std::same_as<T, std::uint64_t>) {
      if (!std::in_range<std::int64_t>(value)) {
        throw InputError(fmt::format(
            "{} holds an unsigned integer of 2^63 or more, and integers are signed; save it as "
            "int64 or float64",
            path));
      }
    }
    return static_cast<std::int64_t>(value);
  });
}

}  // namespace

std::size_t width(Dtype dtype) {
  return with_stored_type(dtype, [](auto stored) { return sizeof(stored); });
}

Shape stated_shape(const BinaryFile& file, std::span<const std::uint64_t> extents) {
  if (extents.size() > most_file_axes) {
    throw LimitError(fmt::format("{} has an array of {} axes, and the limit is {}; reshape it",
                                 file.path(), extents.size(), most_file_axes));
  }
  std::uint64_t room = most_file_elements;
  for (const std::uint64_t extent : extents) {
    if (extent > room) {
      throw LimitError(fmt::format(
          "{} claims an array of more than 2^31 elements, the limit; split it into smaller files",
          file.path()));
    }
    room /= std::max<std::uint64_t>(extent, 1);
  }
  return std::vector<std::int64_t>(extents.begin(), extents.end());
}

Array decode_elements(std::string bytes, const ArrayLayout& layout, const std::string& path) {
  std::vector<std::string> blocks;
  blocks.push_back(std::move(bytes));
  return decode(std::move(blocks), layout, std::nullopt, path);
}

Array read_elements(BinaryFile& file, const ArrayLayout& layout, std::optional<double> scale) try {
  return decode(read_blocks(file, layout), layout, scale, file.path());
} catch (const std::bad_alloc&) {
  throw LimitError(fmt::format("the array of shape {} in {} does not fit in memory; split it",
                               to_string(layout.shape), file.path()));
}

}  // namespace mpc
