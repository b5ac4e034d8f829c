#include <gtest/gtest.h>

#include <cmath>

#include "federated/computations.h"
#include "federated/stages/split.h"
#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using Work = std::function<Tensor(const Tensor& x)>;

Tensor padded_rows(const Shape& shape, Rows rows = Rows::at_most) {
  return contributor_input("x", shape, {.bounds = {-100, 100}, .rows = rows});
}

FederatedComputation total_of(const Tensor& value, const StateDict& broadcast = {}) {
  return {"padded",
          Program("round").reveal("value", federated_sum(value, {.bounds = {-1e5, 1e5}})),
          {.min_contributors = 1, .max_contributors = 2, .broadcast = broadcast}};
}

std::vector<double> result_for(const FederatedComputation& computation, const Array& rows) {
  Session session = Session::cleartext();
  return computation(session, {.contributors = {{{"", rows}}}}).at("value").values();
}

Tensor present_in(const Tensor& x) { return rows_present(x) == 1; }

// So many that a histogram sorts.
std::vector<double> many_edges() {
  std::vector<double> edges;
  for (int edge = 0; edge < 300; edge += 15) edges.push_back(edge);
  return edges;
}

TEST(Padding, EveryOpThatItWouldChangeIsRefusedByName) {
  const std::vector<std::pair<Work, std::string>> cases{
      {[](const Tensor& x) { return mean(x); }, "mpc_mean"},
      {[](const Tensor& x) { return mean(x * rows_present(x)); }, "mpc_mean"},
      {[](const Tensor& x) { return min(x); }, "mpc_min"},
      {[](const Tensor& x) { return max(x * rows_present(x)); }, "mpc_max"},
      {[](const Tensor& x) { return argmin(x); }, "mpc_argmin"},
      {[](const Tensor& x) { return var(x); }, "mpc_m"},
      {[](const Tensor& x) { return median(x); }, "mpc_order_statistics"},
      {[](const Tensor& x) { return histogram(x, {-1, 1, 5}); }, "mpc_sum"},
      {[](const Tensor& x) { return histogram(x, many_edges()); }, "mpc_"},
      {[](const Tensor& x) { return median(where(present_in(x), x, 0)); }, "mpc_order_statistics"},
      {[](const Tensor& x) { return sum(x + 1); }, "mpc_sum"},
      {[](const Tensor& x) { return sum(x - sum(x)); }, "mpc_sum"},
      {[](const Tensor& x) { return sum(exp(x * rows_present(x))); }, "mpc_sum"},
      {[](const Tensor& x) { return sum(to_integer(x < 5)); }, "mpc_sum"},
      {[](const Tensor& x) { return dot(x + 1, x - 1); }, "mpc_matmul"},
      {[](const Tensor& x) { return sum(softmax(x) * x); }, "mpc_softmax"},
      {[](const Tensor& x) { return mean(reshape(x, {2, 2}), {.axes = {1}}); }, "mpc_mean"},
      {[](const Tensor& x) { return mean(concat({x, x})); }, "mpc_mean"},
      {[](const Tensor& x) { return sum(concat({x, x}) + 1); }, "mpc_sum"},
      {[](const Tensor& x) { return sum(slice(x, {.start = 1}) - slice(x, {.stop = 3})); },
       "mpc_sum"},
      {[](const Tensor& x) { return sum(abs(reshape(x, {4, 1}) - x)); }, "mpc_sum"},
      {[](const Tensor& x) { return sum(log(abs(x)) * rows_present(x)); }, "domain of mpc_log"},
      {[](const Tensor& x) { return cumsum(x); }, "mpc_federated_sum"},
      {[](const Tensor& x) { return x + 1; }, "mpc_federated_sum"}};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    for (const Rows rows : {Rows::at_most, Rows::first}) {
      EXPECT_THAT([&] { total_of(cases[i].first(padded_rows({4}, rows))); },
                  fails_with<InputError>("padding of 'x'", cases[i].second, "rows_present"))
          << i;
    }
  }
}

TEST(Padding, AnAggregateThatWouldCountItIsRefused) {
  const auto building = [](const Tensor& total) {
    return [=] {
      FederatedComputation("a", Program("round").reveal("value", total), {.min_contributors = 1});
    };
  };
  EXPECT_THAT(building(federated_mean(small_values())),
              fails_with<InputError>("padding", "divide"));
  EXPECT_THAT(building(federated_sum(small_values(), {.bounds = {1, 9}})),
              fails_with<InputError>("padding", "include 0"));
  EXPECT_THAT(building(federated_sum(one_hot(small_values(), 101))),
              fails_with<InputError>("padding", "over the rows first"));
}

FederatedComputation revealing_value(const Tensor& value) {
  return {"padded",
          Program("round").reveal("value", value),
          {.min_contributors = 1, .max_contributors = 2}};
}

Tensor with_earlier_totals(const Tensor& total) {
  return state("earlier", constant(Array({4}, {0., 0., 0., 0.})), {.bounds = {-1e3, 1e3}}) + total;
}

