#include "mpc/protocols/semi_honest/rectify.h"

#include "mpc/protocols/semi_honest/carry.h"
#include "mpc/protocols/semi_honest/split.h"

// With z = m + lambda and k = 64 - f, let M = ceil(m / 2^f) and L = floor(lambda / 2^f), with top
// bits a and b in k bits. The rounded value is y = M + L modulo 2^k, so its sign needs no
// truncation. Where y >= 0 the sum wraps exactly if a or b, and as an integer
//   y = M' + L' + 2^k a b,   with M' = M - 2^k a and L' = L - 2^k b.
// With [y >= 0] = e + (1 - 2e) sigma, the result is e y + (1 - 2e) sigma y. That is linear in L',
// b, sigma, sigma L' and sigma b, which D deals.
namespace mpc {

Task<Replicated<u64>> truncate_relu(Channel channel, Additive<u64> z, int f, int width) {
  const Role role = channel.role();
  const bool dealer = role == Role::dealer;
  const int k = 64 - f;
  const auto shifted = [dealer, f](const Buffer<u64>& summand) {
    // Wrapping past 2^64 is right here, since M counts modulo 2^k.
    const u64 up = dealer ? 0 : low_mask<u64>(f);
    return map([up, f](u64 word) { return (word + up) >> f; }, summand);
  };

  const Swap<u64> swap(channel, z.part);
  Buffer<u64> word = dealer ? shifted(swap.result()) : z.part;  // Only D's values are read yet.
  BitPlanes planes = dealer ? to_planes(word, width) : BitPlanes(0, z.size());
  const BitPlanes codes = deal_digits(channel, planes, width - 1);
  co_await channel.round();

  if (!dealer) {
    word = shifted(swap.result());
    planes = to_planes(word, width);
  }
  const AdditiveBits keep = co_await carry_from_digits(channel, planes, codes, width - 1);
  if (role != Role::b) keep.part.add(0, planes[width - 1]);
  if (role == Role::a) keep.part.flip(0);

  const BitSwap split(channel, keep);
  const Buffer<u64> top = map([k](u64 w) { return w >> (k - 1); }, word);
  const Buffer<u64> whole = map([k](u64 w, u64 t) { return w - (t << k); }, word, top);
  const Buffer<u64> sigma = dealer ? split.result().part.spread(0) : top;
  const auto times_sigma = [dealer, &sigma](const Buffer<u64>& values) {
    return dealer ? map([](u64 s, u64 value) { return -s & value; }, sigma, values) : values;
  };
  const Buffer<u64> l = deal(channel, whole);
  const Buffer<u64> b = deal(channel, top, f);
  const Buffer<u64> s = deal(channel, sigma);
  const Buffer<u64> s_l = deal(channel, times_sigma(whole));
  const Buffer<u64> s_b = deal(channel, times_sigma(top), f);
  co_await channel.round();

  const u64 at_a = role == Role::a ? ~u64{0} : 0;
  const auto share = [at_a, k](u64 e, u64 m, u64 a, u64 of_l, u64 of_b, u64 of_s, u64 of_s_l,
                               u64 of_s_b) {
    const u64 y = (m & at_a) + of_l + ((-a & of_b) << k);
    const u64 sigma_y = of_s * m + of_s_l + ((-a & of_s_b) << k);
    return (-e & y) + (1 - 2 * e) * sigma_y;
  };
  const Halves<u64> kept{
      dealer ? filled<u64>(z.size(), 0)
             : map(share, split.result().part.spread(0), whole, top, l, b, s, s_l, s_b)};
  co_return co_await reshare(channel, kept);
}

}  // namespace mpc
