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

}  // namespace

template <Word W>
Task<Replicated<W>> truncate(Channel channel, Additive<W> z, int f) {
  const int k = word_bits<W> - f;
  const W low = low_mask<W>(f);
  const Role role = channel.role();

  // A sends D the tail t = (z_A - rho) mod 2^f. The pad rho, which A and B hold, also decides the
  // direction of rounding.
  const Buffer<W> tail = channel.transfer(Role::a, Role::dealer, z.part, f);

  // Each drops its low bits: A from p = z_A - rho, and B from q = z_B + rho + 2^(w-2) + 2^f - 1.
  Buffer<W> high;
  if (role == Role::dealer) {
    high = map([f](W z_d) { return z_d >> f; }, z.part);
  } else if (role == Role::a) {
    high = map([f](W z_a, W rho) { return (z_a - rho) >> f; }, z.part, tail);
  } else {
    const W offset = (W{1} << (word_bits<W> - 2)) + low;
    high = map([=](W z_b, W rho) { return (z_b + rho + offset) >> f; }, z.part, tail);
  }

  // Swapping them modulo 2^k gives M at A and B, and L at D, which deals its top bit b.
  const Swap<W> swap(channel, high, k);
  Buffer<W> part = role == Role::dealer ? swap.result() : high;
  Buffer<W> top = role == Role::dealer ? bit(part, k - 1) : high;
  const Buffer<W> dealt = deal(channel, top, f);
  co_await channel.round();

  if (role == Role::dealer) {
    // The carry c out of the low bits of z_D and t.
    part = map([=](W l, W z_d, W t) { return l + (((z_d & low) + t) >> f); }, part, z.part, tail);
  } else {
    part = swap.result();
    top = bit(part, k - 1);
  }
  co_return co_await undo_wrap(channel, part, top, dealt, k, f);
}

template Task<Replicated<u64>> truncate(Channel, Additive<u64>, int);
template Task<Replicated<u128>> truncate(Channel, Additive<u128>, int);
template Task<Replicated<u248>> truncate(Channel, Additive<u248>, int);

// Here k = 64: M is m + 2^62, and L is lambda.
template <Word W>
Task<Replicated<W>> extend(Channel channel, Replicated<u64> x, int bits) {
  const int f = bits - 64;
  const u64 offset = channel.role() == Role::dealer ? 0 : u64{1} << 62;
  const Buffer<W> part =
      map([offset](u64 word) { return W{word + offset}; }, as_split(channel.role(), x).part);
  const Buffer<W> top = bit(part, 63);
  const Buffer<W> dealt = deal(channel, top, f);
  co_await channel.round();
  co_return co_await undo_wrap(channel, part, top, dealt, 64, f);
}

template Task<Replicated<u128>> extend(Channel, Replicated<u64>, int);
template Task<Replicated<u248>> extend(Channel, Replicated<u64>, int);

}  // namespace mpc
