#include "mpc/core/kernels/ring_matmul.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "mpc/core/buffer.h"
#include "mpc/core/kernels/workers.h"

// Vectors whose size only the processor knows cannot be array elements. Arm runs on NEON instead.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mpc/core/kernels/ring_matmul.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mpc::HWY_NAMESPACE {
namespace {

// The top left corner of part of a row-major matrix.
template <class T>
struct View {
  T* data;
  std::size_t stride;

  T* at(std::size_t row, std::size_t column) const { return data + row * stride + column; }
  View from(std::size_t row, std::size_t column) const { return {at(row, column), stride}; }
};

template <Word W>
HWY_INLINE W dot(const W* a, const W* b, std::size_t size) {
  W sum = 0;
  for (std::size_t i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

#if HWY_TARGET != HWY_SCALAR

namespace hn = hwy::HWY_NAMESPACE;

using WordTag = hn::ScalableTag<u64>;
using Words = hn::Vec<WordTag>;
constexpr std::size_t lanes = hn::MaxLanes(WordTag{});

HWY_INLINE Words load(const u64* words) { return hn::LoadU(WordTag{}, words); }

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

// A sum of products in each lane.
struct Accumulator {
  Words sum;

  HWY_INLINE void clear() { sum = hn::Zero(WordTag{}); }
  HWY_INLINE void add(Words a, Words b) {
    sum = hn::Add(sum, Words{_mm512_mullo_epi64(a.raw, b.raw)});
  }
  HWY_INLINE Words total() const { return sum; }
};

constexpr std::size_t tile_vectors = 4;

#else

using HalfTag = hn::Repartition<std::uint32_t, WordTag>;
using Halves = hn::Vec<HalfTag>;

// The same from 32-bit multiplies, where there is no 64-bit one. Modulo 2^64,
// (a1 2^32 + a0)(b1 2^32 + b0) = a0 b0 + 2^32 (a0 b1 + a1 b0), and the cross terms matter only
// modulo 2^32. So one multiply against b with its halves swapped gives both of them.
struct Accumulator {
  Words low;
  Halves cross;

  HWY_INLINE void clear() {
    low = hn::Zero(WordTag{});
    cross = hn::Zero(HalfTag{});
  }
  HWY_INLINE void add(Words left, Words right) {
    const Halves a = hn::BitCast(HalfTag{}, left);
    const Halves b = hn::BitCast(HalfTag{}, right);
    low = hn::Add(low, hn::MulEven(a, b));
    cross = hn::Add(cross, hn::Mul(a, hn::Shuffle2301(b)));
  }
  HWY_INLINE Words total() const {
    const Words both = hn::BitCast(WordTag{}, hn::Add(cross, hn::Shuffle2301(cross)));
    return hn::Add(low, hn::ShiftLeft<32>(both));
  }
};

constexpr std::size_t tile_vectors = 1;

#endif

HWY_INLINE u64 dot(const u64* a, const u64* b, std::size_t size) {
  // Adding up the lanes costs more than a short vector saves.
  if (size < 4 * lanes) return dot<u64>(a, b, size);
  Accumulator sum;
  sum.clear();
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) sum.add(load(a + i), load(b + i));
  // On AVX-512, GCC's sum of lanes adds signed numbers, which must not wrap.
  std::array<u64, lanes> totals;
  hn::StoreU(sum.total(), WordTag{}, totals.data());
  u64 result = dot<u64>(a + i, b + i, size - i);
  for (const u64 total : totals) result += total;
  return result;
}

// Six rows would just fit AVX2's sixteen registers, but GCC spills them and runs a fifth slower.
constexpr std::size_t tile_rows = 4;

// A block of b, as panels one vector wide that start `step` words apart.
struct Panels {
  View<const u64> first;
  std::size_t step;
  std::size_t count;
  std::size_t depth;
};

// Some rows of a times the first panels of b, written to c or added to it, in registers.
template <std::size_t Rows, std::size_t Vectors>
HWY_INLINE void multiply_tile(View<const u64> a, Panels b, View<u64> c, bool add) {
  std::array<Accumulator, Rows * Vectors> sums;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Rows * Vectors; ++i) sums[i].clear();
  for (std::size_t k = 0; k < b.depth; ++k) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Rows * Vectors; ++i) {
      sums[i].add(hn::Set(WordTag{}, *a.at(i / Vectors, k)),
                  load(b.first.at(k, i % Vectors * b.step)));
    }
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Rows * Vectors; ++i) {
    u64* out = c.at(i / Vectors, i % Vectors * lanes);
    const Words total = sums[i].total();
    hn::StoreU(add ? hn::Add(total, load(out)) : total, WordTag{}, out);
  }
}

