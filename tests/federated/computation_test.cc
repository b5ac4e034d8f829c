#include <gtest/gtest.h>

#include <unordered_set>

#include "analytics/data_folder.h"
#include "federated/computations.h"
#include "support/errors.h"
#include "tercet/autograd.h"
#include "tercet/layers.h"
#include "tercet/math.h"

namespace mpc::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

const RoundOptions two_contributors{.contributors = {holding({0, 3, 5, 1}), holding({2, 4})}};

auto building(const Program& round, const FederatedOptions& options = {.min_contributors = 1}) {
  return [=] { FederatedComputation("test", round, options); };
}

Program revealing(const Tensor& value) { return Program("round").reveal("value", value); }

TEST(FederatedComputation, TwoRoundsOfTheSameContributorsGiveThirty) {
  const FederatedComputation total("sums/total", running_total(), {.min_contributors = 2});
  for (const auto make :
       {+[] { return Session::simulate(); }, +[] { return Session::cleartext(); }}) {
    Session session = make();
    EXPECT_EQ(total(session, two_contributors).at("total"), Array(15));
    const Results second = total(session, two_contributors);
    EXPECT_EQ(second.at("total"), Array(30));
    EXPECT_EQ(second.at("contributors"), Array(2));
  }
}

TEST(FederatedComputation, ANameMustMatchTheRuleInFull) {
  for (const char* name : {"a", "_", "9", "a/b_2/C"})
    EXPECT_EQ(FederatedComputation(name, running_total(), {.min_contributors = 1}).name(), name);
  for (const char* name : {"^invalid^", "", "/", "a/", "/a", "a//b", "a b", "a-b", "a\n", "é"}) {
    EXPECT_THAT([&] { FederatedComputation(name, running_total(), {.min_contributors = 1}); },
                fails_with<InputError>(R"(\w+(/\w+)*)"))
        << name;
  }
}

TEST(FederatedComputation, HashesByComputationAndNameTogether) {
  const FederatedOptions options{.min_contributors = 2};
  const FederatedComputation first("a", running_total(), options);
  const FederatedComputation again("a", running_total(), options);
  EXPECT_EQ(first, again);
  EXPECT_EQ(first.hash(), again.hash());
  const std::vector<FederatedComputation> all{
      first,
      again,
      {"b", running_total(), options},
      {"a", revealing(federated_sum(small_values())), options},
      {"a", running_total(), {.min_contributors = 3}}};
  EXPECT_EQ(std::unordered_set(all.begin(), all.end()).size(), 4);
  for (std::size_t i = 2; i < all.size(); ++i) EXPECT_NE(all[i].hash(), first.hash());
}

TEST(FederatedComputation, ExposesItsProgramAndItsSignature) {
  const Program round = running_total();
  const FederatedComputation total("a", round, {.min_contributors = 1, .max_contributors = 50});
  EXPECT_EQ(total.computation().outputs().at(0).value.node(), round.outputs().at(0).value.node());
  const FederatedSignature& signature = total.type_signature();
  const Type running{.kind = Kind::integer, .bounds = {0, 1e12}};
  EXPECT_EQ(signature.state, (std::map<std::string, Type>{{"total", running}}));
  EXPECT_EQ(signature.data.at("values"),
            (Type{.shape = {4}, .kind = Kind::integer, .bounds = {0, 100}}));
  EXPECT_EQ(signature.outputs.at("total"), running);
  EXPECT_EQ(signature.outputs.at("contributors").bounds, Bounds(1, 50));
  EXPECT_THAT(to_string(signature),
              ::testing::HasSubstr("{values: secret integer[4] in [0, 100]} at each contributor"));
}

