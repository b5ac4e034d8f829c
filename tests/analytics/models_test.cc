#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <Eigen/Dense>
#include <filesystem>
#include <numeric>

#include "analytics/data_folder.h"
#include "analytics/predict/prediction_table.h"
#include "analytics/tables.h"
#include "analytics/train/training.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

using Eigen::ArrayXd;
using Eigen::VectorXd;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

// Each call has a session of its own, as each command has.
class Models : public testing::Test {
 protected:
  TrainReport train_on(const std::vector<std::string>& contents, TrainOptions options) const {
    options.files = write(contents);
    options.save = model_;
    Session session = Session::simulate({.seed = 7});
    return train(session, options);
  }

  TrainReport train_on(const MatrixXd& table, Split split, TrainOptions options) const {
    options.label = fmt::format("c{}", table.cols() - 1);
    return train_on(cut_up(table, split), options);
  }

  PredictReport predict_on(const std::vector<std::string>& contents,
                           const std::optional<std::string>& to = {}) const {
    Session session = Session::simulate({.seed = 8});
    return predict(session, {.files = write(contents), .model = model_, .to = to});
  }

  ArrayXd predictions(const MatrixXd& table, Split split = Split::side_by_side) const {
    const std::vector<double> values = predict_on(cut_up(table, split)).predictions;
    return Eigen::Map<const ArrayXd>(values.data(), std::ssize(values));
  }

  std::vector<std::string> write(const std::vector<std::string>& contents) const {
    std::vector<std::string> paths;
    paths.reserve(contents.size());
    for (const std::string& text : contents) {
      paths.push_back(folder_.write(fmt::format("{}.csv", paths.size()), text));
    }
    return paths;
  }

  const DataFolder folder_;
  const std::string model_ = folder_.path("model");
};

class EitherSplit : public Models, public testing::WithParamInterface<Split> {};
INSTANTIATE_TEST_SUITE_P(, EitherSplit, testing::Values(Split::side_by_side, Split::stacked),
                         [](const auto& test) {
                           return test.param == Split::stacked ? "Stacked" : "SideBySide";
                         });

ArrayXd labels(const MatrixXd& table) { return table.rightCols(1); }

// Gives four features the scales and offsets of real columns, and makes two nearly alike.
MatrixXd in_odd_units(MatrixXd table) {
  table.col(1) = 1e9 * (table.col(0) + 0.01 * table.col(1));
  table.col(2) *= 1e-7;
  table.col(3).array() += 1e5;
  return table;
}

MatrixXd two_classes(Index rows, double overlap) {
  MatrixXd table = noise(rows, 5);
  const ArrayXd score = table.leftCols(4).rowwise().sum() + overlap * table.col(4);
  table.col(4) = (score > 0.5).cast<double>();
  return in_odd_units(table);
}

// The features of `table`, standardised as those of `training` are, and a column of ones.
MatrixXd design(const MatrixXd& table, const MatrixXd& training) {
  const Eigen::RowVectorXd means = training.colwise().mean();
  const Eigen::RowVectorXd spreads =
      (training.rowwise() - means).colwise().norm() / std::sqrt(training.rows());
  MatrixXd result = (table.rowwise() - means) * spreads.cwiseInverse().asDiagonal();
  result.rightCols(1).setOnes();
  return result;
}

ArrayXd least_squares(const MatrixXd& table, const MatrixXd& training) {
  const MatrixXd x = design(training, training);
  return design(table, training) * x.householderQr().solve(labels(training).matrix());
}

// The probabilities for `table` at the optimum for `training`, by damped Newton steps.
ArrayXd logistic_optimum(const MatrixXd& table, const MatrixXd& training, double l2) {
  const MatrixXd x = design(training, training);
  VectorXd penalty = VectorXd::Constant(x.cols(), l2);
  penalty.tail(1).setZero();
  VectorXd w = VectorXd::Zero(x.cols());
  const auto probabilities = [&](const MatrixXd& rows) -> ArrayXd {
    return 1 / (1 + (-rows * w).array().exp());
  };
  for (int step = 0; step < 200; ++step) {
    const ArrayXd p = probabilities(x);
    MatrixXd hessian = x.transpose() * (p * (1 - p)).matrix().asDiagonal() * x;
    hessian.diagonal() += penalty;
    w -= 0.25 * hessian.householderQr().solve(x.transpose() * (p - labels(training)).matrix() +
                                              penalty.cwiseProduct(w));
  }
  return probabilities(design(table, training));
}