// Up to `Rows` rows of a times a block of b.
template <std::size_t Rows>
void multiply_rows(std::size_t rows, View<const u64> a, Panels b, View<u64> c, bool add) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return multiply_rows<Rows - 1>(rows, a, b, c, add);
  }
  while (b.count > 0) {
    const std::size_t taken = b.count >= tile_vectors ? tile_vectors : 1;
    if (taken > 1) {
      multiply_tile<Rows, tile_vectors>(a, b, c, add);
    } else {
      multiply_tile<Rows, 1>(a, b, c, add);
    }
    b.first = b.first.from(0, taken * b.step);
    b.count -= taken;
    c = c.from(0, taken * lanes);
  }
}

// Copies each panel to consecutive memory.
Panels pack(Panels b, u64* packed) {
  const Panels result{{packed, lanes}, b.depth * lanes, b.count, b.depth};
  for (std::size_t k = 0; k < b.depth; ++k) {
    for (std::size_t panel = 0; panel < b.count; ++panel) {
      hn::StoreU(hn::LoadU(WordTag{}, b.first.at(k, panel * b.step)), WordTag{},
                 packed + panel * result.step + k * lanes);
    }
  }
  return result;
}

// The product for a whole number of vectors of columns. A tile's rows of a stay in the first-level
// cache while a block of b streams from the second.
void multiply_tiled(View<const u64> a, View<const u64> b, View<u64> c, MatmulExtents extents) {
  // A narrow b is as good as packed. A wide one that is read only once or twice is not worth
  // copying, and goes a few rows at a time so that the prefetcher can follow.
  const bool wide = extents.columns > 16;
  const bool packs = wide && extents.rows > 2 * tile_rows && extents.inner > 8;
  const std::size_t block_depth = std::min<std::size_t>(wide && !packs ? 8 : 256, extents.inner);
  const std::size_t block_width = std::min(packs ? 128 : extents.columns, extents.columns);
  const Buffer<u64> packed = packs ? Buffer<u64>(block_depth * block_width) : Buffer<u64>();

  for (std::size_t column = 0; column < extents.columns; column += block_width) {
    const std::size_t count = std::min(block_width, extents.columns - column) / lanes;
    for (std::size_t k = 0; k < extents.inner; k += block_depth) {
      Panels block{b.from(k, column), lanes, count, std::min(block_depth, extents.inner - k)};
      if (packs) block = pack(block, packed.data());
      for (std::size_t row = 0; row < extents.rows; row += tile_rows) {
        multiply_rows<tile_rows>(extents.rows - row, a.from(row, k), block, c.from(row, column),
                                 k > 0);
      }
    }
  }
}

#endif

// The product as dot products, against a few columns of b at a time, transposed.
template <Word W>
void multiply_by_dots(View<const W> a, View<const W> b, View<W> c, MatmulExtents extents) {
  if (b.stride == 1 && extents.columns == 1) {
    for (std::size_t row = 0; row < extents.rows; ++row) {
      *c.at(row, 0) = dot(a.at(row, 0), b.data, extents.inner);
    }
    return;
  }
  constexpr std::size_t block_width = 8;
  constexpr std::size_t block_depth = 2048 / sizeof(W);
  std::array<std::array<W, block_depth>, block_width> block;
  for (std::size_t k = 0; k < extents.inner; k += block_depth) {
    const std::size_t depth = std::min(block_depth, extents.inner - k);
    for (std::size_t column = 0; column < extents.columns; column += block_width) {
      const std::size_t width = std::min(block_width, extents.columns - column);
      for (std::size_t j = 0; j < width; ++j) {
        for (std::size_t i = 0; i < depth; ++i) block[j][i] = *b.at(k + i, column + j);
      }
      for (std::size_t row = 0; row < extents.rows; ++row) {
        W* out = c.at(row, column);
        for (std::size_t j = 0; j < width; ++j) {
          out[j] = (k > 0 ? out[j] : 0) + dot(a.at(row, k), block[j].data(), depth);
        }
      }
    }
  }
}

