#include "mpc/core/kernels/ring_matmul.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <array>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace mpc {
namespace {

// Half are random, and half sit where a carry crosses the middle or the top of a word.
template <Word W>
std::vector<W> draw(std::size_t size, std::mt19937_64& random) {
  constexpr W half = W{1} << (word_bits<W> / 2);
  constexpr W top = W{1} << (word_bits<W> - 1);
  constexpr std::array<W, 8> edges{0, 1, half - 1, half, W{0} - half, top - 1, top, ~W{0}};
  std::vector<W> words(size);
  for (W& word : words) {
    const u128 high = u128{random()} << 64;
    word = random() % 2 == 0 ? static_cast<W>(high | random()) : edges[random() % edges.size()];
  }
  return words;
}

std::vector<MatmulExtents> shapes() {
  // Thin shapes, and those on either side of each block size.
  std::vector<MatmulExtents> all{{442, 10, 1}, {1, 442, 10}, {1, 4099, 1},  {67, 1, 131},
                                 {3, 515, 1},  {8, 257, 41}, {9, 256, 128}, {19, 259, 139},
                                 {14, 513, 7}, {1, 70, 300}, {13, 9, 265},  {13, 8, 24}};
  for (const std::size_t rows : {0, 1, 2, 3, 4, 5, 6, 7, 13}) {
    for (const std::size_t inner : {0, 1, 2, 9, 33}) {
      for (const std::size_t columns : {0, 1, 2, 3, 4, 7, 8, 17, 27}) {
        all.push_back({rows, inner, columns});
      }
    }
  }
  return all;
}

template <Word W>
void expect_plain_product(MatmulExtents extents, std::mt19937_64& random) {
  const auto [rows, inner, columns] = extents;
  // The matrices start one word in, off any vector's alignment, and c has a guard at each end.
  const std::vector<W> a = draw<W>(1 + rows * inner, random);
  const std::vector<W> b = draw<W>(1 + inner * columns, random);
  std::vector<W> c = draw<W>(2 + rows * columns, random);
  std::vector<W> expected = c;
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) {
      W sum = 0;
      for (std::size_t k = 0; k < inner; ++k) sum += a[1 + i * inner + k] * b[1 + k * columns + j];
      expected[1 + i * columns + j] = sum;
    }
  }
  ring_matmul(a.data() + 1, b.data() + 1, c.data() + 1, extents);
  EXPECT_TRUE(c == expected) << rows << " x " << inner << " x " << columns << " on "
                             << ring_matmul_target();
}

template <Word W>
void expect_plain_products_on_every_target() {
  std::set<std::string> ran;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    ran.insert(ring_matmul_target());
    std::mt19937_64 random(1);
    for (const MatmulExtents extents : shapes()) expect_plain_product<W>(extents, random);
  }
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_GE(ran.size(), HWY_ARCH_X86_64 ? 2U : 1U) << "run-time dispatch is not working";
}

TEST(RingMatmul, EveryTargetMatchesAPlainLoopAt64Bits) {
  expect_plain_products_on_every_target<u64>();
}

TEST(RingMatmul, EveryTargetMatchesAPlainLoopAt128Bits) {
  expect_plain_products_on_every_target<u128>();
}

}  // namespace
}  // namespace mpc
