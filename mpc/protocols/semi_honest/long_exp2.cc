#include "mpc/protocols/semi_honest/long_exp2.h"

#include <algorithm>
#include <array>

#include "mpc/protocols/semi_honest/split.h"

// As in exp2.cc, but modulo 2^512 - 1, and with 126 fraction bits in each factor. Their product is
// turned until it is 2^(T + 264), whose top 248 bits are the result.
namespace mpc {
namespace {

// Numbers below 4, with 126 fraction bits. They are integers so that all hosts get the same bits.
constexpr int mantissa_bits = 126;
constexpr u128 mantissa_one = u128{1} << mantissa_bits;
constexpr u128 long_ln_2 = u128{0x2C5C'85FD'F473'DE6A} << 64 | 0xF278'ECE6'00FC'BDAB;

u128 mantissa_product(u128 x, u128 y) {
  const u248 whole = u248::product(x, y);
  return whole.all_high() << (128 - mantissa_bits) | whole.low() >> mantissa_bits;
}

// 2^x by Taylor's series, up to the term of that degree.
template <int degree>
u128 power_by_series(u128 x) {
  const u128 y = mantissa_product(x, long_ln_2);
  u128 sum = mantissa_one;
  for (int k = degree; k > 0; --k)
    sum = mantissa_one + mantissa_product(mantissa_product(y, mantissa_one / k), sum);
  return sum;
}

// 2^x for x in [0, 1). Tables give the first three bytes of x.
u128 long_mantissa(u128 x) {
  static const auto tables = [] {
    std::array<std::array<u128, 256>, 3> all{};
    for (int byte = 0; byte < 3; ++byte) {
      for (int i = 0; i < 256; ++i)
        all[byte][i] =
            power_by_series<32>(static_cast<u128>(i) << (mantissa_bits - 8 * (byte + 1)));
    }
    return all;
  }();
  u128 power = power_by_series<3>(x & low_mask<u128>(mantissa_bits - 24));
  for (int byte = 0; byte < 3; ++byte)
    power = mantissa_product(power, tables[byte][(x >> (mantissa_bits - 8 * (byte + 1))) % 256]);
  return power;
}

// A number modulo 2^512 - 1, from its lowest word.
using Cyclic = std::array<u128, 4>;

Cyclic cyclic_product(const Cyclic& x, u128 factor) {
  Cyclic product{};
  u128 carry = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const u248 sum = u248::product(x[i], factor) + carry;
    product[i] = sum.low();
    carry = sum.all_high();
  }
  for (std::size_t i = 0; carry != 0; i = (i + 1) % x.size()) {
    product[i] += carry;
    carry = product[i] < carry ? 1 : 0;
  }
  return product;
}

Cyclic turned(const Cyclic& x, u64 places) {
  Cyclic result{};
  for (std::size_t i = 0; i < x.size(); ++i)
    result[(i + places / 128) % 4] =
        x[i] << places % 128 | x[(i + 3) % 4] >> 1 >> (127 - places % 128);
  return result;
}

// x * 2^(exponent / 2^scale + shift + 126).
Cyclic times_long_power(const Cyclic& x, u248 exponent, int scale, int shift) {
  const u248 fraction = scale > mantissa_bits ? exponent >> (scale - mantissa_bits)
                                              : exponent << (mantissa_bits - scale);
  return turned(cyclic_product(x, long_mantissa(fraction.low() % mantissa_one)),
                static_cast<u64>(exponent >> scale) + shift);
}

}  // namespace

template <Word W>
Task<Replicated<u248>> long_exp2(Channel channel, Replicated<W> t, int scale, int shift) {
  const Role role = channel.role();
  const Buffer<W> part = as_split(role, t).part;
  Buffer<u128> powers(4 * t.size());
  for (std::size_t i = 0; role == Role::dealer && i < t.size(); ++i)
    std::ranges::copy(times_long_power({1}, part[i], scale, 0), &powers[4 * i]);
  powers = channel.transfer_cyclic(Role::dealer, Role::b, powers, 4);
  co_await channel.round();

  // Both products are rounded down, so A adds 1.
  constexpr int below = 512 - u248::bits;
  const Halves<u248> result{filled<u248>(t.size(), 0)};
  for (std::size_t i = 0; role != Role::dealer && i < t.size(); ++i) {
    Cyclic share;
    std::copy_n(&powers[4 * i], 4, share.begin());
    share = times_long_power(share, part[i], scale, shift + below - 2 * mantissa_bits);
    result.part[i] =
        u248(share[2] >> 8 | share[3] << 120, share[3] >> 8) + (role == Role::a ? 1 : 0);
  }
  co_return co_await reshare(channel, result);
}

template Task<Replicated<u248>> long_exp2(Channel, Replicated<u64>, int, int);
template Task<Replicated<u248>> long_exp2(Channel, Replicated<u248>, int, int);

}  // namespace mpc
