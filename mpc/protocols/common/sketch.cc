#include "mpc/protocols/common/sketch.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace mpc {

Replicated<u64> sketch(const Replicated<u64>& x, RandomStream& coin) {
  const std::size_t blocks = sketch_blocks(x.size());
  const Replicated<u64> buckets{Buffer<u64>(blocks * sketch_buckets),
                                Buffer<u64>(blocks * sketch_buckets)};
  const Buffer<std::array<std::uint8_t, 4>> draws(std::min(x.size(), sketch_block));
  for (std::size_t block = 0; block < blocks; ++block) {
    const Replicated<u64> part =
        x.slice(block * sketch_block, std::min(sketch_block, x.size() - block * sketch_block));
    coin.fill(std::as_writable_bytes(draws.span().first(part.size())));

    // Seven random bits pick a bucket and a sign; the two signs are summed apart.
    std::array<std::array<u64, 2>, 2 * sketch_buckets> sums{};
    for (std::size_t i = 0; i < part.size(); ++i) {
      const u64 first = part.first[i];
      const u64 second = part.second[i];
      for (std::size_t round = 0; round < 4; ++round) {
        std::array<u64, 2>& sum = sums[128 * round + draws[i][round] % 128];
        sum = {sum[0] + first, sum[1] + second};
      }
    }
    for (std::size_t i = 0; i < sketch_buckets; ++i) {
      buckets.first[block * sketch_buckets + i] = sums[2 * i][0] - sums[2 * i + 1][0];
      buckets.second[block * sketch_buckets + i] = sums[2 * i][1] - sums[2 * i + 1][1];
    }
  }
  return buckets;
}

}  // namespace mpc
