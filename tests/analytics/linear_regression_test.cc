#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <Eigen/QR>
#include <algorithm>

#include "analytics/data_folder.h"
#include "analytics/tables.h"
#include "analytics/train/training.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The label is the sum of the features, and an error.
MatrixXd linear_table(Index rows, Index features, double error = 1) {
  MatrixXd table = noise(rows, features + 1);
  table.col(features) = table.leftCols(features).rowwise().sum() + error * table.col(features);
  return table;
}

double least_squares_error(MatrixXd table) {
  table.rowwise() -= table.row(0).eval();
  table.rowwise() -= table.colwise().mean().eval();
  MatrixXd x = table.leftCols(table.cols() - 1);
  for (auto column : x.colwise()) column.normalize();
  Eigen::ColPivHouseholderQR<MatrixXd> qr;
  qr.setThreshold(1e-12).compute(x);
  const Eigen::VectorXd rotated = qr.householderQ().transpose() * table.rightCols(1);
  return rotated.tail(x.rows() - qr.rank()).squaredNorm() / static_cast<double>(x.rows());
}

TrainReport train_on(const std::vector<std::string>& contents, const std::string& label,
                     Solver solver = Solver::direct) {
  const DataFolder folder;
  Session session = Session::simulate({.seed = 7});
  return analytics::train(session,
                          {.files = folder.write_all(contents), .label = label, .solver = solver});
}

struct Method {
  Split split;
  Solver solver = Solver::direct;
};

TrainReport train(const MatrixXd& table, Method method, Index files = 3) {
  return train_on(cut_up(table, method.split, files), fmt::format("c{}", table.cols() - 1),
                  method.solver);
}

void expect_optimum(const MatrixXd& table, Method method, Index files = 3,
                    std::size_t idle_columns = 0) {
  const TrainReport report = train(table, method, files);
  const double optimum = least_squares_error(table);
  EXPECT_NEAR(report.training.loss, optimum, 1e-3 * optimum);
  EXPECT_EQ(report.warnings.size(), idle_columns);
  EXPECT_EQ(report.rows, table.rows());
}

class LinearRegression : public testing::TestWithParam<Method> {};
INSTANTIATE_TEST_SUITE_P(, LinearRegression,
                         testing::Values(Method{Split::side_by_side}, Method{Split::stacked},
                                         Method{Split::side_by_side, Solver::sgd},
                                         Method{Split::stacked, Solver::sgd}),
                         [](const auto& test) {
                           return std::string(test.param.split == Split::stacked ? "Stacked"
                                                                                 : "SideBySide") +
                                  (test.param.solver == Solver::sgd ? "Sgd" : "");
                         });

TEST_P(LinearRegression, FitsAnyNumberOfFiles) {
  for (const Index files : {1, 2, 11}) expect_optimum(linear_table(60, 10), GetParam(), files);
}

TEST_P(LinearRegression, FitsColumnsOfAnyScale) {
  for (const double label_scale : {1e-6, 1e9}) {
    const Eigen::Vector<double, 5> scales(1e-6, 1e9, 1, 1e-3, label_scale);
    expect_optimum(linear_table(100, 4) * scales.asDiagonal(), GetParam());
  }
}

TEST_P(LinearRegression, FitsColumnsWithLargeOffsets) {
  const Eigen::RowVector4d offsets(1e7, -1e6, 2000, 1e7);
  expect_optimum(linear_table(100, 3).rowwise() + offsets, GetParam());
}

TEST_P(LinearRegression, FindsNoFeatureInConstantOrCollinearColumns) {
  // With so few rows, one false feature would lower the error by a tenth.
  MatrixXd table = linear_table(12, 8);
  table.col(1).setConstant(0.1);
  table.col(2).setZero();
  table.col(4) = table.col(0);
  table.col(6) = 3 * table.col(0) - table.col(3);
  table.col(7) = table.col(5).array() * 1.8 + 32;
  expect_optimum(table, GetParam(), 3, 8);
}

TEST_P(LinearRegression, FitsALabelThatOnlyATinyDifferenceOfColumnsExplains) {
  MatrixXd table = linear_table(200, 4);
  table.col(3) = table.col(0) + 1e-7 * table.col(3);
  expect_optimum(table, GetParam());
}

