#include "mpc/core/kernels/strided.h"

#include <gmock/gmock.h>

#include <numeric>

namespace mpc {
namespace {

using ::testing::ElementsAre;

std::vector<double> listed(const Buffer<double>& buffer) { return {buffer.begin(), buffer.end()}; }

Buffer<double> counting(std::size_t size) {
  const Buffer<double> buffer(size);
  std::iota(buffer.begin(), buffer.end(), 0);
  return buffer;
}

TEST(Gather, Transposes) {
  EXPECT_THAT(listed(gather(counting(12), transposed_view({2, 3, 2}, {2, 0, 1}))),
              ElementsAre(0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11));
  EXPECT_THAT(listed(gather(counting(12), transposed_view({2, 3, 2}, {1, 0, 2}))),
              ElementsAre(0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11));
}

TEST(Gather, TransposesAMatrixOfSeveralBands) {
  const Buffer<double> result = gather(counting(209), transposed_view({11, 19}, {1, 0}));
  for (std::size_t i = 0; i < result.size(); ++i) ASSERT_EQ(result[i], i % 11 * 19 + i / 11);
}

TEST(Gather, GivesAnyRunOfAView) {
  const Buffer<double> source = counting(24);
  for (const View& view : {transposed_view({2, 3, 4}, {1, 0, 2}), transposed_view({6, 4}, {1, 0}),
                           broadcast_view({3, 1}, {2, 3, 4}), sliced_view({6, 4}, 0, 2, 1, 3),
                           sliced_view({6, 4}, 1, 3, -2, 2)}) {
    const Buffer<double> whole = gather(source, view);
    for (std::size_t start = 0; start < whole.size(); ++start) {
      for (std::size_t count = 0; start + count <= whole.size(); ++count) {
        ASSERT_EQ(listed(gather(source, view, start, count)), listed(whole.slice(start, count)));
      }
    }
  }
}

TEST(Gather, Broadcasts) {
  EXPECT_THAT(listed(gather(counting(2), broadcast_view({2, 1}, {2, 2, 2}))),
              ElementsAre(0, 0, 1, 1, 0, 0, 1, 1));
  EXPECT_THAT(listed(gather(counting(1), broadcast_view({}, {3}))), ElementsAre(0, 0, 0));
}

TEST(Gather, Slices) {
  EXPECT_THAT(listed(gather(counting(10), sliced_view({2, 5}, 1, 1, 2, 2))),
              ElementsAre(1, 3, 6, 8));
  EXPECT_THAT(listed(gather(counting(6), sliced_view({3, 2}, 0, 1, 1, 2))),
              ElementsAre(2, 3, 4, 5));
  EXPECT_THAT(listed(gather(counting(6), sliced_view({3, 2}, 0, 3, 1, 0))), ElementsAre());
}

TEST(Scatter, SumsOverAxesAndPadsWithZeros) {
  EXPECT_THAT(listed(scatter(counting(6), broadcast_view({2, 1}, {2, 3}), 2)), ElementsAre(3, 12));
  EXPECT_THAT(listed(scatter(counting(6), broadcast_view({3}, {2, 3}), 3)), ElementsAre(3, 5, 7));
  EXPECT_THAT(listed(scatter(counting(3), sliced_view({6}, 0, 1, 2, 3), 6)),
              ElementsAre(0, 0, 0, 1, 0, 2));
}

TEST(Interleave, ConcatenatesAlongAnInnerAxis) {
  const std::vector<Buffer<double>> parts{counting(4), counting(0), counting(2)};
  EXPECT_THAT(listed(interleave<double>(parts, 2)), ElementsAre(0, 1, 0, 2, 3, 1));
}

}  // namespace
}  // namespace mpc
