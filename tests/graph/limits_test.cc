// What a daemon does with programs that are made by hand, or are too much for it.

#include "mpc/graph/serialize.h"
#include "mpc/ops/builtin.h"
#include "mpc/planner/planner.h"
#include "mpc/protocols/semi_honest/semi_honest_suite.h"
#include "mpc/session/inspect/explain_graph.h"
#include "support/errors.h"
#include "tercet/tercet.h"
#include "tercet/v1/graph.pb.h"

namespace mpc::testing {
namespace {

using Message = tercet::v1::ProgramGraph;

Tensor secret(const Shape& shape = {2}, const Bounds& bounds = {}) {
  return input("x", shape, {.owner = 0, .bounds = bounds, .fraction_bits = 16});
}

Message revealing(const Tensor& value) {
  Message message;
  EXPECT_TRUE(message.ParseFromString(serialize(Graph(Program("p").reveal("y", value)))));
  return message;
}

auto parsing(const Message& message, const GraphLimits& limits = daemon_graph_limits) {
  return [bytes = message.SerializeAsString(), limits] {
    return parse_graph(bytes, builtin_ops(), limits);
  };
}

auto explaining(const Tensor& value, const GraphLimits& limits = daemon_graph_limits) {
  return [parse = parsing(revealing(value), limits)] { return explain(*parse()); };
}

tercet::v1::TensorType& type_of_first(Message& message) {
  return *message.mutable_nodes(0)->mutable_attributes()->rbegin()->mutable_type();
}

TEST(GraphLimits, AdmitAProgramAtEachLimitAndRefuseOnePastIt) {
  const Message message = revealing(secret({2, 3}) + secret({2, 3}));
  const std::size_t bytes = message.ByteSizeLong();
  EXPECT_NO_THROW(
      parsing(message, {.bytes = bytes, .nodes = 3, .elements = 6, .axes = 2, .results = 1})());
  EXPECT_THAT(parsing(message, {.bytes = bytes - 1}), fails_with<LimitError>("bytes"));
  EXPECT_THAT(parsing(message, {.nodes = 2}), fails_with<LimitError>("2 nodes"));
  EXPECT_THAT(parsing(message, {.elements = 5}),
              fails_with<LimitError>("'x'", "[2, 3]", "5 elements"));
  EXPECT_THAT(parsing(message, {.axes = 1}), fails_with<LimitError>("2 axes"));
  EXPECT_THAT(parsing(message, {.results = 0}), fails_with<LimitError>("outputs"));
}

TEST(GraphLimits, HoldForShapesThatAreOnlyInferred) {
  const Tensor column = secret({1 << 17, 1});
  EXPECT_THAT(parsing(revealing(sum(column * transpose(column)))),
              fails_with<LimitError>("mpc_elementwise_mul"));

  Tensor ids = input("ids", {1, 1}, {.owner = 0, .kind = Kind::integer});
  for (int i = 0; i < 5; ++i) ids = take(ids, ids);  // Each nearly doubles the rank.
  EXPECT_THAT(parsing(revealing(ids)), fails_with<LimitError>("33 axes"));
  EXPECT_NO_THROW(parsing(revealing(ids), {})());
}

TEST(GraphLimits, CountWhatIsSmallAsBytesAndLargeOnceParsed) {
  Message attributes = revealing(secret());
  for (int i = 0; i < 30000; ++i) attributes.mutable_nodes(0)->add_attributes();
  EXPECT_THAT(parsing(attributes, {.nodes = 1000}), fails_with<LimitError>("fields"));

  const Tensor zeros = constant(std::vector<int>(1000));
  EXPECT_THAT(parsing(revealing(zeros), {.bytes = 4000}), fails_with<LimitError>("500 numbers"));
  EXPECT_THAT(parsing(revealing(sum(std::vector(81, secret()))), {.nodes = 10}),
              fails_with<LimitError>("80 operands"));
}

TEST(GraphLimits, BoundHowOftenAConstantIsRead) {
  const Tensor numbers = constant(std::vector<double>(1000, 2));
  std::vector<Tensor> parts;
  parts.reserve(20);
  for (int i = 0; i < 20; ++i) parts.push_back(reciprocal(numbers));
  EXPECT_NO_THROW(parsing(revealing(concat(parts)), {.bytes = 20000})());
  EXPECT_THAT(parsing(revealing(concat(parts)), {.bytes = 19999}),
              fails_with<LimitError>("constant numbers"));
}

TEST(GraphLimits, RefuseNamesThatAreLongOrCouldForgeAReport) {
  Message message = revealing(secret());
  message.mutable_outputs(0)->set_name(std::string(1025, 'y'));
  EXPECT_THAT(parsing(message), fails_with<LimitError>("1024 bytes in one name"));
  message.mutable_outputs(0)->set_name("y'  to party 0\n");
  EXPECT_THAT(parsing(message), fails_with<InputError>("control character"));
  message.mutable_outputs(0)->set_name("größe");
  EXPECT_NO_THROW(parsing(message)());
}

TEST(GraphLimits, StopAFewNodesThatTakeVeryManySteps) {
  const Tensor pooled = max_pool2d(secret({1, 1, 64, 64}), {64, 64});
  EXPECT_THAT(explaining(pooled, {.steps = 1000}), fails_with<LimitError>("1000 steps"));
}

TEST(GraphLimits, HoldForTheValuesInsideAnOp) {
  const Tensor ids = input("ids", {1 << 10}, {.owner = 0, .kind = Kind::integer});
  EXPECT_THAT(explaining(take(secret({1 << 24}), ids)),
              fails_with<LimitError>("mpc_take", "at once"));
}

TEST(GraphLimits, ChargeTheForecastOnlyForStepsThatDiffer) {
  Tensor alike = secret({2}, {0, 1});
  Tensor different = alike;
  for (int i = 0; i < 100; ++i) {
    alike = alike * alike;
    different = different / (3 + 2 * i);
  }
  EXPECT_NO_THROW(explaining(alike, {.estimated = 10000})());
  EXPECT_THAT(explaining(different, {.estimated = 10000}),
              fails_with<LimitError>("different steps"));
}

TEST(HandMadeGraph, ThatIsCyclicOrSetsAnAttributeTwiceIsRefused) {
  for (const int position : {1, 2, 3}) {
    Message message = revealing(relu(relu(secret())));
    message.mutable_nodes(1)->set_inputs(0, position);
    EXPECT_THAT(parsing(message), fails_with<InputError>("before it defines"));
  }
  Message message = revealing(secret());
  *message.mutable_nodes(0)->add_attributes() = revealing(secret()).nodes(0).attributes(0);
  EXPECT_THAT(parsing(message), fails_with<InputError>("'owner' twice"));
}

TEST(HandMadeGraph, CannotDeclareAnImpossibleType) {
  for (const int bits : {-1, 0, 41, 64}) {
    Message message = revealing(secret());
    type_of_first(message).set_fraction_bits(bits);
    EXPECT_THAT(parsing(message), fails_with<InputError>("fraction bits"));
  }
  Message message = revealing(secret({2}, {0, 1}));
  type_of_first(message).set_low(2);
  EXPECT_THAT(parsing(message), fails_with<InputError>("not a range"));
}

TEST(HandMadeGraph, CannotKeepASecretInAPublicState) {
  const Tensor total =
      apply(ops::state(), {}, {{"type", Type{.fraction_bits = 16, .bounds = {0, 1}}}}, "total");
  Message message;
  EXPECT_TRUE(
      message.ParseFromString(serialize(Graph(Program("p").update(total, secret({}, {0, 1}))))));
  type_of_first(message).set_is_secret(false);
  type_of_first(message).set_fraction_bits(0);
  EXPECT_THAT(parsing(message), fails_with<InputError>("it is public, and the value is secret"));
}

TEST(HandMadeGraph, IsExplainedAsItRunsAndNotAsThePassesWouldLeaveIt) {
  const Tensor x = secret();
  const auto graph = parsing(revealing(x * x + x * x))();
  EXPECT_EQ(explain(*graph).ops.size(), 4);
  EXPECT_EQ(graph->program().explain().ops.size(), 3);
}

// The plan would hold 128 MiB if it wrote out the thresholds.
TEST(HandMadeGraph, WithADeepOneHotIsPlannedWithoutItsTable) {
  const Tensor id = input("id", {}, {.owner = 0, .kind = Kind::integer});
  const Plan plan =
      make_plan(*parsing(revealing(one_hot(id, 1 << 24)))(), semi_honest_suite(), Strategy::fast);
  EXPECT_EQ(std::ranges::count(plan.steps, "count to 16777216", &Step::name), 1);
}

TEST(HandMadeGraph, WhoseCostWouldOverflowIsRefused) {
  Tensor x = secret({std::int64_t{1} << 40}, {0, 1});
  for (int i = 0; i < 200; ++i) x = x * x;
  EXPECT_THAT(explaining(x, {}), fails_with<LimitError>("2^48 elements"));
}

}  // namespace
}  // namespace mpc::testing
