#include "mpc/graph/graph.h"

#include <sstream>

#include "mpc/graph/serialize.h"
#include "mpc/ops/builtin.h"
#include "support/errors.h"
#include "tercet/ops.h"

namespace mpc::testing {
namespace {

struct Variation {
  std::string name = "p";
  double factor = 0.5;
  double constant = 1;
  int owner = 0;
  int recipient = 1;
  double bound = 5;
  bool swapped = false;
};

Graph example(const Variation& v = {}) {
  const Tensor x = input("x", {2, 3}, {.owner = v.owner, .bounds = {-v.bound, v.bound}});
  const Tensor counts = constant(std::vector{1, 2, 3});
  const Tensor y = scale(x, v.factor, {.name = "half"}) + v.constant;
  const Tensor z = sum(v.swapped ? counts - y : y - counts, {.axes = {0}, .keepdims = true});
  const Tensor total =
      apply(ops::state(), {}, {{"type", Type{.shape = {1, 3}, .fraction_bits = 20}}}, "total");
  return Graph(Program(v.name).update(total, total + z).reveal("z", z, {.to = {v.recipient}}));
}

TEST(Graph, DigestDependsOnEveryPartOfTheProgramAndOnNothingElse) {
  EXPECT_EQ(example().digest(), example().digest());
  for (const Variation& other : std::vector<Variation>{{.name = "q"},
                                                       {.factor = 0.25},
                                                       {.constant = 2},
                                                       {.owner = 2},
                                                       {.recipient = 0},
                                                       {.bound = 6},
                                                       {.swapped = true}}) {
    EXPECT_NE(example(other).digest(), example().digest());
  }
}

TEST(Graph, SurvivesSerialisation) {
  EXPECT_EQ(parse_graph(serialize(example()), builtin_ops())->digest(), example().digest());
}

TEST(Graph, DamagedBytesNeverGiveAnythingButAProgramOrAnError) {
  const std::string bytes = serialize(example());
  int refused = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::string damaged = bytes;
    damaged[i] = static_cast<char>(damaged[i] ^ 0x04);
    try {
      parse_graph(damaged, builtin_ops());
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, bytes.size() / 2);
  EXPECT_THAT([&] { parse_graph(bytes, Registry()); }, fails_with<InputError>("no op 'mpc_"));
  EXPECT_THAT([] { parse_graph("\x08\x03", builtin_ops()); }, fails_with<InputError>("version 3"));
}

TEST(Graph, OfAnyDepthIsWalkedAndFreedWithoutRecursion) {
  Tensor x = input("x", {}, {.owner = 0});
  for (int i = 0; i < 200000; ++i) x = x + x;
  EXPECT_EQ(Graph(Program("deep").reveal("x", x)).nodes().size(), 200001);
}

TEST(Graph, RefusesOneNameForTwoInputs) {
  const Tensor both = input("x", {2}, {.owner = 0}) + input("x", {2}, {.owner = 1});
  EXPECT_THAT([&] { Graph(Program("p").reveal("y", both)); }, fails_with<InputError>("'x' twice"));
}

TEST(Program, RefusesUpdatesThatDoNotSuitTheState) {
  const Tensor w = state("w", constant(std::vector{1, 2}));
  Program p("p");
  EXPECT_THAT([&] { p.update(w + w, w); }, fails_with<InputError>("mpc::state"));
  EXPECT_THAT([&] { p.update(w, sum(w)); }, fails_with<ShapeError>("'w'", "[2]", "[]"));
  EXPECT_THAT([&] { p.update(w, w * 0.5); }, fails_with<InputError>("integers"));
  EXPECT_THAT([&] { p.update({{w, w}, {state("w", w), w}}); }, fails_with<InputError>("twice"));
  EXPECT_TRUE(p.updates().empty());
  EXPECT_THAT([&] { p.reveal("a", w).reveal("a", w); },
              fails_with<InputError>("already reveals 'a'"));
}

TEST(Tensor, PrintsItsTypeWithInferredBounds) {
  std::ostringstream out;
  out << square(input("x", {4}, {.owner = 0, .bounds = {-2, 3}}) - 1, {.name = "gap"});
  EXPECT_EQ(out.str(), "mpc_square 'gap': secret precise real[4] in [0, 9]");
}

}  // namespace
}  // namespace mpc::testing
