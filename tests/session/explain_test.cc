// Holds what `explain` predicts, and what a profile measures, against what runs really cost.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "bench/workloads.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "mpc/planner/planner.h"
#include "mpc/planner/schedule.h"
#include "mpc/protocols/semi_honest/semi_honest_suite.h"
#include "mpc/session/simulation.h"
#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::_;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Mode = Explanation::Mode;
using What = Explanation::Opening::What;

Array filled_with(const Shape& shape, double value) {
  return {shape, std::vector<double>(shape.size(), value)};
}

Tensor fed(Session& session, const std::string& name, const Shape& shape, double value,
           InputOptions options) {
  if (options.fraction_bits == precise) options.fraction_bits = 16;
  const Tensor tensor = input(name, shape, options);
  session.feed(tensor, filled_with(shape, value));
  return tensor;
}

void expect_cost(const Cost& cost, const Explanation::Forecast& run,
                 const Explanation::Forecast& extra = {}) {
  EXPECT_EQ(cost.bytes, run.bytes + extra.bytes);
  EXPECT_EQ(cost.rounds, run.rounds + extra.rounds);
}

// A sort's traffic is random, so its forecast is an upper bound.
void expect_cost_within(const Cost& cost, const Explanation::Forecast& run,
                        const Explanation::Forecast& extra = {}) {
  EXPECT_LE(cost.bytes, run.bytes + extra.bytes);
  EXPECT_LE(cost.rounds, run.rounds + extra.rounds);
}

Cost sum_of_parts(const Profile& profile) {
  Cost total = profile.checks;
  total += profile.sharing;
  total += profile.overhead;
  for (const Profile::Op& op : profile.ops) total += op.cost;
  return total;
}

void expect_profile(const Results& results, const Explanation& explanation) {
  const Profile profile = results.profile();
  EXPECT_EQ(sum_of_parts(profile).bytes, results.cost().bytes);
  EXPECT_NEAR(sum_of_parts(profile).seconds, results.cost().seconds, 1e-9);
  ASSERT_EQ(profile.ops.size(), explanation.ops.size());
  for (std::size_t i = 0; i < profile.ops.size(); ++i) {
    const Explanation::Op& op = explanation.ops[i];
    EXPECT_THAT(profile.ops[i], FieldsAre(op.name, op.type, FieldsAre(_, op.bytes, op.rounds, 0)));
  }
}

// Every operand is 1, or as near to it as the domain allows.
Tensor example_result(Session& session, const OpDef& op, const OpExample& example, bool declared) {
  const double value = std::clamp(1.0, op.sample_domain.low(), op.sample_domain.high());
  const Bounds bounds = declared ? clamped(within(1e5), op.sample_domain) : Bounds();
  std::vector<Tensor> operands;
  for (const Shape& shape : example.shapes) {
    const std::size_t i = operands.size();
    const Kind kind = i < example.kinds.size() ? example.kinds[i] : Kind::real;
    operands.push_back(fed(session, "x" + std::to_string(i), shape, value,
                           {.owner = static_cast<int>(i % 3), .bounds = bounds, .kind = kind}));
  }
  return apply(op, operands, example.attributes);
}

TEST(Explain, PredictsEveryExampleOfEveryOp) {
  for (const auto& [name, op] : builtin_ops().ops()) {
    if (op->examples == nullptr || op->arity.least == 0) continue;
    for (const auto& [a, b, c] : {std::array{0, 2, 1}, {1, 1, 1}, {131, 67, 2}}) {
      for (const OpExample& example : op->examples(a, b, c)) {
        for (const bool declared : {false, true}) {
          Session session = Session::simulate({.seed = 1});
          Program program("example");
          program.reveal("y", example_result(session, *op, example, declared),
                         {.to = declared ? std::vector<Party>{0, 2} : std::vector<Party>{}});
          const Explanation explanation = program.explain();
          SCOPED_TRACE(to_string(explanation));
          const Results results = session.run(program, {.profile = true});
          const bool repeated = results.cost().reruns > 0;
          const auto& forecast = repeated ? explanation.tripped.value() : explanation.fast;
          if (explanation.sorts) {
            EXPECT_THAT(name, ::testing::AnyOf("mpc_argsort", "mpc_sort_by", "mpc_join_matches",
                                               "mpc_join_rows", "mpc_order_statistics",
                                               "mpc_order_positions"));
            expect_cost_within(results.cost(), forecast, explanation.sharing);
            continue;
          }
          expect_cost(results.cost(), forecast, explanation.sharing);
          if (!repeated) expect_profile(results, explanation);
        }
      }
    }
  }
}

TEST(Explain, PredictsEachBenchWorkload) {
  for (const bench::Workload& workload : bench::workloads()) {
    if (workload.prepare == nullptr) continue;  // It is many programs, on daemons.
    SCOPED_TRACE(workload.name);
    Session session = Session::simulate({.seed = 1});
    const std::int64_t size = workload.default_size > 30'000 ? 30'000 : 100;
    Program program("bench");
    program.reveal("result", workload.prepare(session, size).result);
    const Explanation explanation = program.explain();
    const Cost cost = session.run(program).cost();
    if (workload.name == "sort" || workload.name == "join") {
      expect_cost_within(cost, explanation.fast);
    } else {
      expect_cost(cost, explanation.fast);
    }
  }
}