TEST(FederatedComputation, AGraphThatDoesNotSplitIsRefusedWithItsOp) {
  const Tensor x = small_values();
  const Tensor total = federated_sum(x, {.name = "first"});
  const Tensor secret = state("secret", constant(1), {.bounds = {0, 1}});
  EXPECT_THAT(building(revealing(x)), fails_with<InputError>("output 'value'", "'values'"));
  EXPECT_THAT(building(revealing(add(total, x, {.name = "mixed"}))),
              fails_with<InputError>("mpc_elementwise_add 'mixed'", "federated_sum"));
  EXPECT_THAT(
      building(revealing(federated_sum(mul(x, total, {.name = "again"}), {.bounds = {0, 9}}))),
      fails_with<InputError>("'again'", "'first'", "next round"));
  EXPECT_THAT(building(revealing(federated_sum(mul(x, secret, {.name = "leak"})))),
              fails_with<InputError>("'leak'", "'secret'", ".broadcast"));
  EXPECT_THAT(building(revealing(total + input("own", {4}, {.owner = 1}))),
              fails_with<InputError>("mpc_input 'own'"));
  const Tensor coin = uniform({4}, {0, 1});
  EXPECT_THAT(building(revealing(federated_sum(x * coin) + coin)),
              fails_with<InputError>("mpc_uniform", "another stage"));
  EXPECT_THAT(building(revealing(secret)), fails_with<InputError>("not federated"));
  EXPECT_THAT(building(revealing(total), {}), fails_with<InputError>(".min_contributors"));
  EXPECT_THAT(building(Program("round").reveal("contributors", total)),
              fails_with<InputError>("kept for the count"));

  const Tensor weight = state("weight", constant(1.0));
  EXPECT_THAT([&] { gradients(federated_sum(sum(x * weight), {.bounds = {0, 1}}), {weight}); },
              fails_with<InputError>("mpc_federated_sum"));
  EXPECT_THAT([&] { Session::simulate().reveal(total); },
              fails_with<InputError>("FederatedComputation"));
}

TEST(FederatedComputation, WhatThePartiesComputeMustBeProvenInRange) {
  const Tensor total = federated_sum(sum(small_values()));
  const Tensor unbounded = state("total", constant(0));
  EXPECT_THAT(building(Program("round").update(unbounded, add(unbounded, total, {.name = "grow"}))),
              fails_with<InputError>("'grow'", ".bounds"));
  EXPECT_THAT(building(revealing(log(total, {.name = "of zero"}))),
              fails_with<InputError>("'of zero'"));
  EXPECT_THAT([] { federated_sum(contributor_input("x", {2})); },
              fails_with<InputError>(".bounds or .clip_norm"));
  EXPECT_THAT(building(revealing(federated_sum(contributor_input("x", {2}, {.bounds = {0, 1e9}})))),
              fails_with<LimitError>(".max_contributors"));
  EXPECT_THAT([] { state("x", constant(2), {.bounds = {0, 1}}); },
              fails_with<InputError>("within [0, 1]"));
}

TEST(FederatedComputation, TooFewContributorsReleaseNothingAndLeaveTheState) {
  const FederatedComputation total("a", running_total(), {.min_contributors = 2});
  Session session = Session::simulate();
  EXPECT_THAT([&] { total(session, {.contributors = {holding({7})}}); },
              fails_with<PolicyError>("1 valid", "needs 2"));
  EXPECT_EQ(total(session, two_contributors).at("total"), Array(15));
}

TEST(FederatedComputation, ARoundOfContributorsRevealsToNoParty) {
  const FederatedComputation total(
      "a", Program("round").reveal("total", federated_sum(small_values()), {.to = {1}}),
      {.min_contributors = 1});
  Session session = Session::simulate();
  EXPECT_THAT([&] { total(session, two_contributors); }, fails_with<InputError>("'total'", ".to"));
  EXPECT_THAT([&] { total.job(); }, fails_with<InputError>("'total'", ".to"));
}

TEST(FederatedComputation, DataThatDoesNotFitNamesItsContributor) {
  const FederatedComputation total("a", running_total(), {.min_contributors = 1});
  Session session = Session::simulate();
  const auto second_has = [&](const ContributorData& data) {
    return [&, data] { total(session, {.contributors = {holding({1}), data}}); };
  };
  EXPECT_THAT(second_has(holding({101})),
              fails_with<InputError>("contributor 1", "'values'", "[0, 100]"));
  EXPECT_THAT(second_has(holding({1, 2, 3, 4, 5})),
              fails_with<ShapeError>("contributor 1", "at most 4"));
  EXPECT_THAT(second_has({{"other", Array(1)}}),
              fails_with<InputError>("no data for the input 'values'"));
  EXPECT_THAT(second_has({{"", Array(0.5)}}), fails_with<InputError>("contributor 1"));
}

