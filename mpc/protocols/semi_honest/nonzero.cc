#include "mpc/protocols/semi_honest/nonzero.h"

#include <algorithm>

#include "mpc/protocols/semi_honest/bits.h"
#include "mpc/protocols/semi_honest/sharing.h"

// Each party judges for itself. Of the other two, one holds two components of z and one the third,
// so z is 0 just if that sum u and the negated third v are the same 64 bits. Those two share a
// random r that is not 0, and give the judge r u + r v in the field GF(2^64), where a sum is an
// XOR. That is 0 if z is, and otherwise uniform. It is opened under a mask that only the judge
// knows.
namespace mpc {
namespace {

// Modulo x^64 + x^4 + x^3 + x + 1.
u64 field_product(u64 x, u64 y) {
  u64 product = 0;
  for (int bit = 0; bit < 64; ++bit) {
    product ^= -(y >> bit & 1) & x;
    x = x << 1 ^ (-(x >> 63) & 0x1B);
  }
  return product;
}

}  // namespace

Task<Buffer<u64>> open_nonzero(Channel channel, Additive<u64> z) {
  const std::size_t size = z.size();
  const Replicated<u64> x = co_await reshare(channel, z);
  const Replicated<u64> factors = channel.hidden_words(size);
  const Replicated<u64> masks = channel.hidden_words(size);

  const Buffer<u64> summands(all_parties.size() * size);
  const auto part_of = [size](const Buffer<u64>& all, Party judge) {
    return all.slice(judge.number() * size, size);
  };
  const Party self = channel.self();
  for (std::size_t i = 0; i < size; ++i) {
    part_of(summands, self)[i] = masks.first[i] ^ masks.second[i];
    part_of(summands, self.previous())[i] =
        field_product(std::max<u64>(factors.second[i], 1), x.first[i] + x.second[i]);
    part_of(summands, self.next())[i] =
        field_product(std::max<u64>(factors.first[i], 1), -x.second[i]);
  }
  const BitSwap swap(channel, {{summands.size(), 64, summands}});
  co_await channel.round();

  const SplitBits split = swap.result();
  const BitPlanes lacking = channel.open(split);
  co_await channel.round();
  co_return map([](u64 own, u64 other, u64 mask) { return (own ^ other) != mask ? u64{1} : 0; },
                part_of(split.part.words(), self), part_of(lacking.words(), self),
                part_of(summands, self));
}

}  // namespace mpc