TEST(Padding, AnOpOfThePartiesThatItWouldChangeIsRefusedByName) {
  const std::vector<std::pair<Work, std::string>> cases{
      {[](const Tensor& total) { return mean(total); }, "mpc_mean"},
      {[](const Tensor& total) { return min(total); }, "mpc_min"},
      {[](const Tensor& total) { return median(total); }, "mpc_order_statistics"},
      {[](const Tensor& total) { return sum(total + 1); }, "mpc_sum"},
      {[](const Tensor& total) { return mean(with_earlier_totals(total)); }, "mpc_mean"}};
  const Tensor x = padded_rows({4});
  for (const auto& [work, op] : cases) {
    for (const Tensor& rows : {x, where(present_in(x), x, 0)}) {
      EXPECT_THAT(
          [&] { revealing_value(work(federated_sum(rows))); },
          fails_with<InputError>("padding of 'x'", op, "federated_sum(rows_present(x)) > 0"));
    }
  }
  EXPECT_THAT([&] { revealing_value(2 * federated_sum(x) / contributor_count()); },
              fails_with<InputError>("padding of 'x'", "divide by that sum"));
}

TEST(Padding, ThePartiesMaySumATotalOrMaskIt) {
  const Tensor x = padded_rows({4});
  const Tensor total = federated_sum(x);
  const Tensor holders = federated_sum(rows_present(x));
  const std::vector<std::pair<Tensor, double>> cases{
      {sum(total), 140},
      {sum(total) / contributor_count(), 140},
      {sum(with_earlier_totals(total)), 140},
      {sum(total / maximum(holders, 1)), 140},
      {sum(total) / maximum(sum(to_integer(holders > 0)), 1), 70},
      {min(where(holders > 0, total, 200)), 40}};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    SCOPED_TRACE(i);
    EXPECT_NO_THROW(
        EXPECT_NEAR(result_for(revealing_value(cases[i].first), std::vector{100.0, 40.0}).at(0),
                    cases[i].second, 1e-3));
  }
}

