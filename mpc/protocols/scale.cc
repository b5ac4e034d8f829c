#include "mpc/protocols/scale.h"

#include <cstdint>

#include "mpc/protocols/sharing.h"

namespace mpc {

// Let m' = m + 2^62, with top bit a. As integers, x = (signed(m') - 2^62) + lambda, where lambda is
// read as signed if a = 0 and as unsigned otherwise. Each side scales its own summand exactly: A
// and B round up, to M, and D rounds down, to L_0 or L_1. The result is M + L_0 + a (L_1 - L_0).
Task<Replicated<u64>> scale(Channel channel, Split<u64> x, Buffer<Ratio> factors) {
  constexpr u64 offset = u64{1} << 62;
  const Role role = channel.role();
  const std::size_t step = factors.size() == 1 ? 0 : 1;

  // A public random word moves from lambda to m. Otherwise the rounding would follow from the
  // shares: the same each time, and always upwards for a value that lies in m alone.
  const Buffer<u64> coin = channel.coin<u64>(x.size());

  const Buffer<u64> summand(x.size());
  const Buffer<u64> other(x.size());  // L_1 - L_0 at D, and a at A and B.
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Ratio& factor = factors[i * step];
    if (role == Role::dealer) {
      const u64 lambda = x.part[i] - coin[i];
      summand[i] = factor.floor_times(static_cast<std::int64_t>(lambda));
      other[i] = factor.floor_times(lambda) - summand[i];
    } else {
      const u64 m = x.part[i] + coin[i] + offset;
      summand[i] =
          role == Role::a ? -factor.floor_times(i128{offset} - static_cast<std::int64_t>(m)) : 0;
      other[i] = m >> 63;
    }
  }
  const Buffer<u64> difference = deal(channel, other);
  co_await channel.round();

  Additive<u64> result{summand};
  if (role != Role::dealer) {
    result.part = map([](u64 m, u64 a, u64 d) { return m + a * d; }, summand, other, difference);
  }
  co_return co_await reshare(channel, result);
}

}  // namespace mpc