double cross_entropy(const ArrayXd& p, const ArrayXd& y) {
  return -(y > 0).select(p, 1 - p).log().mean();
}

MatrixXd rows_of(const MatrixXd& table, const std::vector<std::int64_t>& rows) {
  MatrixXd chosen(rows.size(), table.cols());
  for (Index i = 0; i < chosen.rows(); ++i) chosen.row(i) = table.row(rows[i]);
  return chosen;
}

MatrixXd training_rows(const MatrixXd& table, const TrainReport& report) {
  std::vector<std::int64_t> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  for (const std::int64_t row : report.held_out_rows) std::erase(rows, row);
  return rows_of(table, rows);
}

TEST_P(EitherSplit, ALinearModelIsTheOptimumOfItsTrainingRowsInTheLabelsUnits) {
  for (const double unit : {1e-9, 1e15}) {
    MatrixXd table = noise(60, 5);
    table.col(4) = unit * (table.rowwise().sum().array() + 50);
    table = in_odd_units(table);
    const TrainReport report = train_on(table, GetParam(), {.holdout = 0.25});
    EXPECT_EQ(report.rows, 45);
    const MatrixXd training = training_rows(table, report);
    const auto error_on = [&](const MatrixXd& rows) {
      return (least_squares(rows, training) - labels(rows)).square().mean();
    };
    EXPECT_NEAR(report.training.loss / error_on(training), 1, 1e-4);
    EXPECT_NEAR(
        report.held_out.value_or(Score{}).loss / error_on(rows_of(table, report.held_out_rows)), 1,
        1e-3);
    // Few rows and many have other exponents than the training data had.
    for (const MatrixXd& fresh :
         {in_odd_units(noise(3, 5, 2)), in_odd_units(9 * noise(400, 5, 3))}) {
      const ArrayXd expected = least_squares(fresh, training);
      EXPECT_LT((predictions(fresh, GetParam()) - expected).abs().maxCoeff(), 1e-3 * unit);
    }
  }
}

TEST_P(EitherSplit, LogisticRegressionIsTheOptimumOfItsTrainingRows) {
  const MatrixXd table = two_classes(150, 1.5);
  const TrainReport report =
      train_on(table, GetParam(), {.model = ModelKind::logistic, .holdout = 0.2});
  const MatrixXd training = training_rows(table, report);
  const auto expect_score = [&](const Score& score, const MatrixXd& rows) {
    const ArrayXd p = logistic_optimum(rows, training, 0);
    EXPECT_NEAR(score.loss, cross_entropy(p, labels(rows)), 1e-4);
    EXPECT_DOUBLE_EQ(score.accuracy.value_or(0), (p.round() == labels(rows)).cast<double>().mean());
  };
  expect_score(report.training, training);
  expect_score(report.held_out.value_or(Score{}), rows_of(table, report.held_out_rows));
  EXPECT_THAT(report.warnings, IsEmpty());
  const ArrayXd expected = logistic_optimum(table, training, 0);
  EXPECT_LT((predictions(table, GetParam()) - expected).abs().maxCoeff(), 1e-3);
}

TEST_P(EitherSplit, ColumnsThatTaughtNothingDoNotSpoilNewRows) {
  MatrixXd table = noise(40, 5);
  table.col(1) = table.col(0);
  table.col(2).setZero();
  table.col(3).setConstant(0.1);
  table.col(4) = 2 * table.col(0) + 0.01 * table.col(4);
  const MatrixXd fresh = 3 * noise(6, 5, 2);
  train_on(table, GetParam(), {});
  // The smallest coefficients share the effect of the twin columns evenly.
  EXPECT_LT((predictions(fresh) - (fresh.col(0) + fresh.col(1)).array()).abs().maxCoeff(), 0.05);

  table.col(4) = (table.col(0).array() > 0).cast<double>();
  train_on(table, GetParam(), {.model = ModelKind::logistic, .l2 = 1e-4});
  MatrixXd changed = table;
  changed.middleCols(2, 2).setConstant(1e12);
  EXPECT_LT((predictions(changed) - predictions(table)).abs().maxCoeff(), 1e-4);
}

