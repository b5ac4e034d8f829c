#include "mpc/core/encoding.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "mpc/core/axes.h"
#include "mpc/core/precise.h"

namespace mpc {
namespace {

// long double holds every double and every 64-bit integer exactly.
std::optional<std::string> range_objection(long double value, const Type& type) {
  if (value < type.bounds.low() || value > type.bounds.high()) {
    return fmt::format("is outside its bounds [{}, {}]", type.bounds.low(), type.bounds.high());
  }
  if (type.secret && type.kind == Kind::real &&
      std::abs(value) > representable(type.fraction_bits).high()) {
    return fmt::format("is beyond the {:.3g} that {} can hold",
                       representable(type.fraction_bits).high(), real_with(type.fraction_bits));
  }
  return std::nullopt;
}
static_assert(std::numeric_limits<long double>::digits >= 64);

// round(value * 2^shift) in the ring, where the product may be far beyond any integer type.
template <Word W>
W encode_large(double value, int shift) {
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
  shift += exponent - 53;
  return shift < word_bits<W> ? static_cast<W>(mantissa) << shift : 0;
}

}  // namespace

std::string real_with(int fraction_bits) {
  return is_precise(fraction_bits) ? "a precise real"
                                   : fmt::format("a real with {} fraction bits", fraction_bits);
}

Bounds representable(int fraction_bits) {
  if (is_precise(fraction_bits)) return {-largest_stored_precise, largest_stored_precise};
  const double size = fraction_bits == 0 ? 0x1p63 : std::ldexp(largest_encoded, -fraction_bits);
  return {-size, size};
}

Bounds computable(int fraction_bits) {
  return is_precise(fraction_bits) ? Bounds(-largest_precise, largest_precise)
                                   : representable(fraction_bits);
}

std::optional<std::string> objection(double value, const Type& type) {
  if (std::isnan(value)) return "is NaN";
  if (std::isinf(value)) return "is infinite";
  if (type.kind != Kind::real && (value != std::trunc(value) || std::abs(value) > 0x1p53)) {
    return "is not an exact integer";
  }
  return range_objection(value, type);
}

std::optional<std::string> objection(std::int64_t value, const Type& type) {
  return range_objection(static_cast<long double>(value), type);
}

std::optional<std::string> first_objection(const Array& values, const Type& type) {
  const auto search = [&](auto elements) -> std::optional<std::string> {
    for (std::int64_t position = 0; position < values.size(); ++position) {
      const std::optional<std::string> fault = objection(elements[position], type);
      if (!fault) continue;
      return fmt::format("element {} {}", to_string(index_of(values.shape(), position)), *fault);
    }
    return std::nullopt;
  };
  return values.kind() == Kind::real ? search(values.reals()) : search(values.integers());
}

template <Word W>
Buffer<W> encode(const Array& values, int fraction_bits) {
  Buffer<W> words(values.size());
  if (values.kind() == Kind::integer) {
    std::ranges::transform(values.integers(), words.begin(), [=](std::int64_t value) {
      return static_cast<W>(value) << fraction_bits;
    });
    return words;
  }
  const double unit = std::ldexp(1.0, fraction_bits);
  std::ranges::transform(values.reals(), words.begin(), [=](double value) {
    return std::abs(value * unit) < 0x1p62 ? static_cast<W>(std::llround(value * unit))
                                           : encode_large<W>(value, fraction_bits);
  });
  return words;
}
template <>
Buffer<u248> encode(const Array& values, int fraction_bits) {
  return encode_long(values, fraction_bits);
}
template Buffer<u64> encode(const Array&, int);
template Buffer<u128> encode(const Array&, int);

Array decode(const Buffer<u64>& words, const Type& type) {
  if (type.kind != Kind::real) {
    return {type.shape, std::vector<std::int64_t>(words.begin(), words.end())};
  }
  const double ulp = std::ldexp(1.0, -type.fraction_bits);
  std::vector<double> values(words.size());
  std::ranges::transform(words, values.begin(), [=](u64 word) {
    return static_cast<double>(static_cast<std::int64_t>(word)) * ulp;
  });
  return {type.shape, std::move(values)};
}

}  // namespace mpc