TEST_P(LinearRegression, FitsPowersOfAYear) {
  MatrixXd table = noise(90, 4);
  for (Index row = 0; row < table.rows(); ++row) {
    const auto year = static_cast<double>(1990 + row % 30);
    table.row(row) << year, year * year, year * year * year, table(row, 3) + std::sin(year / 5);
  }
  expect_optimum(table, GetParam());
}

TEST_P(LinearRegression, FitsANearlyPerfectLine) {
  expect_optimum(linear_table(300, 3, 3e-6), GetParam());
}

TEST_P(LinearRegression, FitsThreeRows) { expect_optimum(linear_table(3, 1), GetParam()); }

TEST_P(LinearRegression, FitsManyRows) { expect_optimum(linear_table(20'000, 2), GetParam()); }

TEST_P(LinearRegression, FitsManyCorrelatedColumns) {
  MatrixXd table = linear_table(150, 60);
  table.leftCols(60).colwise() += 1000 * noise(150, 1, 2).col(0);
  expect_optimum(table, GetParam());
}

TEST_P(LinearRegression, FitsRowsOfVeryDifferentSizes) {
  MatrixXd table = linear_table(90, 3);
  table.col(0).head(30) *= 1e3;
  table.col(1).segment(30, 30) *= 1e7;
  table.col(2).tail(30) *= 1e14;
  expect_optimum(table, GetParam());
}

TEST_P(LinearRegression, HistoryFallsFromTheVarianceToTheLoss) {
  const MatrixXd table = 50 * linear_table(40, 2);
  const double variance = (table.col(2).array() - table.col(2).mean()).square().mean();
  const TrainReport report = train(table, GetParam());
  EXPECT_NEAR(report.loss_history.front(), variance, 1e-6 * variance);
  EXPECT_TRUE(std::is_sorted(report.loss_history.rend() - (report.direct ? 2 : 20),
                             report.loss_history.rend()));
  EXPECT_EQ(report.loss_history.back(), report.training.loss);
  EXPECT_THAT(feature_names(report.schema), ElementsAre("c0", "c1"));
}

TEST_P(LinearRegression, AnExactFitLeavesNoError) {
  for (const MatrixXd& table : {linear_table(50, 3, 0), linear_table(4, 6)}) {
    EXPECT_LT(train(table, GetParam()).training.loss, 1e-28);
  }
}

TEST_P(LinearRegression, FitsColumnsAsTheyApproachCollinearity) {
  for (const double difference : {1e-6, 1e-8, 2e-10, 1e-11}) {
    for (const double error : {1.0, 1e-2}) {
      MatrixXd table = linear_table(100, 2, error);
      table.col(1) = table.col(0) + difference * table.col(1);
      expect_optimum(table, GetParam());
    }
  }
}

TEST_P(LinearRegression, FitsAColumnWhoseOffsetTakesMostOfItsDigits) {
  MatrixXd table = linear_table(60, 2);
  table.col(1).array() += 1e13;
  expect_optimum(table, GetParam());
}

TEST(LinearRegressionLayouts, StackedColumnsAreMatchedByName) {
  // Through (0, 0), (1, 2) and (2, 1) the line leaves -1/2, 1 and -1/2.
  EXPECT_NEAR(train_on({"y,x\n0,0\n2,1\n", "X,Y\n2,1\n"}, "y").training.loss, 0.5, 1e-6);
}

TEST(LinearRegressionLayouts, OnlyOwnersOfTheLabelLearnAnything) {
  const auto loss = Contains(HasSubstr("loss"));
  EXPECT_THAT(train_on({"a\n1\n2\n4\n", "y\n1\n3\n2\n", "b\n1\n1\n1\n"}, "y").learned.parties,
              ElementsAre(IsEmpty(), loss, IsEmpty()));
  EXPECT_THAT(train_on({"a,y\n1,1\n2,3\n", "a,y\n4,2\n"}, "y").learned.parties,
              ElementsAre(loss, loss, IsEmpty()));
}

TEST(LinearRegressionLayouts, AConstantLabelHasNoError) {
  EXPECT_EQ(train_on({"x,y\n1,0.7\n2,0.7\n4,0.7\n"}, "y").training.loss, 0);
}

TEST(LinearRegressionLayouts, RefusesALabelWithoutFeatures) {
  EXPECT_THAT([] { train_on({"y\n1\n2\n"}, "y"); },
              testing::ThrowsMessage<InputError>(HasSubstr("only column")));
}

}  // namespace
}  // namespace mpc::analytics
