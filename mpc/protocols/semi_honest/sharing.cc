#include "mpc/protocols/semi_honest/sharing.h"

#include <array>
#include <functional>

namespace mpc {

// With owner i, the components are x_i = x - pad, x_(i+1) = pad and x_(i+2) = 0. Each of the other
// two parties sees one uniform word and the zero.
template <Word W>
Task<Replicated<W>> share_input(Channel channel, Party owner, Buffer<W> values) {
  const Buffer<W> mine =
      channel.transfer(channel.role_of(owner), channel.role_of(owner.previous()), values);
  co_await channel.round();
  if (channel.self() == owner) co_return {map(std::minus(), values, mine), mine};
  const Buffer<W> zeros = filled<W>(values.size(), 0);
  if (channel.self() == owner.next()) co_return {mine, zeros};
  co_return {zeros, mine};
}

// Party i sends z_i - pad_i to party i - 1, and shares pad_i with party i + 1. The new component i
// is (z_i - pad_i) + pad_(i-1), which parties i and i - 1 both know.
template <Word W>
Task<Replicated<W>> reshare(Channel channel, Additive<W> z) {
  std::array<Buffer<W>, 3> from;
  for (const Party sender : all_parties) {
    from[sender.number()] =
        channel.transfer(channel.role_of(sender), channel.role_of(sender.previous()), z.part);
  }
  co_await channel.round();
  const Party self = channel.self();
  const Buffer<W>& pad = from[self.number()];
  const Buffer<W> first =
      map([](W mine, W my_pad, W previous_pad) { return mine - my_pad + previous_pad; }, z.part,
          pad, from[self.previous().number()]);
  const Buffer<W> second = map(std::plus(), from[self.next().number()], pad);
  co_return {first, second};
}

template <Word W>
Task<Buffer<W>> reveal(Channel channel, Replicated<W> x, std::vector<Party> recipients) {
  Buffer<W> missing;
  for (const Party recipient : recipients) {
    const Buffer<W> received = channel.open(x, recipient);
    if (recipient == channel.self()) missing = received;
  }
  co_await channel.round();
  if (missing.size() != x.size()) co_return filled<W>(x.size(), 0);
  co_return map([](W a, W b, W c) { return a + b + c; }, x.first, x.second, missing);
}

template Task<Replicated<u64>> share_input(Channel, Party, Buffer<u64>);
template Task<Replicated<u128>> share_input(Channel, Party, Buffer<u128>);
template Task<Replicated<u248>> share_input(Channel, Party, Buffer<u248>);
template Task<Replicated<u64>> reshare(Channel, Additive<u64>);
template Task<Replicated<u128>> reshare(Channel, Additive<u128>);
template Task<Replicated<u248>> reshare(Channel, Additive<u248>);
template Task<Buffer<u64>> reveal(Channel, Replicated<u64>, std::vector<Party>);
template Task<Buffer<u128>> reveal(Channel, Replicated<u128>, std::vector<Party>);
template Task<Buffer<u248>> reveal(Channel, Replicated<u248>, std::vector<Party>);

}  // namespace mpc
