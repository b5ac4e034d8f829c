#pragma once

#include <cstddef>

#include "mpc/core/random_stream.h"
#include "mpc/core/shares.h"

// The range guard's CountSketch. Each element goes into one of 64 buckets with a random sign, four
// times over, and the parties then compare only the buckets with a threshold B. If all pass, then
// except with probability 64^-4 = 2^-24 no element exceeds 2B, and for B < 2^46 the Euclidean norm
// of a block is at most 16B.
namespace mpc {

inline constexpr std::size_t sketch_buckets = 4 * 64;
/// Each block of this many elements has buckets of its own, so that length alone trips no guard.
inline constexpr std::size_t sketch_block = std::size_t{1} << 16;

constexpr std::size_t sketch_blocks(std::size_t size) {
  return (size + sketch_block - 1) / sketch_block;
}

/// The buckets of each block of x. It needs no messages, since `coin` is known to all three; the
/// values must be fixed before the coin is.
Replicated<u64> sketch(const Replicated<u64>& x, RandomStream& coin);
Additive<u64> sketch(const Additive<u64>& x, RandomStream& coin);

}  // namespace mpc