template <Word W>
void multiply(const W* a, const W* b, W* c, MatmulExtents extents) {
  const auto [rows, inner, columns] = extents;
  if (rows == 0 || inner == 0 || columns == 0) {
    std::fill_n(c, rows * columns, W{0});
    return;
  }
  std::size_t tiled = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::same_as<W, u64>) {
    tiled = columns - columns % lanes;
    if (tiled > 0) multiply_tiled({a, inner}, {b, columns}, {c, columns}, {rows, inner, tiled});
  }
#endif
  if (tiled < columns) {
    multiply_by_dots<W>({a, inner}, {b + tiled, columns}, {c + tiled, columns},
                        {rows, inner, columns - tiled});
  }
}

void multiply_64(const u64* a, const u64* b, u64* c, MatmulExtents extents) {
  multiply(a, b, c, extents);
}

void multiply_128(const u128* a, const u128* b, u128* c, MatmulExtents extents) {
  multiply(a, b, c, extents);
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace mpc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mpc {

HWY_EXPORT(multiply_64);
HWY_EXPORT(multiply_128);
HWY_EXPORT(target_name);

namespace {

// Each thread takes a band of rows, if that leaves it enough to be worth waking for.
template <Word W>
void multiply_in_bands(void (*kernel)(const W*, const W*, W*, MatmulExtents), const W* a,
                       const W* b, W* c, MatmulExtents extents) {
  const std::size_t work = extents.rows * extents.inner * extents.columns;
  const std::size_t bands =
      std::min({Workers::available(), extents.rows / 8, work / least_parallel_products});
  if (bands < 2) return kernel(a, b, c, extents);
  Workers::in_parallel(bands, [&](std::size_t band) {
    const std::size_t first = extents.rows * band / bands;
    const std::size_t rows = extents.rows * (band + 1) / bands - first;
    kernel(a + first * extents.inner, b, c + first * extents.columns,
           {rows, extents.inner, extents.columns});
  });
}

}  // namespace

void ring_matmul(const u64* a, const u64* b, u64* c, MatmulExtents extents) {
  const auto kernel = [](const u64* x, const u64* y, u64* z, MatmulExtents sizes) {
    HWY_DYNAMIC_DISPATCH(multiply_64)(x, y, z, sizes);
  };
  multiply_in_bands<u64>(kernel, a, b, c, extents);
}

void ring_matmul(const u128* a, const u128* b, u128* c, MatmulExtents extents) {
  const auto kernel = [](const u128* x, const u128* y, u128* z, MatmulExtents sizes) {
    HWY_DYNAMIC_DISPATCH(multiply_128)(x, y, z, sizes);
  };
  multiply_in_bands<u128>(kernel, a, b, c, extents);
}

// Ten multiplications for each pair of words take far longer than fetching them.
void ring_matmul(const u248* a, const u248* b, u248* c, MatmulExtents extents) {
  const auto kernel = [](const u248* x, const u248* y, u248* z, MatmulExtents sizes) {
    std::fill_n(z, sizes.rows * sizes.columns, u248(0));
    for (std::size_t i = 0; i < sizes.rows; ++i, z += sizes.columns) {
      for (std::size_t k = 0; k < sizes.inner; ++k) {
        const u248 factor = *x++;
        for (std::size_t j = 0; j < sizes.columns; ++j) z[j] += factor * y[k * sizes.columns + j];
      }
    }
  };
  multiply_in_bands<u248>(kernel, a, b, c, extents);
}

const char* ring_matmul_target() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace mpc
#endif
