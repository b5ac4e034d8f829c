#include "mpc/ops/arithmetic/binary_scale.h"

#include <cmath>
#include <cstdint>
#include <vector>

#include "mpc/core/axes.h"
#include "mpc/ops/typing.h"
#include "tercet/compare.h"
#include "tercet/nn.h"

namespace mpc {
namespace {

template <class T>
Tensor table_of_powers(int least, int most) {
  std::vector<T> powers;
  for (int e = least; e <= most; ++e) powers.push_back(static_cast<T>(std::ldexp(1.0, e)));
  return constant(powers);
}

}  // namespace

Tensor exponent_above(const Tensor& x, int least, int most) {
  while (most > least + 1 && x.type().bounds.high() <= std::ldexp(1.0, most - 1)) --most;
  Ints extents = x.shape().extents();
  extents.push_back(1);
  const Tensor beyond = reshape(x, extents) > table_of_powers<double>(least, most - 1);
  return sum(to_integer(beyond), {.axes = {-1}}) + least;
}

// The last `clip` changes no value, but gives the result its bounds.
Tensor power_of_two(const Tensor& exponent, int least, int most, int fraction_bits) {
  const Tensor e = clip(exponent, least, most);
  const auto low = static_cast<int>(e.type().bounds.low());
  const auto high = static_cast<int>(e.type().bounds.high());
  const Tensor chosen = one_hot(e - low, high - low + 1);
  if (fraction_bits == 0) {
    return clip(sum(chosen * table_of_powers<std::int64_t>(low, high), {.axes = {-1}}),
                std::int64_t{1} << low, std::int64_t{1} << high);
  }
  const Tensor terms =
      to_real(chosen, {.fraction_bits = fraction_bits}) * table_of_powers<double>(low, high);
  return clip(sum(terms, {.axes = {-1}}), std::ldexp(1.0, low), std::ldexp(1.0, high));
}

// x is scaled as far as the finest type has room, and only then rounded and scaled the rest of the
// way. That type holds no factor below 2^-40, so a smaller one takes two.
Tensor times_power_of_two(const Tensor& x, const Tensor& exponent, int fraction_bits,
                          const std::string& name) {
  constexpr int fine = most_fraction_bits;
  constexpr int room = 61 - fine;
  const Tensor value = to_real(x, {.fraction_bits = fine});
  const Tensor early = minimum(exponent, room - exponent_above(abs(value), 0, room));
  const Tensor scaled =
      value * power_of_two(early, -fine, room, fine) * power_of_two(early + fine, -room, 0, fine);
  return mul(to_real(scaled, {.fraction_bits = fraction_bits}),
             power_of_two(relu(exponent - early), 0, 62, 0), {name});
}

}  // namespace mpc
