#include "tercet/array.h"

#include <Eigen/Core>
#include <sstream>
#include <unsupported/Eigen/CXX11/Tensor>

#include "support/errors.h"
#include "tercet/party.h"

namespace mpc::testing {
namespace {

using ::testing::ElementsAre;

TEST(Array, CopiesEigenMatricesByLogicalIndexInEitherOrder) {
  Eigen::MatrixXd by_column(2, 3);
  by_column << 1, 2, 3, 4, 5, 6;
  const Eigen::Matrix<float, 2, 3, Eigen::RowMajor> by_row = by_column.cast<float>();
  const Array expected({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(Array(by_column), expected);
  EXPECT_EQ(Array(by_row), expected);
  EXPECT_EQ(Array(by_column.array()), expected);
  EXPECT_EQ(Array(by_column.transpose() * 2), Array({3, 2}, {2, 8, 4, 10, 6, 12}));
  EXPECT_EQ(Array(by_column.row(1)), Array({3}, {4, 5, 6}));
  EXPECT_EQ(expected.to<Eigen::MatrixXd>(), by_column);
  EXPECT_THAT([&] { expected.to<Eigen::VectorXd>(); }, fails_with<ShapeError>("[2, 3]"));
}

TEST(Array, CopiesEigenTensorsOfAnyRank) {
  Eigen::Tensor<int, 3> tensor(2, 1, 3);
  tensor.setValues({{{1, 2, 3}}, {{4, 5, 6}}});
  const Array array = tensor;
  EXPECT_EQ(array.shape(), Shape({2, 1, 3}));
  EXPECT_THAT(array.integers(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ((array.to<Eigen::Tensor<double, 3>>()(1, 0, 0)), 4);
  EXPECT_EQ((array.to<Eigen::Tensor<int, 3, Eigen::RowMajor>>()(0, 0, 2)), 3);

  Eigen::Tensor<double, 0> scalar;
  scalar() = 2.5;
  EXPECT_EQ(Array(scalar), Array(2.5));
}

TEST(Array, KeepsIntegersExact) {
  const std::int64_t large = (std::int64_t{1} << 62) + 1;
  EXPECT_THAT(Array(std::vector{large, -large}).integers(), ElementsAre(large, -large));
  EXPECT_THAT([] { return Array(std::vector{~std::uint64_t{0}}); }, fails_with<InputError>("2^63"));
  EXPECT_THAT([&] { Array(std::vector{large}).to<Eigen::VectorXi>(); },
              fails_with<RangeError>("int64"));
}

TEST(Array, PrintsNestedLists) {
  std::ostringstream out;
  out << Array({2, 2}, {1, 2.5, 3, 4}) << Array(7) << Array();
  EXPECT_EQ(out.str(), "[[1, 2.5], [3, 4]]7[]");
}

TEST(Array, RefusesWhatDoesNotFitItsShape) {
  EXPECT_THAT([] { Array({2, 2}, {1, 2, 3}); }, fails_with<ShapeError>("[2, 2]", "3"));
  EXPECT_THAT([] { Array({2}, {1, 2}).item(); }, fails_with<ShapeError>("item", "[2]"));
}

TEST(Arguments, AreCheckedWhereTheyAreMade) {
  EXPECT_THAT([] { return Party(3); }, fails_with<InputError>("no party 3"));
  EXPECT_THAT([] { return Bounds(2, 1); }, fails_with<InputError>("[2, 1]"));
  EXPECT_THAT([] { return Shape({2, -1}); }, fails_with<ShapeError>("[2, -1]"));
  EXPECT_THAT([] { return Shape({1 << 30, 0, 1 << 30}); }, fails_with<LimitError>("2^40"));
}

}  // namespace
}  // namespace mpc::testing
