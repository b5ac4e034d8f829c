#include "mpc/core/precise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

namespace mpc {
namespace {

constexpr std::size_t words_in_long = sizeof(u248) / sizeof(u64);

// The conversion of 128 bits rounds, and the last of them stands for all that were shifted out.
double nearest_double(u248 word) {
  const bool negative = word >> (u248::bits - 1) != 0;
  const u248 size = negative ? -word : word;
  const auto top = static_cast<u64>(size.high() >> 64);
  const int excess =
      top != 0 ? 64 + std::bit_width(top) : std::bit_width(static_cast<u64>(size.high()));
  const u248 kept = size >> excess;
  const auto value = static_cast<double>(kept.low() | (kept << excess == size ? 0 : 1));
  return std::ldexp(negative ? -value : value, excess - precise);
}

Buffer<u64> stored_component(const Buffer<u248>& words) {
  return map([](u248 word) { return u248(word.low(), word.high()); }, words).as<u64>();
}

}  // namespace

u248 encode_long(double value, int scale) {
  int exponent = 0;
  const auto mantissa = static_cast<u64>(std::frexp(std::abs(value), &exponent) * 0x1p53);
  const int shift = scale + exponent - 53;
  if (mantissa == 0 || shift >= u248::bits) return 0;
  const u248 size = shift >= 0
                        ? u248(mantissa) << shift
                        : u248(std::max<u64>(((mantissa >> std::min(-shift - 1, 63)) + 1) / 2, 1));
  return value < 0 ? -size : size;
}

Buffer<u248> encode_long(const Array& values, int scale) {
  const Buffer<u248> words(values.size());
  if (values.kind() == Kind::real) {
    std::ranges::transform(values.reals(), words.begin(),
                           [=](double x) { return encode_long(x, scale); });
  } else {
    std::ranges::transform(values.integers(), words.begin(),
                           [=](std::int64_t x) { return u248(x) << scale; });
  }
  return words;
}

Array decode_long(const Buffer<u248>& words, const Shape& shape) {
  std::vector<double> values(words.size());
  std::ranges::transform(words, values.begin(), nearest_double);
  return {shape, std::move(values)};
}

std::size_t stored_words(const Type& type) {
  return type.shape.size() * (is_precise(type.fraction_bits) ? words_in_long : 1);
}

Replicated<u64> as_stored(const Replicated<u248>& shares) {
  return {stored_component(shares.first), stored_component(shares.second)};
}

Buffer<u248> as_long(const Buffer<u64>& stored) { return stored.as<u248>(); }

}  // namespace mpc
