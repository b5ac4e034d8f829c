#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analytics/data_folder.h"
#include "federated/computations.h"
#include "federated/contributor/worker.h"
#include "federated/privacy/accounting.h"
#include "federated/privacy/noise.h"
#include "federated/stages/aggregate.h"
#include "support/errors.h"
#include "tercet/math.h"
#include "tercet/nn.h"

namespace mpc::testing {
namespace {

double normal_below(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

// Pearson's statistic, in standard deviations above its mean, over cells of `step` integers.
double misfit(const Integers& samples, double deviation, std::int64_t step) {
  const auto cells = static_cast<std::int64_t>(3 * deviation) / step;
  const auto cell_of = [&](std::int64_t x) {
    return std::clamp(x + cells * step, std::int64_t{0}, 2 * cells * step) / step;
  };
  std::vector<double> expected(2 * cells + 1);
  double total = 0;
  const auto reach = static_cast<std::int64_t>(12 * deviation);
  for (std::int64_t x = -reach; x <= reach; ++x) {
    const double weight = std::exp(-std::pow(static_cast<double>(x) / deviation, 2) / 2);
    expected[cell_of(x)] += weight;
    total += weight;
  }
  std::vector<double> seen(expected.size());
  for (const std::int64_t x : samples) ++seen[cell_of(x)];
  double statistic = 0;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const double mean = expected[i] / total * static_cast<double>(samples.size());
    statistic += (seen[i] - mean) * (seen[i] - mean) / mean;
  }
  const auto freedom = static_cast<double>(2 * cells);
  return (statistic - freedom) / std::sqrt(2 * freedom);
}

TEST(Noise, FitsTheDiscreteGaussianAndNotOneThatIsALittleWider) {
  const auto random = aes_stream({});
  for (const std::int64_t scale : {1, 4, 37, 5000}) {
    Integers samples(100'000);
    federated::draw_discrete_gaussians(*random, scale, samples);
    const std::int64_t step = 1 + scale / 8;
    EXPECT_LT(misfit(samples, static_cast<double>(scale), step), 4) << scale;
    EXPECT_GT(misfit(samples, 1.04 * static_cast<double>(scale), step), 8) << scale;
  }
}

TEST(Noise, TheLargestScaleDoesNotOverflow) {
  Integers samples(20'000);
  federated::draw_discrete_gaussians(*aes_stream({}), federated::largest_noise_scale, samples);
  for (std::int64_t& x : samples) x >>= 38;
  EXPECT_LT(misfit(samples, 1024, 256), 4);
}

TEST(Accounting, LiesBetweenTheExactGaussianAndTheTextbookBound) {
  for (const double rho : {1e-4, 0.02, 0.5, 10.0}) {
    for (const double delta : {1e-5, 1e-9}) {
      const double epsilon = federated::epsilon_of(rho, delta);
      EXPECT_LT(epsilon, rho + 2 * std::sqrt(rho * std::log(1 / delta)));
      // A Gaussian mechanism with this rho has exactly this delta at that epsilon.
      const double mu = std::sqrt(2 * rho);
      const double exact = normal_below(mu / 2 - epsilon / mu) -
                           std::exp(epsilon) * normal_below(-mu / 2 - epsilon / mu);
      EXPECT_LE(exact, delta);
      EXPECT_GT(exact, delta / 20);
      EXPECT_NEAR(federated::rho_of({epsilon, delta}), rho, rho * 1e-5);
      EXPECT_LE(federated::epsilon_of(federated::rho_of({epsilon, delta}), delta), epsilon);
    }
  }
  for (const Privacy& bad : {Privacy{0, 1e-6}, Privacy{1, 0}, Privacy{NAN, 1e-6}, Privacy{1, 1}})
    EXPECT_THAT([&] { federated::rho_of(bad); }, fails_with<InputError>("epsilon", "delta"));
}

TEST(Accounting, TheNoiseFollowsFromHowFarTwoContributionsCanDiffer) {
  const auto scale = [](const Shape& shape, const Bounds& bounds, bool one_hot, double norm) {
    const Type type{.shape = shape, .kind = Kind::integer, .bounds = bounds};
    return federated::Aggregate{"", type, one_hot, norm}.noise_scale(1 / 401.0);
  };
  // The distance, times sqrt(401 / 4) = 10.01, rounded up.
  EXPECT_EQ(scale({4}, {-1, 2}, false, 0), 61);
  EXPECT_EQ(scale({2, 100}, {0, 1}, true, 0), 21);
  EXPECT_EQ(scale({100}, {-5, 5}, false, 5), 101);
  EXPECT_EQ(scale({100}, {0, 5}, false, 5), 71);
}

TEST(Privacy, EachTotalGetsTheNoiseOfThreePartiesForItsPartOfTheBudget) {
  const Tensor id = contributor_input("id", {1}, {.bounds = {0, 4999}, .kind = Kind::integer});
  const Privacy privacy{0.3, 1e-6};
  const FederatedComputation noisy("noisy",
                                   Program("round")
                                       .reveal("a", federated_sum(one_hot(id, 5000)))
                                       .reveal("b", federated_sum(one_hot(4999 - id, 5000))),
                                   {.min_contributors = 1, .privacy = privacy});
  // One-hot values differ by sqrt(2), and each total has half of rho.
  const double each = std::ceil(std::sqrt(2 / (4 * federated::rho_of(privacy) / 2)));
  Session session = Session::simulate({.seed = 1});
  const Results first = noisy(session, {.contributors = {holding({0})}});
  for (const char* name : {"a", "b"}) {
    EXPECT_LT(misfit(first.at(name).integers(), std::sqrt(3.0) * each, 8), 4);
    EXPECT_GT(misfit(first.at(name).integers(), std::sqrt(2.0) * each, 8), 8);
  }
  EXPECT_NE(noisy(session, {.contributors = {holding({0})}}).at("a"), first.at("a"));
}

// What `data` adds to a round with noise, beside a contributor that holds a 1. Both rounds draw the
// same noise.
std::vector<double> added_by(const Tensor& total, const ContributorData& data) {
  const FederatedComputation noisy(
      "noisy", Program("round").reveal("total", total),
      {.min_contributors = 1, .max_contributors = 2, .privacy = Privacy{1, 1e-6}});
  const auto run = [&](const RoundOptions& options) {
    Session session = Session::simulate({.seed = 1});
    return noisy(session, options);
  };
  const Results with = run({.contributors = {holding({1}), data}});
  EXPECT_EQ(with.at("contributors"), Array(2));
  std::vector<double> added = with.at("total").values();
  std::ranges::transform(added, run({.contributors = {holding({1})}}).at("total").values(),
                         added.begin(), std::minus());
  return added;
}

TEST(Privacy, AContributorClipsWhatDoesNotFitAndTakesPart) {
  const DataFolder folder;
  const Tensor total = federated_sum(sum(small_values()));
  EXPECT_EQ(added_by(total, holding({250, -3, 7})).at(0), 107);
  EXPECT_EQ(added_by(total, {{"", File{.path = folder.write("a.csv", "v\n250\n7\n")}}}).at(0), 107);
  EXPECT_EQ(added_by(total, holding({1, 2, 3, 4, 5})).at(0), 10);
}

TEST(Privacy, AContributorWhoseValuesFailSendsANeutralContribution) {
  const DataFolder folder;
  const Tensor x = contributor_input("x", {1}, {.bounds = {0, 9}, .kind = Kind::integer});
  const Tensor logarithm = federated_sum(log(x), {.bounds = {-1, 3}});
  for (const ContributorData& data :
       {holding({0}), holding({}), ContributorData{{"", Array(NAN)}},
        ContributorData{{"", File{.path = folder.write("a.csv", "v\n<5\n")}}}})
    EXPECT_EQ(added_by(logarithm, data).at(0), 0);
  EXPECT_THAT(added_by(federated_sum(one_hot(x, 3)), holding({7})),
              ::testing::ElementsAre(0, 0, 0));
  EXPECT_EQ(added_by(federated_sum(x, {.bounds = {2, 9}}), {{"", Array(0.5)}}).at(0), 2);
  EXPECT_THAT([&] { added_by(logarithm, {{"other", Array(1)}}); },
              fails_with<InputError>("no data for the input 'x'"));
}

TEST(Privacy, OnlyAMissingFileOrColumnKeepsAContributorAway) {
  const DataFolder folder;
  for (const std::vector<std::string>& columns : {std::vector<std::string>{}, {"v"}}) {
    const Tensor x = contributor_input(
        "x", {4},
        {.bounds = {0, 9}, .kind = Kind::integer, .rows = Rows::at_most, .columns = columns});
    const federated::DataInput input = federated::data_input_of(*x.node());
    const Tensor total = federated_sum(sum(x));
    for (const char* text :
         {"v\n1\n2\ntotal\n", "v\n", "v\n1\n\n2\n", "v\n<5\n3\n", "v\n1\n\"2\n", "v\na,b\nc,d\n"}) {
      SCOPED_TRACE(text);
      const ContributorData data{{"", File{.path = folder.write("a.csv", text)}}};
      EXPECT_THROW(federated::eligible_rows(input, data, false), Error);
      EXPECT_EQ(federated::eligible_rows(input, data, true), 1);
      EXPECT_EQ(added_by(total, data).at(0), 0);
    }
    for (const std::string& path : {folder.write("b.csv", "a,b\n1,2\n"),
                                    folder.write("c.csv", "1\n2\n"), std::string("missing.csv")}) {
      SCOPED_TRACE(path);
      const ContributorData data{{"", File{.path = path}}};
      EXPECT_THROW(federated::eligible_rows(input, data, true), Error);
      EXPECT_THROW(added_by(total, data), Error);
    }
  }
}

}  // namespace
}  // namespace mpc::testing
