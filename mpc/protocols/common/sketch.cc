#include "mpc/protocols/common/sketch.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace mpc {

namespace {

// The same sketch of each of some components.
template <std::size_t count>
std::array<Buffer<u64>, count> sketch_each(const std::array<Buffer<u64>, count>& x,
                                           RandomStream& coin) {
  const std::size_t size = x[0].size();
  std::array<Buffer<u64>, count> buckets;
  for (Buffer<u64>& each : buckets) each = Buffer<u64>(sketch_blocks(size) * sketch_buckets);
  const Buffer<std::array<std::uint8_t, 4>> draws(std::min(size, sketch_block));
  for (std::size_t block = 0; block < sketch_blocks(size); ++block) {
    const std::size_t start = block * sketch_block;
    const std::size_t length = std::min(sketch_block, size - start);
    coin.fill(std::as_writable_bytes(draws.span().first(length)));

    // Seven random bits pick a bucket and a sign; the two signs are summed apart.
    std::array<std::array<u64, count>, 2 * sketch_buckets> sums{};
    for (std::size_t i = 0; i < length; ++i) {
      std::array<u64, count> words{};
      for (std::size_t j = 0; j < count; ++j) words[j] = x[j][start + i];
      for (std::size_t round = 0; round < 4; ++round) {
        std::array<u64, count>& sum = sums[128 * round + draws[i][round] % 128];
        for (std::size_t j = 0; j < count; ++j) sum[j] += words[j];
      }
    }
    for (std::size_t i = 0; i < sketch_buckets; ++i) {
      for (std::size_t j = 0; j < count; ++j)
        buckets[j][block * sketch_buckets + i] = sums[2 * i][j] - sums[2 * i + 1][j];
    }
  }
  return buckets;
}

}  // namespace

Replicated<u64> sketch(const Replicated<u64>& x, RandomStream& coin) {
  const auto [first, second] = sketch_each<2>({x.first, x.second}, coin);
  return {first, second};
}

Additive<u64> sketch(const Additive<u64>& x, RandomStream& coin) {
  return {sketch_each<1>({x.part}, coin)[0]};
}

}  // namespace mpc