TEST(Explain, PredictsATrainingStepBeforeItsStatesExist) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = fed(session, "x", {300, 10}, 0.5, {.owner = 0, .bounds = {-5, 5}});
  const Tensor y = fed(session, "y", {300, 1}, 2, {.owner = 1});
  const Tensor weight = public_input("weight", {}, {.bounds = {0, 1}});
  session.feed(weight, 0.5);
  const layers::Linear hidden(10, 4);
  const layers::Linear last(4, 1);
  const Tensor loss = weight * mean(layers::square_error_cost(last(relu(hidden(x))), y));
  Program step("step");
  for (const layers::Linear* layer : {&hidden, &last}) {
    step.update(layers::Sgd(layer->parameters(), {.rate = 0.01, .momentum = 0.5}).minimize(loss));
  }
  step.reveal("loss", loss, {.to = {1}});

  const Explanation explanation = step.explain();
  EXPECT_THAT(explanation.inputs,
              ::testing::UnorderedElementsAre(FieldsAre("x", x.type(), Party(0), 300 * 10 * 8),
                                              FieldsAre("y", y.type(), Party(1), 300 * 8),
                                              FieldsAre("weight", weight.type(), std::nullopt, 0)));
  expect_cost(session.run(step).cost(), explanation.fast, explanation.sharing);
  expect_cost(session.run(step).cost(), explanation.fast);
  const Results profiled = session.run(step, {.profile = true});
  expect_cost(profiled.cost(), explanation.fast);
  expect_profile(profiled, explanation);
}

TEST(Explain, PredictsTheRunThatTripsTheGuardAndThoseAfterIt) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = fed(session, "x", {1000}, 1e6, {.owner = 0});
  const Program program = Program("p").reveal("y", x * x, {.to = {1}});
  const Explanation explanation = program.explain();
  const Results tripped = session.run(program, {.profile = true});
  EXPECT_EQ(tripped.cost().reruns, 1);
  expect_cost(tripped.cost(), explanation.tripped.value(), explanation.sharing);
  EXPECT_EQ(sum_of_parts(tripped.profile()).bytes, tripped.cost().bytes);
  expect_cost(session.run(program).cost(), explanation.exact.value());
}

Program squaring(const Bounds& bounds, std::int64_t size = 4) {
  const Tensor x = input("x", {size}, {.owner = 0, .bounds = bounds, .fraction_bits = 16});
  return Program("p").reveal("y", x * x, {.to = {1, 2}}).reveal("x", x);
}

TEST(Explain, ListsEachModeAndWhatItOpens) {
  const auto y = FieldsAre(What::output, "y", ElementsAre(1, 2));
  const auto x = FieldsAre(What::output, "x", IsEmpty());
  const auto flag = FieldsAre(What::guard_flag, _, ElementsAre(0, 1, 2));
  const auto index = FieldsAre(What::failed_check, _, ElementsAre(0, 1, 2));
  const auto product = [](Mode mode, bool checked) {
    return Contains(FieldsAre("mpc_elementwise_mul", _, mode, checked, _, _));
  };
  EXPECT_THAT(squaring({-8, 8}).explain().ops, product(Mode::proven, false));
  EXPECT_THAT(squaring({-8, 8}).explain().openings, ElementsAre(y, x));
  EXPECT_FALSE(squaring({-8, 8}).explain().exact);
  EXPECT_THAT(squaring({-1e6, 1e6}).explain().ops, product(Mode::wide, false));
  EXPECT_THAT(squaring({-1e6, 1e6}).explain().openings, ElementsAre(y, x));
  EXPECT_THAT(squaring({-1e9, 1e9}).explain().ops, product(Mode::wide, true));
  EXPECT_THAT(squaring({-1e9, 1e9}).explain().openings, ElementsAre(y, x, index));
  EXPECT_THAT(squaring({}).explain().ops, product(Mode::guarded, false));
  EXPECT_THAT(squaring({}).explain().openings, ElementsAre(y, x, flag, index));
  EXPECT_THAT(to_string(squaring({}).explain()),
              AllOf(HasSubstr("from party 0"), HasSubstr("to parties 1 and 2"),
                    HasSubstr("to the caller alone"), HasSubstr("range guard tripped")));
}

TEST(Explain, ListsWhatInitialisingAStateOpens) {
  const Tensor x = input("x", {4}, {.owner = 0, .fraction_bits = 16});
  EXPECT_THAT(Program("p").reveal("s", state("s", x * x)).explain().openings,
              Contains(FieldsAre(What::guard_flag, _, _)));
}