TEST(FederatedComputation, MeansCountOnlyTheRowsThatAreThere) {
  const Tensor x = contributor_input("x", {3, 2}, {.bounds = {1, 1e5}, .rows = Rows::first});
  const Tensor rows = federated_sum(sum(rows_present(x)));
  const FederatedComputation means(
      "means",
      Program("round")
          .reveal("of rows", federated_sum(sum(x, {.axes = {0}})) / maximum(rows, 1))
          .reveal("rows each", federated_mean(sum(rows_present(x)))),
      {.min_contributors = 1, .max_contributors = 100});
  Session session = Session::simulate();
  const Results results =
      means(session, {.contributors = {{{"x", Array({1, 2}, {1.5, 10})}},
                                       {{"x", Array({4, 2}, {2, 20, 3, 30, 4, 40, 99, 99})}}}});
  EXPECT_THAT(results.at("of rows").values(), Pointwise(DoubleNear(1e-4), {2.625, 25.0}));
  EXPECT_NEAR(results.at("rows each").item(), 2, 1e-4);
}

TEST(FederatedComputation, TotalsAreExactAcrossBatchesSignsAndFractionBits) {
  const Tensor x = contributor_input("x", {300}, {.bounds = {-1e4, 1e4}});
  const FederatedComputation totals(
      "totals",
      Program("round")
          .reveal("coarse", federated_sum(x))
          .reveal("fine", federated_sum(to_real(x, {.fraction_bits = 30})))
          .reveal("whole", federated_sum(to_integer(x) * 1'000'000'000)),
      {.min_contributors = 1, .max_contributors = 200});
  RoundOptions options;
  std::vector<double> expected(300);
  Integers whole(300);
  for (int c = 0; c < 150; ++c) {
    std::vector<double> values;
    for (int i = 0; i < 300; ++i) {
      expected[i] += values.emplace_back((i - 150) * 60 + (c % 7 - 3) / 1024.0);
      whole[i] += static_cast<std::int64_t>(values[i]) * 1'000'000'000;
    }
    options.contributors.push_back({{"x", Array(values)}});
  }
  Session session = Session::simulate();
  const Results results = totals(session, options);
  EXPECT_EQ(results.at("coarse"), Array(expected));
  EXPECT_EQ(results.at("fine"), Array(expected));
  EXPECT_EQ(results.at("whole"), Array(whole));
}

TEST(FederatedComputation, ContributorsTrainABroadcastModel) {
  const layers::Linear model(1, 1, {.bias = false, .weight_init = 0.0});
  const Tensor loss =
      layers::mse_loss(model(contributor_input("x", {1, 1})), contributor_input("y", {1, 1}));
  const Tensor step = federated_mean(gradients(loss, {model.weight()})[0], {.clip_norm = 20});
  const FederatedComputation fit(
      "fit", Program("round").update(model.weight(), clip(model.weight(), -100, 100) - 0.1 * step),
      {.min_contributors = 2, .broadcast = model.state_dict()});
  const RoundOptions points{.contributors = {{{"x", Array(1.0)}, {"y", Array(3.0)}},
                                             {{"x", Array(2.0)}, {"y", Array(6.0)}}}};
  Session session = Session::simulate();
  fit(session, points);  // The gradients are -6, and -24 clipped to -20.
  EXPECT_NEAR(session.reveal(model.weight()).item(), 1.3, 1e-4);
  fit(session, points);  // 2 (1.3 - 3) and 4 (2.6 - 6).
  EXPECT_NEAR(session.reveal(model.weight()).item(), 2.15, 1e-4);
  EXPECT_THAT(fit.type_signature().state, ElementsAre(::testing::Key("weight")));
}

TEST(FederatedComputation, WordsGoThroughTheDictionary) {
  const Dictionary words({"a", "b", "c"}, {.unk = 0});
  const Tensor ids = contributor_input("words", {3}, {.rows = Rows::at_most, .dictionary = words});
  const Tensor counts = matmul(rows_present(ids), to_integer(one_hot(ids, words.size())));
  const FederatedComputation histogram("words", revealing(federated_sum(counts)),
                                       {.min_contributors = 1});
  Session session = Session::simulate();
  using Texts = std::vector<std::string>;
  EXPECT_EQ(histogram(session, {.contributors = {{{"words", Texts{"c", "zebra", "c"}}},
                                                 {{"words", Texts{"a"}}}}})
                .at("value"),
            Array(Integers{1, 1, 0, 2}));
}

TEST(FederatedComputation, ABlockedWordCountsAsUnknownFromTextFilesAndIds) {
  const Dictionary words({"a", "secret", "c"}, {.unk = 0, .blocklist = {2}});
  const Tensor ids = contributor_input("words", {2}, {.dictionary = words});
  const FederatedComputation histogram(
      "words", revealing(federated_sum(sum(to_integer(one_hot(ids, 4)), {.axes = {0}}))),
      {.min_contributors = 1});
  const DataFolder folder;
  const ContributorData file{{"", File{.path = folder.write("words.csv", "word\nsecret\nc\n")}}};
  Session session = Session::simulate();
  EXPECT_EQ(histogram(session, {.contributors = {{{"", std::vector<std::string>{"secret", "a"}}},
                                                 file,
                                                 holding({2, 2})}})
                .at("value"),
            Array(Integers{4, 1, 0, 1}));
  EXPECT_EQ(histogram(session, {.streams = {{0, file}}}).at("value"), Array(Integers{1, 0, 0, 1}));
}

// Runs the programs of either form by hand, on contributors who hold 9 and 6 and get a factor of 2.
class Forms : public ::testing::Test {
 protected:
  static Tensor fed_input(const Program& program, const std::string& name) {
    for (const Explanation::Input& each : program.explain().inputs) {
      if (each.name != name) continue;
      if (!each.owner)
        return public_input(name, each.type.shape, {each.type.bounds, each.type.kind});
      return input(name, each.type.shape,
                   {.owner = each.owner, .bounds = each.type.bounds, .kind = each.type.kind});
    }
    throw std::runtime_error("no input " + name);
  }

  static std::int64_t work(const Program& program, const Array& broadcast, std::int64_t value) {
    Session device = Session::cleartext();
    device.feed(fed_input(program, "broadcast/factor"), broadcast);
    device.feed(fed_input(program, "x"), Integers{value});
    return device.run(program).at("aggregate/0").integers()[0];
  }

  void feed_parts(const Program& program, const std::string& prefix,
                  const std::array<Integers, 3>& parts) {
    for (int party = 0; party < 3; ++party)
      session_.feed(fed_input(program, prefix + std::to_string(party)), parts.at(party));
  }

  void feed_uploads(const Program& program, const Program& working, const Array& broadcast) {
    feed_parts(
        program, "uploads/",
        {{{work(working, broadcast, 9) - 5, 77}, {2, -77}, {3, work(working, broadcast, 6)}}});
  }

  Array finish(const Program& program) {
    session_.feed(fed_input(program, "contributors"), 2);
    return session_.run(program).at("value");
  }

  Tensor factor_ = state("factor", constant(2), {.bounds = {0, 2}});
  FederatedComputation computation_{
      "scaled",
      revealing(federated_sum(factor_* contributor_input(
                    "x", {1}, {.bounds = {0, 10}, .kind = Kind::integer})) +
                contributor_count()),
      {.min_contributors = 2, .max_contributors = 2, .broadcast = {{"factor", factor_}}}};
  Session session_ = Session::simulate();
};

TEST_F(Forms, MapReduceRunsStageByStage) {
  const MapReduceForm& form = computation_.map_reduce_form();
  EXPECT_EQ(&form, &computation_.map_reduce_form());
  session_.run(form.zero);
  feed_uploads(form.accumulate, form.work, session_.run(form.prepare).at("broadcast/factor"));
  EXPECT_EQ(session_.run(form.accumulate).at("valid"), Array(Integers{1, 1}));
  feed_parts(form.merge, "partial/", {{{4}, {0}, {3}}});
  session_.run(form.merge);
  session_.run(form.report);
  EXPECT_EQ(finish(form.update), Array(Integers{18 + 12 + 7 + 2}));
}

TEST_F(Forms, DistributeAggregateRunsStageByStage) {
  const DistributeAggregateForm& form = computation_.distribute_aggregate_form();
  session_.run(form.server_prepare);
  const Array broadcast = session_.run(form.server_to_client_broadcast).at("broadcast/factor");
  feed_uploads(form.client_to_server_aggregation, form.client_work, broadcast);
  feed_parts(form.client_to_server_aggregation, "partial/", {{{4}, {0}, {3}}});
  session_.run(form.client_to_server_aggregation);
  EXPECT_EQ(finish(form.server_result), Array(Integers{18 + 12 + 7 + 2}));
}

TEST_F(Forms, ThePartiesOpenOnlyTheBroadcastTheValidityAndTheOutputs) {
  const MapReduceForm& form = computation_.map_reduce_form();
  std::vector<std::string> opened;
  for (const Program& program :
       {form.prepare, form.zero, form.accumulate, form.merge, form.report, form.update}) {
    for (const Explanation::Opening& opening : program.explain().openings)
      opened.push_back(opening.name);
  }
  EXPECT_THAT(opened, ElementsAre("broadcast/factor", "valid", "value", "contributors"));
}

}  // namespace
}  // namespace mpc::testing
