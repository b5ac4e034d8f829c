#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <Eigen/Dense>
#include <cmath>

#include "analytics/data_folder.h"
#include "analytics/joint/categories.h"
#include "analytics/joint/joint_table.h"
#include "analytics/predict/prediction_table.h"
#include "analytics/tables.h"
#include "analytics/train/training.h"
#include "support/errors.h"
#include "support/files.h"

// `train` and `predict` on tables with keys, categories and missing values, and opened models.
namespace mpc::analytics {
namespace {

using Eigen::VectorXd;
using mpc::testing::fails_with;
using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsNan;
using ::testing::Not;
using Texts = std::vector<std::string>;

class RealTables : public ::testing::Test {
 protected:
  TrainReport fit(const Texts& contents, TrainOptions options) const {
    options.files = folder_.write_all(contents);
    options.reveal_model = true;
    options.save = folder_.path("model");
    Session session = Session::simulate({.seed = 7});
    return train(session, options);
  }

  PredictReport score(const Texts& contents, PredictOptions options = {}) const {
    options.files = folder_.write_all(contents);
    options.model = folder_.path("model");
    Session session = Session::simulate({.seed = 7});
    return predict(session, options);
  }

  DataFolder folder_;
};

// The last column is the label.
void expect_least_squares(const TrainReport& report, const MatrixXd& table) {
  const Index p = table.cols() - 1;
  MatrixXd x = table;
  x.col(p).setOnes();
  const Eigen::HouseholderQR<MatrixXd> qr(x);
  const VectorXd expected = qr.solve(table.col(p));
  const double squares = (x * expected - table.col(p)).squaredNorm();
  const MatrixXd r = qr.matrixQR().topRows(p + 1).triangularView<Eigen::Upper>();
  const VectorXd errors =
      r.inverse().rowwise().norm() * std::sqrt(squares / static_cast<double>(x.rows() - p - 1));

  ASSERT_EQ(report.rows, table.rows());
  EXPECT_NEAR(report.r_squared.value(),
              1 - squares / (table.col(p).array() - table.col(p).mean()).square().sum(), 1e-6);
  const OpenModel& model = report.model.value();
  std::vector<double> got = model.layers.at(0).weights.at(0);
  got.push_back(model.layers[0].biases.at(0));
  ASSERT_EQ(std::ssize(got), p + 1);
  for (Index j = 0; j <= p; ++j) {
    EXPECT_NEAR(got[j], expected[j], 1e-5 * errors[j]) << j;
    if (report.direct) {
      EXPECT_NEAR(model.standard_errors.at(j).value(), errors[j], 1e-5 * errors[j]) << j;
    }
  }
  EXPECT_THAT(report.warnings, IsEmpty());
}

MatrixXd scaled_table(Index rows) {
  MatrixXd table = noise(rows, 4);
  table.col(3) += table.leftCols(3).rowwise().sum();
  table.col(1) = 1e6 * (table.col(0) + 0.01 * table.col(1));
  table.col(2) = 1e-4 * (table.col(2).array() + 300);
  return table;
}

TEST_F(RealTables, CoefficientsAndStandardErrorsAreInTheDatasUnits) {
  const MatrixXd table = scaled_table(60);
  for (const Split split : {Split::side_by_side, Split::stacked}) {
    expect_least_squares(fit(cut_up(table, split), {.label = "c3"}), table);
  }
}

TEST_F(RealTables, CollinearColumnsHaveNoStandardErrorsAndCostNoFreedom) {
  const MatrixXd plain = scaled_table(50);
  MatrixXd table(50, 6);
  table << plain.leftCols(3), 3 * plain.col(0), VectorXd::Constant(50, 7), plain.col(3);
  const auto errors_of = [&](const MatrixXd& data) {
    return fit(cut_up(data, Split::side_by_side), {.label = fmt::format("c{}", data.cols() - 1)})
        .model.value()
        .standard_errors;
  };
  const std::vector<std::optional<double>> expected = errors_of(plain);
  const std::vector<std::optional<double>> got = errors_of(table);
  for (const int open : {0, 3, 4, 5}) EXPECT_FALSE(got.at(open)) << open;
  for (const int j : {1, 2}) EXPECT_NEAR(got.at(j).value() / expected.at(j).value(), 1, 1e-4);

  MatrixXd parts = noise(50, 5);
  parts.col(2) = 1e5 * parts.col(0) + parts.col(1);
  const std::vector<std::optional<double>> of_parts = errors_of(parts);
  for (const int open : {0, 1, 2}) EXPECT_FALSE(of_parts.at(open)) << open;
  EXPECT_TRUE(of_parts.at(3));
}

TEST_F(RealTables, AJoinWithRepeatsGapsAndStrangersFitsAsTheCleartextJoin) {
  const MatrixXd people = noise(20, 2, 2);
  const MatrixXd visits = noise(70, 2, 3);
  Texts files{"a,id\n", "ID,b,y\n", "id,c\n"};
  for (Index person = 19; person >= 0; --person) {
    if (person != 3) files[0] += fmt::format("{},{}\n", people(person, 0), person);
    files[2] += person == 5 ? "5,NA\n" : fmt::format("{},{}\n", person, people(person, 1));
  }
  files[0] += "1.5,03\n2.5,\n3.5,\n";
  MatrixXd joined(0, 4);
  int matches = 0;
  for (Index visit = 0; visit < visits.rows(); ++visit) {
    const Index person = visit * 7 % 23;
    const bool gap = visit % 10 == 0;
    files[1] += fmt::format("{},{},{}\n", person, visits(visit, 0),
                            gap ? "" : fmt::format("{}", visits(visit, 1)));
    if (person >= 20 || person == 3) continue;
    ++matches;
    if (gap || person == 5) continue;
    joined.conservativeResize(joined.rows() + 1, 4);
    joined.bottomRows(1) << people(person, 0), visits(visit, 0), people(person, 1),
        visits(visit, 1);
  }
  for (const Solver solver : {Solver::direct, Solver::sgd}) {
    const TrainReport report = fit(files, {.key = "id", .label = "y", .solver = solver});
    expect_least_squares(report, joined);
    EXPECT_EQ(report.matched_rows, matches);
    EXPECT_EQ(report.dropped_rows, matches - joined.rows());
  }
  // Without a model to keep, the owners could centre their columns over the wrong rows.
  Session session = Session::simulate({.seed = 7});
  EXPECT_NEAR(
      train(session, {.files = folder_.write_all(files), .key = "id", .label = "y"}).training.loss,
      fit(files, {.key = "id", .label = "y"}).training.loss, 1e-6);
}

TEST_F(RealTables, RowsThatMissAValueAreDroppedWhoeverCentresTheColumns) {
  // Through (0, 0), (1, 2) and (2, 1) the line leaves -1/2, 1 and -1/2.
  for (const Texts& files : {Texts{"x\n0\n1\nNA\n2\n50\n", "y\n0\n2\n90\n1\nnull\n"},
                             Texts{"x,y\n0,0\n,90\n", "x,y\n50,NaN\n", "x,y\n1,2\n2,1\n"}}) {
    Session session = Session::simulate({.seed = 7});
    const TrainReport report = train(session, {.files = folder_.write_all(files), .label = "y"});
    EXPECT_NEAR(report.training.loss, 0.5, 1e-6);
    EXPECT_EQ(report.rows, 3);
    EXPECT_EQ(report.dropped_rows, 2);
  }
}

TEST_F(RealTables, AnOutlierInARowThatIsLeftOutChangesNothing) {
  const MatrixXd used{{1, 1}, {2, 3}, {4, 4}};
  expect_least_squares(
      fit({"id,x\n1,1\n2,2\n3,4\n6,1e14\n7,1e14\n8,1e14\n9,1e14\n", "id,y\n1,1\n2,3\n3,4\n"},
          {.key = "id", .label = "y"}),
      used);
  const TrainOptions by_position{.by_position = true, .label = "y"};
  expect_least_squares(fit({"x\n1\n2\n4\n1e18\n", "y\n1\n3\n4\nNA\n"}, by_position), used);
  expect_least_squares(fit({"x\n1\n2\n4\nNA\n", "y\n1\n3\n4\n1e14\n"}, by_position), used);
}

// A file with those rows five times, so that each of their categories is common.
std::string fivefold(std::string header, const std::string& rows) {
  for (int i = 0; i < 5; ++i) header += rows;
  return header;
}

TEST_F(RealTables, ACategoryThatOnlyDroppedRowsHavePlaysNoPart) {
  const TrainReport report =
      fit({fivefold("c,y\n", "a,NA\nb,0\nb,1\nc,9\nc,8\nd,NA\n")}, {.label = "y"});
  EXPECT_THAT(report.schema.features.at(0).categories, ElementsAre("b", "c"));
  EXPECT_THAT(report.warnings, IsEmpty());
}

TEST_F(RealTables, RowsArePairedByPositionOnlyWhereNothingSpeaksAgainstIt) {
  const TrainOptions only_x{.label = "y", .columns = {"x"}};
  const Texts keyed{"id,x\n1,1\n2,2\n3,4\n", "id,y\n3,4\n2,2\n1,1\n"};
  EXPECT_THAT([&] { fit(keyed, only_x); }, fails_with<InputError>("column 'id'", "`key`"));
  fit(keyed, {.key = "id", .label = "y", .columns = {"id", "x"}});
  EXPECT_THAT([&] { fit(keyed, {.key = "id", .label = "y", .columns = {"z"}}); },
              fails_with<InputError>("one of: x, y"));

  const std::string x = "x,a\n1,0\n,\n2,0\n4,0\n";
  EXPECT_THAT([&] { fit({x, "y,b\n1,0\n7,0\n,\n4,0\n"}, only_x); },
              fails_with<InputError>("only separators"));
  for (const char* y : {"y,b\n1,0\n,\n2,0\n4,0\n", "y,b\n1,0\n2,0\n\n4,0\n,\n"}) {
    EXPECT_NEAR(fit({x, y}, only_x).model.value().layers[0].weights[0][0], 1, 1e-6);
  }
  fit({"a,b,y\n1,0,1\n0,1,10\n1,1,11\n"}, {.label = "y"});
  EXPECT_THAT([&] { score({"id,a\n1,1\n2,2\n", "id,b\n2,1\n1,2\n"}); },
              fails_with<InputError>("`key`"));
}

TEST_F(RealTables, AmountsAndNamesAreNotTakenForCategoriesUnasked) {
  std::string text = "pay,name,y\n";
  for (int i = 0; i < 65; ++i)
    text += fmt::format("${},{},{}\n", i % 13, std::string(1 + i, 'n'), i);
  for (const std::string column : {"pay", "name"}) {
    EXPECT_THAT([&] { fit({text}, {.label = "y", .columns = {column}}); },
                fails_with<InputError>("'" + column + "'", "`categorical`"));
  }
  EXPECT_EQ(
      input_names(fit({text}, {.label = "y", .columns = {"pay"}, .categorical = {"pay"}}).schema)
          .size(),
      12);
}

TEST_F(RealTables, WhatCannotBeJoinedIsRefusedWithItsCause) {
  const auto joining = [&](const Texts& files) {
    return [this, files] { fit(files, {.key = "id", .label = "y"}); };
  };
  EXPECT_THAT(joining({"id,x\n1,1\n1,2\n", "id,y\n2,1\nAda,2\n1,3\nAda,4\n"}),
              ::testing::AllOf(fails_with<InputError>("1.csv, row 4", "also in row 2"),
                               Not(fails_with<InputError>("Ada"))));
  EXPECT_THAT(joining({"id,x\n007,1\n", "id,y\n7,1\n"}), fails_with<InputError>("leading zeros"));
  EXPECT_THAT(joining({"id,x\n7,NA\n8,1\n", "id,y\n7,1\n"}),
              fails_with<InputError>("every row misses"));
  EXPECT_THAT(joining({"id,x\n7,1\n", "name,y\n7,1\n"}),
              fails_with<InputError>("1.csv has no column 'id'"));
  EXPECT_THAT(joining({"id,x\n7,1\n", "id,x,y\n7,1,1\n"}),
              fails_with<InputError>("both have a column 'x'"));
  EXPECT_THAT([&] { fit({"id,x\n7,1\n", "id,y\n7,1\n"}, {.label = "y"}); },
              fails_with<InputError>("`key`"));
}

// y is x, plus 10 for red and 20 for white, and a little more or less.
const Texts coloured{
    fivefold("colour,x,y\n", "red,1,11.5\nblue,2,2.5\nred,1,10.5\nblue,2,1.5\nblue,5,5\n"),
    fivefold("colour,x,y\n", " white ,3,23\nNA,9,9\nwhite,4,24\n")};

TEST_F(RealTables, TextBecomesAColumnForEachCategoryButTheFirst) {
  const TrainReport report = fit(coloured, {.label = "y"});
  EXPECT_THAT(input_names(report.schema), ElementsAre("colour=red", "colour=white", "x"));
  EXPECT_THAT(report.model.value().layers[0].weights[0],
              ::testing::Pointwise(DoubleNear(1e-5), {10, 20, 1}));
  EXPECT_THAT(report.learned.everyone, Contains(HasSubstr("categories that 'colour'")));
  EXPECT_THAT(score({"x,COLOUR\n1,white\n1,\n7,blue\n"}).predictions,
              ElementsAre(DoubleNear(21, 1e-4), IsNan(), DoubleNear(7, 1e-4)));
  EXPECT_THAT([&] { score({"x,colour\n1,red\n1,Red\n"}); },
              fails_with<InputError>("row 2", "dictionary"));
}

TEST_F(RealTables, AGivenDictionaryOpensNoCategoriesAndMayCatchUnknownOnes) {
  const Dictionary dictionary({"white", "red"}, {.unk = 1});
  const std::string path = folder_.write("colours.pb", dictionary.description());
  const TrainReport report =
      fit(coloured, {.label = "y", .dictionaries = {{"Colour", read_categories(path)}}});
  EXPECT_THAT(input_names(report.schema), ElementsAre("colour=red", "colour=(other)", "x"));
  EXPECT_THAT(report.learned.everyone, Not(Contains(HasSubstr("categories"))));
  EXPECT_THAT(score({"x,colour\n3,green\n"}).predictions, ElementsAre(DoubleNear(3, 1e-4)));

  const Categories words = read_categories(folder_.write("colours.txt", "white\r\nred\r\n"));
  EXPECT_THAT([&] { fit(coloured, {.label = "y", .dictionaries = {{"colour", words}}}); },
              fails_with<InputError>("0.csv, row 2"));
}

TEST_F(RealTables, NumbersAreCategoriesOnlyWhenAskedAndNamesNever) {
  const Texts zones{fivefold("zone,site,y\n", "1,A,5\n2,A,9\n3,A,6\n1,A,5\n")};
  EXPECT_THAT(input_names(fit(zones, {.label = "y"}).schema), ElementsAre("zone"));
  EXPECT_THAT(input_names(fit(zones, {.label = "y", .categorical = {"zone"}}).schema),
              ElementsAre("zone=2", "zone=3"));
  std::string named = "name,x,y\n";
  for (int i = 0; i <= max_categories; ++i) named += fmt::format("n{0},{0},{0}\n", i);
  EXPECT_THAT([&] { fit({named}, {.label = "y"}); }, fails_with<LimitError>("'name'", "`key`"));
  EXPECT_EQ(fit({named}, {.label = "y", .columns = {"x"}}).rows, max_categories + 1);
  EXPECT_THAT([&] { fit(zones, {.label = "site"}); }, fails_with<InputError>("holds categories"));
}

double apply_open(const OpenModel& model, std::vector<double> values) {
  for (const OpenLayer& layer : model.layers) {
    std::vector<double> next = layer.biases;
    for (std::size_t i = 0; i < next.size(); ++i) {
      for (std::size_t j = 0; j < values.size(); ++j) next[i] += layer.weights[i][j] * values[j];
      if (&layer != &model.layers.back()) next[i] = std::max(next[i], 0.0);
    }
    values = next;
  }
  return values.at(0);
}

TEST_F(RealTables, AnOpenedModelPredictsAsItsSharesDo) {
  const MatrixXd table = noise(40, 3);
  Texts files{"id,a,b\n", "id,size,sick\n"};
  for (Index i = 0; i < table.rows(); ++i) {
    files[0] += fmt::format("{},{},{}\n", i, 50 + 10 * table(i, 0), table(i, 1) / 100);
    files[1] += fmt::format("{},{},{}\n", i, 900 + 70 * table.row(i).sum(),
                            i == 0                   ? ""
                            : table.row(i).sum() > 0 ? "yes"
                                                     : "no");
  }
  const auto both = [&](TrainOptions options) {
    options.key = "id";
    options.columns = {"a", "b"};
    const TrainReport report = fit(files, options);
    return std::pair{apply_open(report.model.value(), {55, -0.002}), score({"a,b\n55,-0.002\n"})};
  };
  const auto [logit, classes] = both({.label = "sick", .model = ModelKind::logistic, .l2 = 0.1});
  EXPECT_NEAR(1 / (1 + std::exp(-logit)), classes.predictions.at(0), 1e-4);
  EXPECT_GT(logit, 0);
  EXPECT_EQ(class_name(classes.schema, classes.schema.classes.back()), "yes");
  const auto [size, quantity] =
      both({.label = "size", .model = ModelKind::mlp, .hidden = {3}, .epochs = 2});
  EXPECT_NEAR(size, quantity.predictions.at(0), 0.05);
}

TEST_F(RealTables, PredictionsFollowTheRecipientsTableWithItsKeys) {
  fit({"a,b,y\n1,0,1\n0,1,10\n1,1,11\n2,1,12\n"}, {.label = "y"});
  const Texts files{"id,a\nx,1\ny,2\nz,NA\n", "id,b\nz,1\ny,3\nw,1\nx,2\n",
                    "id,note\ny,p\n\"=1+1\",q\nx,r\ny,s\n\"a,\"\"b\",t\nz,u\n-7,v\n"};
  const PredictReport first = score({files[0], files[1]}, {.key = "id"});
  EXPECT_THAT(first.keys, ElementsAre("x", "y", "z"));
  EXPECT_THAT(first.predictions, ElementsAre(DoubleNear(21, 1e-4), DoubleNear(32, 1e-4), IsNan()));
  EXPECT_THAT([&] { score(files, {.key = "id"}); }, fails_with<InputError>("2.csv, row 4"));

  PredictReport third = score(files, {.key = "id", .to = "2"});
  EXPECT_THAT(third.learned.parties[2], Contains(HasSubstr("unmatched")));
  for (double& prediction : third.predictions) prediction = std::round(prediction * 100) / 100;
  write_predictions(folder_.path("out.csv"), third);
  EXPECT_EQ(
      read_file(folder_.path("out.csv")),
      "row,id,prediction\n1,y,32\n2,\"'=1+1\",\n3,x,21\n4,y,32\n5,\"a,\"\"b\",\n6,z,\n7,-7,\n");
}

}  // namespace
}  // namespace mpc::analytics