TEST(Padding, WhatIsMaskedOrUnchangedGivesTheResultOfTheRowsAlone) {
  const std::vector<std::pair<Work, double>> cases{
      {[](const Tensor& x) { return mean(x, {.where = present_in(x)}); }, 40},
      {[](const Tensor& x) { return min(x, {.where = present_in(x)}); }, 10},
      {[](const Tensor& x) { return max(-x, {.where = present_in(x)}); }, -10},
      {[](const Tensor& x) { return var(x, {.where = present_in(x)}); }, 3800.0 / 3},
      {[](const Tensor& x) { return median(x, {.where = present_in(x)}); }, 20},
      {[](const Tensor& x) { return median(x, {.where = present_in(x) & (x > 15)}); }, 55},
      {[](const Tensor& x) {
         return slice(histogram(where(present_in(x), x, 1000), many_edges()), {.stop = 1});
       },
       1},
      {[](const Tensor& x) { return min(x + 1000 * (1 - rows_present(x))); }, 10},
      {[](const Tensor& x) { return sum(where(present_in(x), x + 1, 0)); }, 123},
      {[](const Tensor& x) { return dot(rows_present(x), x + 1); }, 123},
      {[](const Tensor& x) { return sum(log(where(present_in(x), x, 1))); }, std::log(18'000)},
      {[](const Tensor& x) { return sum(1 - rows_present(x)); }, 3},
      {[](const Tensor& x) { return take(x, sum(rows_present(x)) - 1); }, 90},
      {[](const Tensor& x) { return sum(x * (x + 1)); }, 8720},
      {[](const Tensor& x) { return max(abs(x)); }, 90},
      {[](const Tensor& x) { return sum(to_integer(x > 15)); }, 2},
      {[](const Tensor& x) { return sum(concat({x, x})); }, 240},
      {[](const Tensor& x) { return sum(transpose(reshape(x, {2, 3}))); }, 120},
      {[](const Tensor& x) { return slice(x, {.stop = 1}) + 1; }, 11},
      {[](const Tensor& x) {
         const SliceOptions later{.start = 1};
         return sum((slice(x, later) - slice(x, {.stop = 5})) * slice(rows_present(x), later));
       },
       80}};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    SCOPED_TRACE(i);
    EXPECT_NO_THROW(EXPECT_NEAR(
        result_for(total_of(cases[i].first(padded_rows({6}))), std::vector{10.0, 20.0, 90.0}).at(0),
        cases[i].second, 1e-3));
  }
}

TEST(Padding, AGradientIsRefusedUntilItsLossIsMasked) {
  const layers::Linear model(1, 1, {.weight_init = 1.0, .bias_init = 1.0});
  const Tensor x = padded_rows({4, 1});
  const auto slope_of = [&](const Tensor& loss) {
    return total_of(gradients(loss, {model.weight()})[0], model.state_dict());
  };
  EXPECT_THAT([&] { slope_of(layers::mse_loss(model(x), x)); },
              fails_with<InputError>("padding of 'x'", "mpc_mean"));
  const Tensor loss = mean(square(relu(model(x)) - x), {.where = reshape(present_in(x), {4, 1})});
  // Each row's error is 1, so the slope is the mean of 2 x.
  EXPECT_NEAR(result_for(slope_of(loss), Array({2, 1}, {3, 5})).at(0), 8, 1e-3);
}

TEST(Padding, AMaskedClassifierOfImagesHasTheGradientOfItsRowsAlone) {
  const Tensor filter =
      state("filter", constant(Array({2, 1, 2, 2}, {.1, .2, .3, .4, .4, -.1, .2, 0})));
  const auto slope_of = [&](std::int64_t rows, Rows fit) {
    const Tensor images = contributor_input("images", {rows, 1, 3, 3}, {.rows = fit});
    const Tensor labels = contributor_input("labels", {rows}, {.kind = Kind::integer, .rows = fit});
    const Tensor scores = reshape(max_pool2d(relu(conv2d(images, filter) + 1), {2, 2}), {rows, 2});
    const Tensor losses =
        layers::softmax_cross_entropy(scores, labels, {.reduction = layers::Reduction::none});
    const Tensor loss = mean(losses, {.where = present_in(labels)});
    Session session = Session::cleartext();
    const ContributorData data{{"images", Array({1, 9}, {1, 2, 3, 4, 5, 6, 7, 8, 9})},
                               {"labels", Array(1)}};
    return total_of(gradients(loss, {filter})[0], {{"filter", filter}})(session,
                                                                        {.contributors = {data}})
        .at("value")
        .values();
  };
  EXPECT_THAT(slope_of(3, Rows::at_most),
              ::testing::Pointwise(::testing::DoubleNear(1e-4), slope_of(1, Rows::exactly)));
}

TEST(Padding, IsNoWordAndNoIdInAOneHot) {
  const Tensor counts = sum(to_integer(one_hot(small_values(), 101)), {.axes = {0}});
  EXPECT_THAT(result_for(total_of(slice(counts, {.stop = 3})), Integers{0, 2}),
              ::testing::ElementsAre(1, 0, 1));
}

TEST(Padding, AStoredComputationThatCountsItIsRefusedWithWhatToDo) {
  const Tensor x = padded_rows({4}, Rows::exactly);
  for (const Tensor& value : {federated_sum(mean(x)), mean(federated_sum(x))}) {
    federated::Stages stages = federated::split_round("old", Program("round").reveal("mean", value),
                                                      {.min_contributors = 1})
                                   .portable;
    stages.inputs[0].rows = Rows::at_most;
    EXPECT_THAT([&] { federated::decode_stages(federated::encode_stages(stages)); },
                fails_with<InputError>("mpc_mean", "build the computation again"));
  }
}

// Random chains of ops, against the same chain on an input that has just the contributor's rows.
TEST(Padding, NoChainOfOpsThatIsAcceptedDiffersFromItsUnpaddedRun) {
  const std::vector<Work> steps{
      [](const Tensor& x) { return x + 1; },
      [](const Tensor& x) { return -x; },
      [](const Tensor& x) { return abs(x); },
      [](const Tensor& x) { return transpose(x); },
      [](const Tensor& x) { return reshape(x, {-1, 1}); },
      [](const Tensor& x) { return concat({x, x * 2}, {.axis = 1}); },
      [](const Tensor& x) { return matmul(transpose(x), x) / 100; },
      [](const Tensor& x) { return cumsum(x); },
      [](const Tensor& x) { return x - sum(x); },
      [](const Tensor& x) { return to_real(to_integer(x > 2)); },
      [](const Tensor& x) { return sum(x, {.axes = {0}, .keepdims = true}); },
      [](const Tensor& x) { return mean(x, {.axes = {1}, .keepdims = true}); },
      [](const Tensor& x) { return max(x, {.axes = {0}, .keepdims = true}); },
      [](const Tensor& x) { return min(x, {.axes = {1}, .keepdims = true}); }};
  const Array rows({3, 2}, {1, -2, 3, -4, 5, -7});
  const auto random = aes_stream({});
  int accepted = 0;
  for (int trial = 0; trial < 150; ++trial) {
    Tensor padded = padded_rows({5, 2});
    Tensor exact = padded_rows({3, 2}, Rows::exactly);
    for (const u64 choice : random->words<u64>(3)) {
      padded = steps[choice % steps.size()](padded);
      exact = steps[choice % steps.size()](exact);
    }
    std::optional<FederatedComputation> computation;
    try {
      computation = total_of(sum(padded));
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("padding"));
      continue;
    }
    ++accepted;
    EXPECT_EQ(result_for(*computation, rows), result_for(total_of(sum(exact)), rows)) << trial;
  }
  EXPECT_GT(accepted, 30);
}

}  // namespace
}  // namespace mpc::testing