TEST_F(Models, LogisticRegressionSettlesWhereWholeNewtonStepsDiverge) {
  const MatrixXd table{{1, -6, 0}, {0, 1, 0}, {54, 2, 0}, {-4, 2, 1}, {3, -1, 0}, {-2, 2, 0}};
  const TrainReport report =
      train_on(table, Split::side_by_side, {.model = ModelKind::logistic, .l2 = 1e-4});
  EXPECT_FALSE(std::ranges::is_sorted(report.loss_history, std::greater{}));
  EXPECT_NEAR(report.training.loss,
              cross_entropy(logistic_optimum(table, table, 1e-4), labels(table)), 2e-4);
  EXPECT_THAT(report.warnings, IsEmpty());
}

TEST(Saving, LeavesACheckpointThatIsNoModelAlone) {
  const DataFolder folder;
  Session session = Session::simulate();
  session.save(folder.path("run"), {{{"w", state("w", constant(1.0))}}},
               {.metadata = {{"epoch", "3"}}});
  const TrainOptions options{.files = {folder.write("a.csv", "x,y\n1,2\n2,3\n4,4\n")},
                             .label = "y",
                             .save = folder.path("run")};
  EXPECT_THROW(train(session, options), InputError);
  EXPECT_EQ(session.load(folder.path("run"), {}).at("epoch"), "3");
}

TEST_F(Models, HeldOutRowsDoNotInfluenceANetwork) {
  MatrixXd table = noise(40, 3);
  const TrainOptions options{
      .model = ModelKind::mlp, .holdout = 0.5, .hidden = {4}, .epochs = 2, .batch_size = 3};
  const TrainReport first = train_on(table, Split::stacked, options);
  for (const std::int64_t row : first.held_out_rows) table.row(row).array() += 20;
  const TrainReport second = train_on(table, Split::stacked, options);
  ASSERT_EQ(second.held_out_rows, first.held_out_rows);
  EXPECT_NEAR(second.training.loss, first.training.loss, 1e-3);
  EXPECT_GT(second.held_out.value_or(Score{}).loss, 10 * first.held_out.value_or(Score{}).loss);
}

TEST_F(Models, ANetworkThatEndsWorseThanItBeganIsNotSaved) {
  MatrixXd table = noise(32, 2);
  table.col(1) = table.col(0);
  const TrainOptions one_long_step{
      .model = ModelKind::mlp, .l2 = 0, .hidden = {8}, .epochs = 1, .rate = 2};
  EXPECT_THAT([&] { train_on(table, Split::stacked, one_long_step); },
              ThrowsMessage<RangeError>(HasSubstr("ended higher")));
  EXPECT_FALSE(std::filesystem::exists(model_));
}

TEST_F(Models, ANetworkLearnsACurveInTheLabelsUnitsAndKeepsIt) {
  MatrixXd table = noise(1500, 3);
  table.col(2) = 1e6 * (table.col(0).array().abs() + 7);
  table.col(0) *= 1e-5;
  const TrainReport report =
      train_on(table, Split::side_by_side, {.model = ModelKind::mlp, .epochs = 1, .rate = 0.03});
  EXPECT_THAT(report.schema.classes, IsEmpty());
  const double variance = (labels(table) - labels(table).mean()).square().mean();
  EXPECT_LT(report.training.loss, 0.05 * variance);
  EXPECT_NEAR((predictions(table) - labels(table)).square().mean() / report.training.loss, 1, 0.01);
}

TEST_F(Models, ANetworkLearnsClassesThatNoLineSeparatesAndKeepsThem) {
  MatrixXd table = noise(2000, 3);
  for (auto row : table.rowwise()) {
    row(2) = row(0) * row(1) > 0 ? 30 : -1;
    if (row(0) > 1) row(2) = 4;
  }
  table.col(1) *= 1e8;
  const TrainReport report =
      train_on(table, Split::stacked, {.model = ModelKind::mlp, .epochs = 1});
  ASSERT_THAT(report.schema.classes, ElementsAre(-1, 4, 30));
  EXPECT_GT(report.training.accuracy, 0.9);

  const PredictReport result = predict_on(cut_up(table, Split::side_by_side));
  double loss = 0;
  double correct = 0;
  for (Index row = 0; row < table.rows(); ++row) {
    const auto truth = std::ranges::count_if(report.schema.classes, [&](std::int64_t value) {
      return static_cast<double>(value) < table(row, 2);
    });
    loss -= std::log(result.probabilities.at(row).at(truth));
    correct += result.predictions.at(row) == table(row, 2) ? 1 : 0;
  }
  EXPECT_NEAR(loss / 2000, report.training.loss, 1e-3);
  EXPECT_EQ(correct / 2000, report.training.accuracy);
  EXPECT_THAT(prediction_table(result).front(), ElementsAre("row", "prediction", "probability_-1",
                                                            "probability_4", "probability_30"));
}

