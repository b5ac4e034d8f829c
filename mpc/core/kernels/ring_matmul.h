#pragma once

#include <cstddef>

#include "mpc/core/word.h"

namespace mpc {

/// The extents of c[rows, columns] = a[rows, inner] * b[inner, columns]. Any may be zero.
struct MatmulExtents {
  std::size_t rows;
  std::size_t inner;
  std::size_t columns;
};

/// Fewer multiplications than this are not worth a thread.
inline constexpr std::size_t least_parallel_products = std::size_t{1} << 20;

/// Overwrites c with a * b in the ring. All three are dense and row-major, need no alignment beyond
/// their word's, and c overlaps neither operand. The 64-bit form runs on the best SIMD target of
/// this processor, and every target gives the same bits.
void ring_matmul(const u64* a, const u64* b, u64* c, MatmulExtents extents);
void ring_matmul(const u128* a, const u128* b, u128* c, MatmulExtents extents);
void ring_matmul(const u248* a, const u248* b, u248* c, MatmulExtents extents);

/// The SIMD target that `ring_matmul` runs on, such as "AVX2".
const char* ring_matmul_target();

}  // namespace mpc