TEST(Explain, ScalesToAnySizeWithoutData) {
  const auto bytes = [](std::int64_t chunks) {
    return squaring({-8, 8}, chunks * 8192).explain().fast.bytes;
  };
  EXPECT_EQ(bytes(125'001) - bytes(1), 125'000 * (bytes(2) - bytes(1)));
  EXPECT_GT(squaring({}, 1'000'000'000).explain().fast.peak_memory, 16'000'000'000);
}

TEST(Explain, PrintsALongProgramOnOneScreen) {
  Tensor x = input("x", {6}, {.owner = 0, .bounds = {-1, 1}, .kind = Kind::integer});
  for (int i = 0; i < 300; ++i) x = x * reshape(reshape(x, {2, 3}), {6});
  const std::string text = to_string(Program("p").reveal("x", x).explain());
  EXPECT_LT(std::ranges::count(text, '\n'), 24);
  EXPECT_THAT(text, AllOf(HasSubstr("mpc_elementwise_mul (x300)"), Not(HasSubstr("mpc_reshape"))));
}

TEST(Explain, EstimatesThePeakMemoryOfTensorsWithinAFifth) {
  using Formula = Tensor (*)(const Tensor&, const Tensor&);
  const std::vector<std::pair<Bounds, Formula>> cases{
      {{-8, 8}, [](const Tensor& x, const Tensor& y) { return x * y; }},
      {{}, [](const Tensor& x, const Tensor& y) { return x * y + x; }},
      {{-1e6, 1e6}, [](const Tensor& x, const Tensor& y) { return x * y; }},
      {{-8, 8}, [](const Tensor& x, const Tensor& y) { return relu(x) * relu(y); }},
      {{-8, 8}, [](const Tensor& x, const Tensor& y) { return mean(square(x - y)); }}};
  for (const auto& [bounds, formula] : cases) {
    std::array<EngineOptions, 3> engines = simulated_engines({.seed = 1});
    std::vector<std::shared_ptr<BufferPool>> pools;
    for (EngineOptions& engine : engines) {
      engine.pool = pools.emplace_back(std::make_shared<BufferPool>(BufferPool::every_block));
    }
    Session session = simulate_with(std::move(engines));
    const Tensor x = fed(session, "x", {500'000}, 0.5, {.owner = 0, .bounds = bounds});
    const Tensor y = fed(session, "y", {500'000}, 0.5, {.owner = 1, .bounds = bounds});
    const Program program = Program("p").reveal("z", formula(x, y));
    const auto peak_of_a_run = [&] {
      session.run(program);
      double most = 0;
      for (const auto& pool : pools) {
        most = std::max(most, static_cast<double>(pool->take_high_water()));
      }
      return most;
    };
    const Explanation explanation = program.explain();
    EXPECT_LE(peak_of_a_run(), explanation.fast.peak_memory + explanation.sharing.peak_memory);
    const double most = peak_of_a_run();
    // A simulation has no links.
    const Plan plan = make_plan(Graph(program), semi_honest_suite(), Strategy::fast);
    const std::int64_t links = link_memory(schedule_of(plan, {}, default_in_flight));
    EXPECT_NEAR(static_cast<double>(explanation.fast.peak_memory - links), most, 0.2 * most)
        << explanation;
  }
}

// An owner waits for nobody, so beside its encoded values it may hold all that it sends.
TEST(Explain, CountsAllOfAFreshInputAsInFlight) {
  constexpr std::int64_t size = 10'000'000;
  const Tensor x = input("x", {size}, {.owner = 0, .bounds = {-8, 8}, .fraction_bits = 16});
  const auto sharing = Program("p").reveal("total", sum(x)).explain().sharing;
  EXPECT_GE(sharing.peak_memory, 8 * size + sharing.bytes);
}

TEST(Profile, AddsUpToTheRoundsOfAChain) {
  Session session = Session::simulate();
  const Tensor x = fed(session, "x", {3}, 2, {.owner = 0, .bounds = {0, 2}, .kind = Kind::integer});
  const Program program = Program("p").reveal("y", mul(x * x, x, {.name = "cube"}), {.to = {0}});
  const Results results = session.run(program, {.profile = true});
  const Profile profile = results.profile();
  EXPECT_EQ(sum_of_parts(profile).rounds, results.cost().rounds);
  EXPECT_THAT(profile.sharing, FieldsAre(_, 3 * 8, 1, 0));
  // Resharing sends three words for each element, and opening to one party sends one.
  EXPECT_THAT(profile.ops[1].cost, FieldsAre(::testing::Gt(0), 3 * 3 * 8, 1, 0));
  EXPECT_THAT(profile.ops[2].cost, FieldsAre(::testing::Gt(0), 3 * 4 * 8, 2, 0));
  EXPECT_THAT(to_string(profile),
              AllOf(HasSubstr("mpc_elementwise_mul 'cube'"), HasSubstr("total")));
  EXPECT_THAT([&] { session.run(program).profile(); }, fails_with<InputError>(".profile = true"));
}

TEST(Profile, IsEachPartysOwnChoice) {
  simulate_parties([](Session& session) {
    const Tensor x = session.share(session.owns(0) ? Array(1.5) : Array({0}, {}),
                                   {.owner = 0, .fraction_bits = 16});
    const Program program = Program("p").reveal("y", x * x, {.to = {1}});
    const Results results = session.run(program, {.profile = session.owns(2)});
    if (session.owns(2)) expect_profile(results, program.explain());
  });
}

}  // namespace
}  // namespace mpc::testing