TEST_F(Models, ALabelIsTakenForClassesUpToTwentyWholeNumbers) {
  const auto report_for = [&](int values, std::optional<Objective> task = {}) {
    MatrixXd table = noise(5 * values, 2);
    table.col(1) = Eigen::VectorXd::LinSpaced(values, 1, values).replicate(5, 1);
    return train_on(table, Split::side_by_side,
                    {.model = ModelKind::mlp, .task = task, .hidden = {2}, .epochs = 1});
  };
  EXPECT_EQ(report_for(20).schema.classes.size(), 20);
  EXPECT_EQ(report_for(21, Objective::classify).schema.classes.size(), 21);
  EXPECT_THAT(report_for(3, Objective::regress).schema.classes, IsEmpty());
  const TrainReport quantity = report_for(21);
  EXPECT_THAT(quantity.schema.classes, IsEmpty());
  EXPECT_THAT(quantity.learned.everyone, Not(Contains(HasSubstr("which classes the label has"))));
}

TEST_F(Models, ALabelThatIsNotTwoClassesIsRefusedWhereItsOwnerFindsIt) {
  const auto training_with = [&](const std::string& cell) {
    return [this, cell] {
      train_on({"x,y\n1,0\n2,1\n", "x,y\n1,1\n2,0\n3," + cell + "\n"},
               {.label = "y", .model = ModelKind::logistic});
    };
  };
  for (const char* cell : {"2", "-1", "0.5", "yes", "1e12"}) {
    EXPECT_THAT(training_with(cell),
                ThrowsMessage<InputError>(AllOf(HasSubstr("1.csv, row 3 (line 4), column 'y'"),
                                                HasSubstr("two whole numbers"))));
  }
  EXPECT_THAT([&] { train_on({"x,y\n1,1\n2,1\n"}, {.label = "y", .model = ModelKind::logistic}); },
              ThrowsMessage<InputError>(HasSubstr("same in every row")));
  EXPECT_THAT([&] { train_on({"x,y\n1,0.5\n2,0.5\n"}, {.label = "y", .model = ModelKind::mlp}); },
              ThrowsMessage<InputError>(HasSubstr("same in every training row")));
  EXPECT_FALSE(std::filesystem::exists(model_));
}

TEST_F(Models, AnyTwoWholeNumbersAreClassesAndOnlyTheirOwnerLearnsTheScore) {
  std::vector<std::string> files{"x\n", "y\n"};
  for (int copy = 0; copy < 5; ++copy) {
    files[0] += "1\n2\n3\n4\n";
    files[1] += "4\n-2\n4\n4\n";
  }
  const TrainReport report = train_on(files, {.label = "y", .model = ModelKind::logistic});
  EXPECT_THAT(report.schema.classes, ElementsAre(-2, 4));
  EXPECT_THAT(report.learned.everyone, Contains(HasSubstr("which classes the label has")));
  EXPECT_THAT(
      report.learned.parties,
      ElementsAre(IsEmpty(), AllOf(Contains(HasSubstr("loss")), Contains(HasSubstr("accuracy"))),
                  IsEmpty()));
  // With an intercept, the probabilities average to the share of the larger class.
  const std::vector<double> p = predict_on({"x\n1\n2\n3\n4\n"}).predictions;
  EXPECT_NEAR(std::reduce(p.begin(), p.end()), 3, 1e-3);
}

