#include "mpc/protocols/semi_honest/scale.h"

#include <functional>

namespace mpc {
namespace {

// floor(factor * v) modulo 2^64, where v is `word`, less 2^w if `negative`.
u64 floor_times(const Ratio& factor, u64 word, bool negative) {
  return factor.floor_times(i128{word} - (i128{negative} << 64));
}

u64 floor_times(const Ratio& factor, u128 word, bool negative) {
  return factor.floor_times(static_cast<i128>(word >> 64) - (i128{negative} << 64),
                            static_cast<u64>(word));
}

}  // namespace

// Let m' = m + 2^(w-2), with top bit a. As integers, x = (signed(m') - 2^(w-2)) + lambda, where
// lambda is read as signed if a = 0 and as unsigned otherwise. Each side scales its own summand
// exactly: A and B round up, to M, and D rounds down, to L_0 or L_1. The result is
// M + L_0 + a (L_1 - L_0).
template <Word W>
Task<Additive<u64>> scale(Channel channel, Split<W> x, Buffer<Ratio> factors) {
  constexpr int top = word_bits<W> - 1;
  constexpr W offset = W{1} << (top - 1);
  const Role role = channel.role();

  // A public random word moves from lambda to m. Otherwise the rounding would follow from the
  // shares: the same each time, and always upwards for a value that lies in m alone.
  const Buffer<W> coin = channel.coin<W>(x.size());
  const Buffer<W> part =
      role == Role::dealer ? map(std::minus(), x.part, coin) : map(std::plus(), x.part, coin);

  // fn(factor, word) for each word. One factor for all is the usual case, and the quicker.
  const auto scaled = [&](auto fn) {
    if (factors.size() != 1) return map(fn, factors, part);
    return map([fn, factor = factors[0]](W word) { return fn(factor, word); }, part);
  };
  Buffer<u64> summand;
  Buffer<u64> other;  // L_1 - L_0 at D, and a at A and B.
  if (role == Role::dealer) {
    summand =
        scaled([](const Ratio& f, W lambda) { return floor_times(f, lambda, lambda >> top != 0); });
    other = map(std::minus(),
                scaled([](const Ratio& f, W lambda) { return floor_times(f, lambda, false); }),
                summand);
  } else {
    // The summand is m if m < 2^(w-2), and m - 2^w otherwise; M is -floor(-summand).
    const auto rounded_up = [](const Ratio& f, W m) {
      return -floor_times(f, -m, m - 1 < offset - 1);
    };
    summand = role == Role::a ? scaled(rounded_up) : filled<u64>(x.size(), 0);
    other = map([](W m) { return static_cast<u64>((m + offset) >> top); }, part);
  }
  const Buffer<u64> difference = deal(channel, other);
  co_await channel.round();

  Additive<u64> result{summand};
  if (role != Role::dealer) {
    result.part = map([](u64 m, u64 a, u64 d) { return m + (-a & d); }, summand, other, difference);
  }
  co_return result;
}

template Task<Additive<u64>> scale(Channel, Split<u64>, Buffer<Ratio>);
template Task<Additive<u64>> scale(Channel, Split<u128>, Buffer<Ratio>);

}  // namespace mpc
