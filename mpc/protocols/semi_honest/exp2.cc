#include "mpc/protocols/semi_honest/exp2.h"

#include "mpc/protocols/common/tables.h"
#include "mpc/protocols/semi_honest/split.h"

// With T + 2 = m + lambda modulo 128, 2^(T + 64) = 2^(m + 31) 2^(lambda + 31). The product is taken
// modulo 2^128 - 1, where doubling is a rotation and 2^128 is 1, so it does not matter whether the
// sum wrapped. D deals its factor, A and B multiply their shares by theirs, and the upper halves of
// the two products are shares of 2^T. This adapts the exponentiation of Kelkar et al. (2022).
namespace mpc {
namespace {

using function_tables::one;
using function_tables::times;

// 2^(31 + the fraction of `exponent`), to the nearest. It can round up to 2^32, so it has 33 bits.
// The table gives the top bits of the fraction, and Taylor's series the rest, to 2e-12.
u64 mantissa(u64 exponent) {
  constexpr std::int64_t ln_2 = 0x2C5C'85FD'F473'DE6B;
  constexpr int rest_bits = exponent_fraction_bits - function_tables::index_bits;
  const u64 rest = (exponent & low_mask<u64>(rest_bits)) << (62 - exponent_fraction_bits);
  const std::int64_t x = times(static_cast<std::int64_t>(rest), ln_2);
  const std::int64_t growth = one + times(x, one + times(x, one / 2 + times(x, one / 6 + x / 24)));
  const std::int64_t start = function_tables::powers_of_two[(exponent >> rest_bits) %
                                                            function_tables::powers_of_two.size()];
  return static_cast<u64>((times(start / 2, growth) >> 29) + 1) / 2;
}

u128 rotated(u128 word, u64 places) { return word << places % 128 | word >> -places % 128; }

// word * 2^(31 + exponent) modulo 2^128 - 1.
u128 times_power(u128 word, u64 exponent) {
  const u64 factor = mantissa(exponent);
  const u128 low = u128{static_cast<u64>(word)} * factor;
  const u128 sum = low + rotated((word >> 64) * factor, 64);
  return rotated(sum + (sum < low ? 1 : 0), exponent >> exponent_fraction_bits);
}

}  // namespace

template <template <Word> class Shares>
Task<Replicated<u64>> exp2(Channel channel, Shares<u64> t) {
  constexpr u64 two = u64{2} << exponent_fraction_bits;
  const Role role = channel.role();
  const Splitting<u64> split(channel, t);

  Buffer<u128> power = role == Role::dealer
                           ? map([](u64 lambda) { return times_power(1, lambda); }, split.part())
                           : Buffer<u128>(t.size());
  power = channel.transfer_cyclic(Role::dealer, Role::b, power);
  co_await channel.round();

  // Both products are rounded down, so A adds 1.
  const u64 up = role == Role::a ? 1 : 0;
  const auto upper_half = [up](u128 share, u64 m) {
    return static_cast<u64>(times_power(share, m + two) >> 64) + up;
  };
  const Halves<u64> result{role == Role::dealer ? filled<u64>(t.size(), 0)
                                                : map(upper_half, power, split.part())};
  co_return co_await reshare(channel, result);
}

template Task<Replicated<u64>> exp2(Channel, Replicated<u64>);
template Task<Replicated<u64>> exp2(Channel, Additive<u64>);

}  // namespace mpc
