#include "mpc/protocols/semi_honest/sign.h"

#include <utility>
#include <vector>

#include "mpc/protocols/semi_honest/carry.h"

namespace mpc {

// The top bit of m + lambda is the sum of their top bits and the carry out of the bits below.
template <Word W>
Task<AdditiveBits> sign_bit(Channel channel, Split<W> x, int width) {
  const BitPlanes summand = to_planes(std::exchange(x.part, {}), width);
  const AdditiveBits sign = co_await carry(channel, summand, width - 1);
  if (channel.role() != Role::b) sign.part.add(0, summand[width - 1]);
  co_return sign;
}

template <Word W>
Task<Additive<u64>> negative_additive(Channel channel, Replicated<W> x, int width) {
  Task<AdditiveBits> comparing = sign_bit(channel, as_split(channel.role(), x), width);
  const AdditiveBits sign = co_await comparing;
  const std::vector<Halves<u64>> value = co_await to_integers(channel, sign);
  co_return {value[0].part};
}

template <Word W>
Task<Replicated<u64>> negative(Channel channel, Replicated<W> x, int width) {
  Task<AdditiveBits> comparing = sign_bit(channel, as_split(channel.role(), x), width);
  const AdditiveBits sign = co_await comparing;
  const std::vector<Halves<u64>> value = co_await to_integers(channel, sign);
  co_return co_await reshare(channel, value[0]);
}

template <Word W>
Task<Replicated<W>> relu(Channel channel, Replicated<W> x, int width) {
  Task<AdditiveBits> comparing = sign_bit(channel, as_split(channel.role(), x), width);
  const AdditiveBits keep = co_await comparing;
  if (channel.role() == Role::a) keep.part.flip(0);
  const Halves<W> kept = co_await select(channel, keep, x);
  co_return co_await reshare(channel, kept);
}

template <Word W>
Task<Additive<u64>> odd_if_negative(Channel channel, Replicated<W> x, int width) {
  Task<AdditiveBits> comparing = sign_bit(channel, as_split(channel.role(), x), width);
  const AdditiveBits sign = co_await comparing;
  co_return {sign.part.spread(0)};
}

template <Word W>
Task<Replicated<W>> times_bit(Channel channel, Additive<u64> bit, Replicated<W> x, int ring) {
  const AdditiveBits keep = parity(bit);
  const Halves<W> kept = co_await select(channel, keep, x, ring);
  co_return co_await reshare(channel, kept, ring);
}

Task<Additive<u64>> times_bit_additive(Channel channel, Additive<u64> bit, Replicated<u64> x) {
  const AdditiveBits keep = parity(bit);
  const Halves<u64> kept = co_await select(channel, keep, x);
  co_return {kept.part};
}

template Task<Replicated<u64>> times_bit(Channel, Additive<u64>, Replicated<u64>, int);
template Task<Replicated<u248>> times_bit(Channel, Additive<u64>, Replicated<u248>, int);
template Task<Additive<u64>> odd_if_negative(Channel, Replicated<u64>, int);
template Task<Additive<u64>> odd_if_negative(Channel, Replicated<u128>, int);
template Task<Replicated<u64>> relu(Channel, Replicated<u64>, int);
template Task<Replicated<u248>> relu(Channel, Replicated<u248>, int);
template Task<AdditiveBits> sign_bit(Channel, Split<u64>, int);
template Task<AdditiveBits> sign_bit(Channel, Split<u128>, int);
template Task<AdditiveBits> sign_bit(Channel, Split<u248>, int);
template Task<Additive<u64>> negative_additive(Channel, Replicated<u64>, int);
template Task<Additive<u64>> negative_additive(Channel, Replicated<u128>, int);
template Task<Additive<u64>> negative_additive(Channel, Replicated<u248>, int);
template Task<Replicated<u64>> negative(Channel, Replicated<u64>, int);
template Task<Replicated<u64>> negative(Channel, Replicated<u128>, int);
template Task<Replicated<u64>> negative(Channel, Replicated<u248>, int);

}  // namespace mpc
