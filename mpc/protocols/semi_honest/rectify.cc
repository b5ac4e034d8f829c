#include "mpc/protocols/semi_honest/rectify.h"

#include "mpc/protocols/semi_honest/carry.h"
#include "mpc/protocols/semi_honest/split.h"

// With z = m + lambda and k = 64 - f, let M = ceil(m / 2^f) and L = floor(lambda / 2^f), with top
// bits a and b in k bits. The rounded value is y = M + L modulo 2^k, so its sign needs no
// truncation. Where y >= 0 the sum wraps exactly if a or b, and as an integer
//   y = M' + L' + 2^k a b,   with M' = M - 2^k a and L' = L - 2^k b.
// Any other y is first raised by 2^(k-2), which M' then gives back. Its product with a bit
// e + (1 - 2e) sigma is e y + (1 - 2e) sigma y. That is linear in L', b, sigma, sigma L' and
// sigma b, which D deals.
namespace mpc {
namespace {

// L at D, and M + raise at A and B. Wrapping past 2^64 is right here, since M counts modulo 2^k.
Buffer<u64> rounded_part(Role role, const Swap<u64>& z, int f, u64 raise) {
  const u64 up = role == Role::dealer ? 0 : low_mask<u64>(f) + (raise << f);
  return map([up, f](u64 word) { return (word + up) >> f; }, z.result());
}

// The swap of z may have begun in this very round.
Task<Replicated<u64>> rounded_where(Channel channel, AdditiveBits keep, Swap<u64> z, int f) {
  const Role role = channel.role();
  const bool dealer = role == Role::dealer;
  const int k = 64 - f;
  const u64 raise = u64{1} << (k - 2);
  const BitSwap split(channel, keep);

  // Only D's values are read.
  const auto of_dealer = [dealer](auto fn, const Buffer<u64>& x, const auto&... more) {
    return dealer ? map(fn, x, more...) : x;
  };
  const auto times = [](u64 bit, u64 value) { return -bit & value; };
  const Buffer<u64> word = dealer ? rounded_part(role, z, f, 0) : Buffer<u64>(keep.part.count());
  const Buffer<u64> sigma = dealer ? split.result().part.spread(0) : word;
  const Buffer<u64> top = of_dealer([k](u64 w) { return w >> (k - 1); }, word);
  const Buffer<u64> whole = of_dealer([k](u64 w, u64 t) { return w - (t << k); }, word, top);
  const Buffer<u64> l = deal(channel, whole);
  const Buffer<u64> b = deal(channel, top, f);
  const Buffer<u64> s = deal(channel, sigma);
  const Buffer<u64> s_l = deal(channel, of_dealer(times, sigma, whole));
  const Buffer<u64> s_b = deal(channel, of_dealer(times, sigma, top), f);
  co_await channel.round();

  const u64 at_a = role == Role::a ? ~u64{0} : 0;
  const auto share = [at_a, k, raise](u64 e, u64 raised, u64 of_l, u64 of_b, u64 of_s, u64 of_s_l,
                                      u64 of_s_b) {
    const u64 a = raised >> (k - 1);
    const u64 m = raised - (a << k) - raise;
    const u64 y = (m & at_a) + of_l + ((-a & of_b) << k);
    const u64 sigma_y = of_s * m + of_s_l + ((-a & of_s_b) << k);
    return (-e & y) + (1 - 2 * e) * sigma_y;
  };
  const Halves<u64> kept{dealer ? filled<u64>(word.size(), 0)
                                : map(share, split.result().part.spread(0),
                                      rounded_part(role, z, f, raise), l, b, s, s_l, s_b)};
  co_return co_await reshare(channel, kept);
}

}  // namespace

// y is positive where y - 1 is not negative.
Task<Rectified> truncate_relu(Channel channel, Additive<u64> z, int f, int width) {
  const Role role = channel.role();
  const bool dealer = role == Role::dealer;
  const Swap<u64> swap(channel, z.part);
  BitPlanes planes =
      dealer ? to_planes(rounded_part(role, swap, f, 0), width) : BitPlanes(0, z.size());
  const BitPlanes codes = deal_digits(channel, planes, width - 1);
  co_await channel.round();

  if (!dealer) planes = to_planes(rounded_part(role, swap, f, ~u64{0}), width);
  const AdditiveBits keep = co_await carry_from_digits(channel, planes, codes, width - 1);
  if (role != Role::b) keep.part.add(0, planes[width - 1]);
  if (role == Role::a) keep.part.flip(0);
  const Replicated<u64> value = co_await rounded_where(channel, keep, swap, f);
  co_return {value, keep};
}

Task<Replicated<u64>> truncate_select(Channel channel, Additive<u64> bit, Additive<u64> z, int f) {
  const Swap<u64> swap(channel, z.part);
  const AdditiveBits keep = parity(bit);
  co_return co_await rounded_where(channel, keep, swap, f);
}

}  // namespace mpc
