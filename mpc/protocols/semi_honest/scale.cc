#include "mpc/protocols/semi_honest/scale.h"

#include <functional>

#include "mpc/protocols/semi_honest/split.h"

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
template <template <Word> class Shares, Word W>
Task<Additive<u64>> scale(Channel channel, Shares<W> x, Buffer<Ratio> factors) {
  constexpr int top = word_bits<W> - 1;
  constexpr W offset = W{1} << (top - 1);
  const Role role = channel.role();
  const Splitting<W> split(channel, x);

  // A public random word moves from lambda to m. Otherwise the rounding would follow from the
  // shares: the same each time, and always upwards for a value that lies in m alone.
  const Buffer<W> coin = channel.coin<W>(x.size());

  // fn(factor, word) for each word. One factor for all is the usual case, and the quicker.
  const auto scaled = [&factors](auto fn, const Buffer<W>& words) {
    if (factors.size() != 1) return map(fn, factors, words);
    return map([fn, factor = factors[0]](W word) { return fn(factor, word); }, words);
  };
  Buffer<u64> lower;
  Buffer<u64> difference(x.size());
  if (role == Role::dealer) {
    const Buffer<W> lambda = map(std::minus(), split.part(), coin);
    lower = scaled([](const Ratio& f, W l) { return floor_times(f, l, l >> top != 0); }, lambda);
    difference =
        map(std::minus(),
            scaled([](const Ratio& f, W l) { return floor_times(f, l, false); }, lambda), lower);
  }
  difference = deal(channel, difference);
  co_await channel.round();
  if (role == Role::dealer) co_return {lower};

  // The summand is m if m < 2^(w-2), and m - 2^w otherwise; M is -floor(-summand).
  const auto rounded_up = [](const Ratio& f, W m) {
    return -floor_times(f, -m, m - 1 < offset - 1);
  };
  const Buffer<W> part = map(std::plus(), split.part(), coin);
  const auto share = [](u64 whole, W m, u64 of_difference) {
    return whole + (-static_cast<u64>((m + offset) >> top) & of_difference);
  };
  co_return {map(share, role == Role::a ? scaled(rounded_up, part) : filled<u64>(x.size(), 0), part,
                 difference)};
}

template Task<Additive<u64>> scale(Channel, Replicated<u64>, Buffer<Ratio>);
template Task<Additive<u64>> scale(Channel, Replicated<u128>, Buffer<Ratio>);
template Task<Additive<u64>> scale(Channel, Additive<u64>, Buffer<Ratio>);
template Task<Additive<u64>> scale(Channel, Additive<u128>, Buffer<Ratio>);

}  // namespace mpc
