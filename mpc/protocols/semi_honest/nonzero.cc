#include "mpc/protocols/semi_honest/nonzero.h"

#include <functional>

#include "mpc/protocols/semi_honest/bits.h"
#include "mpc/protocols/semi_honest/split.h"

// z = m + lambda is 0 just if m and l = -lambda are the same 64 bits. In the field GF(2^64), where
// a sum is an XOR, the parties open r (m + l) for a random r = e + sigma that none of them knows.
// That is 0 if z is, and uniform otherwise. D deals l, sigma and sigma l.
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

BitPlanes as_bit_strings(const Buffer<u64>& words) { return {words.size(), 64, words}; }

}  // namespace

Task<Buffer<u64>> open_nonzero(Channel channel, Additive<u64> z) {
  const Role role = channel.role();
  const bool dealer = role == Role::dealer;
  const Swap<u64> swap(channel, z.part);
  const Replicated<u64> random = channel.hidden_words(z.size());
  const Buffer<u64> r =
      dealer ? map(std::bit_xor(), random.first, random.second) : as_split(role, random).part;
  const Buffer<u64> l = dealer ? map(std::negate(), swap.result()) : r;  // Only D's are read.
  const BitPlanes dealt_l = deal(channel, as_bit_strings(l));
  const BitPlanes dealt_s = deal(channel, as_bit_strings(r));
  const BitPlanes dealt_s_l = deal(channel, as_bit_strings(map(field_product, r, l)));
  co_await channel.round();

  const u64 at_a = role == Role::a ? ~u64{0} : 0;
  const auto share = [at_a](u64 e, u64 m, u64 of_l, u64 of_s, u64 of_s_l) {
    return field_product(e, (m & at_a) ^ of_l) ^ field_product(m, of_s) ^ of_s_l;
  };
  const AdditiveBits summands{as_bit_strings(
      dealer ? filled<u64>(z.size(), 0)
             : map(share, r, swap.result(), dealt_l.words(), dealt_s.words(), dealt_s_l.words()))};
  const BitSwap joined(channel, summands);
  co_await channel.round();

  const SplitBits product = joined.result();
  const BitPlanes lacking = channel.open(product);
  co_await channel.round();
  co_return map([](u64 own, u64 other) { return own != other ? u64{1} : 0; }, product.part.words(),
                lacking.words());
}

}  // namespace mpc
