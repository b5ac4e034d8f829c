#include "mpc/protocols/semi_honest/truncate.h"

#include <functional>

#include "mpc/protocols/semi_honest/split.h"

// Both protocols rest on one fact. Shift a value into the lower half of a ring of k bits, and split
// it as M + L with top bits a and b. Then M + L wraps exactly when a or b is set, so as integers
//   value = M + L - 2^k (a + b - ab) - 2^(k-2).
// In a ring of k + f bits the correction matters only modulo 2^f.
namespace mpc {
namespace {

// The second round of both. `part` is M at A and B, and L at D; `top` is a there, and b here; and
// `dealt` is A's and B's share of b modulo 2^f.
template <Word W>
Task<Replicated<W>> undo_wrap(Channel channel, Buffer<W> part, Buffer<W> top, Buffer<W> dealt,
                              int k, int f) {
  const Role role = channel.role();

  // A and B swap a b_A and a b_B, and get v = ab - s_A - s_B. D adds -b to the pads s_A + s_B.
  const Buffer<W> summand = role == Role::dealer ? map(std::negate(), top)
                                                 : map([](W a, W b) { return -a & b; }, top, dealt);
  const Swap<W> swap(channel, summand, f);

  // D deals lambda = L + 2^k (s_A + s_B - b).
  if (role == Role::dealer) part = map([k](W l, W s) { return l + (s << k); }, part, swap.result());
  const Buffer<W> mask = deal(channel, part, k + f);
  co_await channel.round();

  // m = M + 2^k (v - a) - 2^(k-2).
  if (role != Role::dealer) {
    const W offset = W{1} << (k - 2);
    part =
        map([=](W m, W v, W a) { return m + ((v - a) << k) - offset; }, part, swap.result(), top);
  }
  co_return as_replicated(role, Split<W>{part}, mask);
}

template <Word W>
Buffer<W> bit(const Buffer<W>& words, int position) {
  return map([position](W word) { return word >> position; }, words);
}

// The first round of a truncation, which splits (z + offset) / 2^f modulo 2^k.
//
// A sends D the tail t = (z_A - rho) mod 2^f. The pad rho, which A and B hold, also decides the
// direction of rounding. Each drops its low bits: A from z_A - rho, and B from
// z_B + rho + offset + 2^f - 1. Swapping the rest gives M at A and B, and L at D.
template <Word W>
class Dropping {
 public:
  Dropping(Channel channel, const Additive<W>& z, int f, int k, W offset)
      : role_(channel.role()),
        f_(f),
        summand_(z.part),
        tail_(channel.transfer(Role::a, Role::dealer, z.part, f)),
        swap_(channel, high_bits(offset), k) {}

  // At D, L without the carry out of the low bits of z_D and t.
  Buffer<W> early() const { return swap_.result(); }
  // After the round.
  Buffer<W> part() const {
    if (role_ != Role::dealer) return swap_.result();
    return map(
        [f = f_, low = low_mask<W>(f_)](W l, W z_d, W t) { return l + (((z_d & low) + t) >> f); },
        swap_.result(), summand_, tail_);
  }

 private:
  Buffer<W> high_bits(W offset) const {
    const int f = f_;
    if (role_ == Role::dealer) return map([f](W z_d) { return z_d >> f; }, summand_);
    if (role_ == Role::a)
      return map([f](W z_a, W rho) { return (z_a - rho) >> f; }, summand_, tail_);
    const W up = offset + low_mask<W>(f);
    return map([=](W z_b, W rho) { return (z_b + rho + up) >> f; }, summand_, tail_);
  }

  Role role_;
  int f_;
  Buffer<W> summand_;
  Buffer<W> tail_;
  Swap<W> swap_;
};

}  // namespace

template <Word W>
Task<Replicated<W>> truncate(Channel channel, Additive<W> z, int f) {
  const int k = word_bits<W> - f;
  const bool dealer = channel.role() == Role::dealer;
  const Dropping<W> high(channel, z, f, k, W{1} << (word_bits<W> - 2));
  Buffer<W> top = dealer ? bit(high.early(), k - 1) : z.part;
  const Buffer<W> dealt = deal(channel, top, f);
  co_await channel.round();

  const Buffer<W> part = high.part();
  if (!dealer) top = bit(part, k - 1);
  co_return co_await undo_wrap(channel, part, top, dealt, k, f);
}

Task<Replicated<u64>> truncate_low(Channel channel, Additive<u64> z, int f, int ring) {
  const Dropping<u64> high(channel, z, f, ring, 0);
  co_await channel.round();
  const Split<u64> low{high.part()};
  const Buffer<u64> dealt = deal(channel, low.part, ring);
  co_await channel.round();
  co_return as_replicated(channel.role(), low, dealt);
}

template Task<Replicated<u64>> truncate(Channel, Additive<u64>, int);
template Task<Replicated<u128>> truncate(Channel, Additive<u128>, int);
template Task<Replicated<u248>> truncate(Channel, Additive<u248>, int);

// Here M is m + 2^(k-2), and L is lambda.
template <Word W>
Task<Replicated<W>> extend(Channel channel, Replicated<u64> x, int bits, int from) {
  const int f = bits - from;
  const u64 offset = channel.role() == Role::dealer ? 0 : u64{1} << (from - 2);
  const Buffer<W> part =
      map([offset, mask = low_mask<u64>(from)](u64 word) { return W{(word + offset) & mask}; },
          as_split(channel.role(), x).part);
  const Buffer<W> top = bit(part, from - 1);
  const Buffer<W> dealt = deal(channel, top, f);
  co_await channel.round();
  co_return co_await undo_wrap(channel, part, top, dealt, from, f);
}

template Task<Replicated<u64>> extend(Channel, Replicated<u64>, int, int);
template Task<Replicated<u128>> extend(Channel, Replicated<u64>, int, int);
template Task<Replicated<u248>> extend(Channel, Replicated<u64>, int, int);

}  // namespace mpc