TEST_F(Models, PredictMatchesColumnsByNameAndGivesAPartyOnlyItsOwnRows) {
  train_on({"a\n0\n1\n0\n1\n", "b\n0\n0\n1\n1\n", "y\n1\n3\n11\n13\n"}, {.label = "y"});
  const auto are = [](const std::vector<double>& expected) {
    return testing::Pointwise(testing::DoubleNear(1e-5), expected);
  };
  EXPECT_THAT(predict_on({"y,note\n,new\n", "id,B\nk1,2\n", "name,a\nk1,3\n"}).predictions,
              are({27}));

  const std::vector<std::string> stacked{"a,b,y\n1,0,?\n", "b,a\n1,0\n2,0\n"};
  EXPECT_THAT(predict_on(stacked).predictions, are({3, 11, 21}));
  EXPECT_THAT(predict_on(stacked).learned.parties, testing::Each(IsEmpty()));
  const PredictReport own = predict_on(stacked, "1");
  EXPECT_THAT(own.predictions, are({11, 21}));
  EXPECT_THAT(own.learned.parties, ElementsAre(IsEmpty(), Contains("the predictions"), IsEmpty()));
  EXPECT_THAT([&] { predict_on(stacked, "2"); }, ThrowsMessage<InputError>(HasSubstr("has none")));

  EXPECT_THAT([&] { predict_on({"a,y\n1,2\n"}); },
              ThrowsMessage<InputError>(HasSubstr("'b' of party 1")));
  EXPECT_THAT([&] { predict_on({"a,b\n1,2\n", "a\n1\n"}); },
              ThrowsMessage<InputError>(HasSubstr("1.csv has no column 'b'")));
  EXPECT_THAT([&] { predict_on({"a,b\n1,2\n1e15,2\n"}); },
              ThrowsMessage<RangeError>(HasSubstr("too far")));
}

TEST_F(Models, ACheckpointThatIsNoModelOfThisReleaseIsRefused) {
  const auto predicting_with = [&](const Metadata& metadata) {
    return [this, metadata] {
      Session::simulate().save(model_, {{{"w", state("w", constant(1.0))}}},
                               {.metadata = metadata});
      predict_on({"x\n1\n"});
    };
  };
  EXPECT_THAT(predicting_with({}), ThrowsMessage<InputError>(HasSubstr("not a model")));
  EXPECT_THAT(predicting_with({{"tercet.model", "3"}}),
              ThrowsMessage<InputError>(HasSubstr("format 3")));
}

// The first release saved these, and gave these predictions with them.
TEST_F(Models, OfTheFirstFormatPredictAsTheyDid) {
  const std::vector<std::string> files = write({"x,z\n90,0.002\n140,0\n200,0.004\n"});
  const auto expect_predictions = [&](const std::string& kind, const std::vector<double>& expected,
                                      double tolerance) {
    Session session = Session::simulate({.seed = 8});
    EXPECT_THAT(
        predict(session, {.files = files, .model = TERCET_FIRST_MODELS "/" + kind}).predictions,
        testing::Pointwise(testing::DoubleNear(tolerance), expected));
  };
  expect_predictions("linear", {174.615625, 280.835441, 389.747375}, 1e-5);
  expect_predictions("logistic", {0.200068, 0.704128, 0.628624}, 1e-5);
  expect_predictions("mlp", {224.648, 276.827, 384.443}, 0.02);
}

TEST_P(EitherSplit, APenaltyOfAnySizeIsOnTheStandardisedWeights) {
  const MatrixXd table = two_classes(40, 1.5);
  for (const double l2 : {3.0, 1e4}) {
    train_on(table, GetParam(), {.model = ModelKind::logistic, .l2 = l2});
    EXPECT_LT((predictions(table) - logistic_optimum(table, table, l2)).abs().maxCoeff(), 2e-5);
  }
}

TEST_F(Models, PredictionsKeepTheirDigitsBesideALargeOffsetOrAnUnusedOutlier) {
  train_on({"x,z,y\n1,0,1700000000002\n2,1,1700000000004\n4,0,1700000000008\n5,3,1700000000010\n"},
           {.label = "y"});
  EXPECT_THAT(predict_on({"x\n3.3\n1e13\n", "z\n0\nNA\n"}).predictions,
              ElementsAre(testing::DoubleNear(1700000000006.6, 1e-3), testing::IsNan()));
}

TEST_F(Models, AHoldoutMustLeaveRowsOnBothSides) {
  for (const double fraction : {0.1, 0.9}) {
    EXPECT_THAT([&] { train_on(noise(3, 2), Split::stacked, {.holdout = fraction}); },
                ThrowsMessage<InputError>(HasSubstr("of 3 rows leaves none")));
  }
}

}  // namespace
}  // namespace mpc::analytics
