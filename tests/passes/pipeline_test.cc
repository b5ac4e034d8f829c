// A user's view of the passes: nothing of Tercet's is included but its public header.

#include <gmock/gmock.h>
#include <tercet/tercet.h>

namespace {

using namespace mpc;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

template <class E, class... Parts>
auto fails_with(Parts... parts) {
  return ::testing::ThrowsMessage<E>(AllOf(HasSubstr(parts)...));
}

int count_ops(const Program& program, const std::string& name) {
  int count = 0;
  for (const Explanation::Op& op : program.explain().ops) count += op.name == name ? 1 : 0;
  return count;
}

std::vector<std::string> rewrites_of(const Program& program, const std::string& pass) {
  std::vector<std::string> lines;
  for (const Explanation::Rewrite& rewrite : program.explain().rewrites) {
    if (rewrite.pass == pass)
      lines.push_back((rewrite.skipped ? "skipped: " : "") + rewrite.detail);
  }
  return lines;
}

Tensor zero_state(const std::string& name) {
  return state(name, constant(0.0), {.fraction_bits = 16});
}

TEST(Updating, MakesItsUpdatesInEveryProgramThatDependsOnIt) {
  std::array sessions{Session::simulate({.seed = 1}), Session::cleartext(),
                      Session::simulate({.seed = 1, .check = true})};
  for (Session& session : sessions) {
    const Tensor x = session.share(3.0, {.fraction_bits = 16});
    const Tensor total = zero_state("total");
    const Tensor y = updating(x * 2, {{total, total + x}});
    EXPECT_EQ(y.type(), (x * 2).type());
    EXPECT_EQ(session.reveal(y + y).item(), 12);
    EXPECT_EQ(session.reveal(total).item(), 3);
    // The gradient is a constant, which needs no forward op at all.
    EXPECT_EQ(session.reveal(gradients(y, {x})[0]).item(), 2);
    EXPECT_EQ(session.reveal(total).item(), 6);
    session.reveal(x * 2);
    EXPECT_EQ(session.reveal(total).item(), 6);
  }
}

TEST(Updating, ReachesUpdatesInsideUpdatesAndReadsTheOldValues) {
  Session session = Session::simulate({.seed = 1});
  const Tensor a = zero_state("a");
  const Tensor b = zero_state("b");
  const Tensor value = updating(a, {{a, updating(b + 1, {{b, a + 10}})}});
  EXPECT_EQ(session.reveal(value).item(), 0);
  EXPECT_EQ(session.reveal(a).item(), 1);
  EXPECT_EQ(session.reveal(b).item(), 10);
}

TEST(Updating, RefusesTwoValuesForOneStateButNotOneValueTwice) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(1.0, {.fraction_bits = 16});
  const Tensor count = zero_state("count");
  const auto counted = [&](int step) { return updating(x, {{count, count + step}}); };
  const auto refused = fails_with<InputError>("'count'", "two different values");
  EXPECT_THAT([&] { session.reveal(counted(1) + counted(2)); }, refused);
  EXPECT_THAT([&] { Program("p").update(count, x).reveal("y", counted(1)).explain(); }, refused);
  session.reveal(counted(1) + counted(1));
  EXPECT_EQ(session.reveal(count).item(), 1);
}

TEST(Updating, ChecksItsUpdatesAtOnce) {
  const Tensor x = input("x", {2}, {.owner = 0, .fraction_bits = 16});
  EXPECT_THAT([&] { updating(x, {{x, x}}); }, fails_with<InputError>("mpc::state"));
  EXPECT_THAT([&] { updating(x, {{zero_state("s"), x}}); }, fails_with<ShapeError>("'s'", "[2]"));
}

TEST(CommonSubexpressions, AreComputedOnce) {
  const Tensor x = input("x", {100}, {.owner = 0, .bounds = {-4, 4}, .fraction_bits = 16});
  Program program("p");
  program.reveal("y", relu(x * 3) + relu(x * 3) + relu(x * 4));
  const Program off = Program(program).disable_pass("common_subexpressions");
  EXPECT_EQ(count_ops(program, "mpc_relu"), 2);
  EXPECT_EQ(count_ops(off, "mpc_relu"), 3);

  Session session = Session::simulate({.seed = 1});
  session.feed(x, std::vector<double>(100, 0.5));
  const Results slow = session.run(off);
  const Results fast = session.run(program);
  EXPECT_EQ(fast.at("y"), Array(std::vector<double>(100, 5)));
  EXPECT_EQ(slow.at("y"), fast.at("y"));
  EXPECT_LT(fast.cost().bytes, session.run(off).cost().bytes);
}

TEST(CommonSubexpressions, KeepNamesAndTellAttributesApart) {
  const Tensor x = input("x", {2}, {.owner = 0, .fraction_bits = 16});
  const Program program =
      Program("p").reveal("y", square(x) + square(x, {.name = "a"}) + square(x, {.name = "b"}) +
                                   scale(x, 2) + scale(x, 3));
  EXPECT_EQ(count_ops(program, "mpc_square"), 0);
  EXPECT_EQ(count_ops(program, "mpc_square 'a'"), 1);
  EXPECT_EQ(count_ops(program, "mpc_square 'b'"), 1);
  EXPECT_EQ(count_ops(program, "mpc_scale"), 2);
}

TEST(CommonSubexpressions, NeverMergeCoinsOrAnonymousStates) {
  Session session = Session::simulate({.seed = 1});
  EXPECT_NE(session.reveal(uniform({}, {0, 1}) * 2 - uniform({}, {0, 1}) * 2).item(), 0);
  EXPECT_EQ(session
                .reveal(session.share(5.0, {.fraction_bits = 16}) -
                        session.share(3.0, {.fraction_bits = 16}))
                .item(),
            2);
}

TEST(ConstantFolding, LeavesOneConstantUnderTheResultsName) {
  const Tensor value = add(constant(std::vector{1.0, 2.0}) * 3, constant(0.5), {.name = "v"});
  const Program program = Program("p").reveal("v", value);
  EXPECT_EQ(program.explain().ops.size(), 1);
  EXPECT_EQ(count_ops(program, "mpc_constant 'v'"), 1);
  EXPECT_EQ(Program(program).disable_pass("constant_folding").explain().ops.size(), 5);
  EXPECT_EQ(Session::simulate().run(program).at("v"), Array({2}, {3.5, 6.5}));
}

TEST(ConstantFolding, LeavesBroadcastsBitsAndFailuresToTheRun) {
  const Tensor many = broadcast_to(constant(1.0), {1000000000});
  EXPECT_THAT(rewrites_of(Program("p").reveal("y", many), "constant_folding"), IsEmpty());
  Session session = Session::simulate();
  EXPECT_EQ(session.reveal(!(constant(1) > constant(2))).item(), 1);
  const Program huge = Program("p").reveal("y", constant(1e300) * 1e300);
  EXPECT_EQ(count_ops(huge, "mpc_elementwise_mul"), 1);
  EXPECT_THROW(session.run(huge), RangeError);
}

TEST(DeadCode, OfTheForwardPassIsDroppedIfOnlyAGradientIsWanted) {
  const Tensor x = input("x", {4}, {.owner = 0, .fraction_bits = 16});
  const Program program = Program("p").reveal("slope", gradients(sum(square(x)), {x})[0]);
  EXPECT_EQ(count_ops(program, "mpc_square"), 0);
  EXPECT_EQ(count_ops(program, "mpc_sum"), 0);
}

// The example of docs/passes.md.
class MergeScales final : public OpCompatSensiblePass {
 public:
  MergeScales() : OpCompatSensiblePass("merge_scales") {
    OpCompat& contract = add_op_compat(OpCompat("mpc_scale"));
    contract.add_input("x").is_tensor().is_secret().end().add_output("out").is_tensor();
    contract.add_attr("factor").is_num_gt(0).is_num_le(1);
  }

 protected:
  std::vector<Tensor> match(const Tensor& root) const override {
    if (OpView(root).name() != "mpc_scale") return {};
    const Tensor inner = OpView(root).operands()[0];
    if (OpView(inner).name() != "mpc_scale") return {};
    return {root, inner};
  }

  Tensor replace(const std::vector<Tensor>& ops) const override {
    const auto factor = [](const Tensor& op) {
      return std::get<double>(OpView(op).attributes().at("factor"));
    };
    return make_op("mpc_scale", OpView(ops[1]).operands(),
                   {{"factor", factor(ops[0]) * factor(ops[1])}});
  }
};

Program merging(const Tensor& value) {
  return Program("p").reveal("y", value).add_pass(std::make_shared<MergeScales>());
}

TEST(UserFusion, FiresAlongAChainKeepsTheNameAndCanBeTurnedOff) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x =
      session.share(std::vector{100.0, -200.0}, {.bounds = {-200, 200}, .fraction_bits = 16});
  Program program = merging(scale(scale(scale(x, 0.1), 0.3), 0.7, {.name = "small"}));
  EXPECT_THAT(rewrites_of(program, "merge_scales"),
              ElementsAre("replaced by mpc_scale", "replaced by mpc_scale 'small'"));
  const Results fused = session.run(program, {.profile = true});
  EXPECT_NEAR(fused.at("y").reals()[1], -4.2, 0x1p-16);
  ASSERT_EQ(fused.profile().ops.size(), 2);
  EXPECT_EQ(fused.profile().ops[0].name, "mpc_state 'shared'");
  EXPECT_EQ(fused.profile().ops[1].name, "mpc_scale 'small'");
  EXPECT_EQ(fused.cost().bytes, program.explain().fast.bytes);

  program.disable_pass("merge_scales");
  EXPECT_THAT(rewrites_of(program, "merge_scales"), IsEmpty());
  EXPECT_GT(session.run(program).cost().rounds, fused.cost().rounds);
}

TEST(UserFusion, IsStoppedByAnUnexpectedAttributeAndExplainSaysWhy) {
  const Program program =
      merging(scale(input("x", {}, {.owner = 0, .fraction_bits = 16}) / 3, 0.5));
  EXPECT_EQ(count_ops(program, "mpc_scale"), 2);
  EXPECT_THAT(to_string(program.explain()),
              HasSubstr("Rewrites\n  merge_scales  mpc_scale  skipped: mpc_scale: attribute "
                        "'divisor' is 3, which the contract does not expect\n"));
}

TEST(UserFusion, IsStoppedByAnySecondUserOfAnInnerValue) {
  const Tensor inner =
      scale(input("x", {}, {.owner = 0, .fraction_bits = 16}), 0.5, {.name = "inner"});
  const Tensor outer = scale(inner, 0.5);
  for (const Program& program :
       {merging(outer + inner), merging(outer).reveal("inner", inner),
        merging(outer).update(zero_state("s"), inner), merging(gradients(outer, {inner})[0]),
        merging(updating(outer, {{zero_state("s"), inner}}))}) {
    EXPECT_THAT(rewrites_of(program, "merge_scales"),
                ElementsAre("skipped: mpc_scale 'inner' has another user"));
  }
}

TEST(UserFusion, SeesTheForwardGraphAlone) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(8.0, {.fraction_bits = 16});
  const Program program = merging(gradients(square(scale(scale(x, 0.5), 0.25)), {x})[0]);
  EXPECT_THAT(rewrites_of(program, "merge_scales"), ElementsAre("replaced by mpc_scale"));
  EXPECT_EQ(session.run(program).at("y").item(), 0.25);
}

// Matches relu(x), and replaces it by build(x).
class ReluFusion final : public OpCompatSensiblePass {
 public:
  ReluFusion(std::function<Tensor(const Tensor&)> build, const std::vector<std::string>& contracts)
      : OpCompatSensiblePass("mine"), build_(std::move(build)) {
    for (const std::string& op : contracts) {
      add_op_compat(OpCompat(op)).add_input("x").end().add_output("out");
    }
  }

 protected:
  std::vector<Tensor> match(const Tensor& root) const override {
    return OpView(root).name() == "mpc_relu" ? std::vector{root} : std::vector<Tensor>();
  }
  Tensor replace(const std::vector<Tensor>& ops) const override {
    return build_(OpView(ops[0]).operands()[0]);
  }

 private:
  std::function<Tensor(const Tensor&)> build_;
};

TEST(UserFusion, HasItsMatchAndItsReplacementChecked) {
  const Tensor x = input("x", {1, 2}, {.owner = 0, .fraction_bits = 16});
  const auto outcome = [&](Tensor (*build)(const Tensor&), const std::vector<std::string>& ops) {
    const auto pass = std::make_shared<ReluFusion>(build, ops);
    return rewrites_of(Program("p").reveal("y", relu(square(x))).add_pass(pass), "mine").at(0);
  };
  const auto size = [](const Tensor& t) { return abs(t); };
  EXPECT_EQ(outcome(size, {"mpc_relu", "mpc_abs"}), "replaced by mpc_abs");
  EXPECT_EQ(outcome(size, {"mpc_abs"}), "skipped: mpc_relu has no contract");
  EXPECT_EQ(outcome(size, {"mpc_relu"}), "skipped: in the replacement, mpc_abs has no contract");
  EXPECT_THAT(outcome([](const Tensor& t) { return abs(scale(t, 2)); },
                      {"mpc_relu", "mpc_abs", "mpc_scale"}),
              HasSubstr("in the replacement, mpc_scale: attribute 'factor' is 2"));
  EXPECT_EQ(outcome([](const Tensor& t) { return OpView(t).operands()[0]; }, {"mpc_relu"}),
            "skipped: in the replacement, mpc_input 'x' has no contract");
  EXPECT_THAT(outcome([](const Tensor& t) { return reshape(t, {3}); }, {"mpc_relu"}),
              AllOf(HasSubstr("skipped: "), HasSubstr("do not fill")));
  EXPECT_THAT([&] { outcome(size, {}); }, fails_with<InputError>("'mine' has no contracts"));
  const std::vector<std::string> twice{"mpc_relu", "mpc_relu"};
  EXPECT_THAT([&] { outcome(size, twice); }, fails_with<InputError>("'mine'", "mpc_relu twice"));
}

// Replaces relu(x) by build(x), with no contracts.
class ReluPass final : public Pass {
 public:
  explicit ReluPass(std::function<Tensor(const Tensor&)> build, std::string name = "mine")
      : Pass(std::move(name)), build_(std::move(build)) {}

  std::optional<Tensor> rewrite(const Tensor& root, PassContext& /*context*/) const override {
    if (OpView(root).name() != "mpc_relu") return std::nullopt;
    return build_(OpView(root).operands()[0]);
  }

 private:
  std::function<Tensor(const Tensor&)> build_;
};

TEST(UserPass, CannotChangeAShapeKindSecrecyOrFractionBits) {
  const Tensor x = input("x", {2}, {.owner = 0, .fraction_bits = 16});
  for (const Tensor& wrong : {sum(x), to_integer(x), constant(std::vector{0.0, 0.0}),
                              to_real(x, {.fraction_bits = 20})}) {
    const auto pass = std::make_shared<ReluPass>([&](const Tensor&) { return wrong; });
    const Program program = Program("p").reveal("y", relu(x)).add_pass(pass);
    EXPECT_THAT(rewrites_of(program, "mine"), ElementsAre(HasSubstr("must be a secret real[2]")));
    EXPECT_EQ(count_ops(program, "mpc_relu"), 1);
  }
}

TEST(UserPass, ThatDropsAnOpKeepsGradientsRightAndOfTheirType) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(3.0, {.fraction_bits = 16});
  const Tensor positive = relu(x);
  const auto run = [&](const Tensor& value) {
    const auto drop = std::make_shared<ReluPass>([](const Tensor& t) { return t; });
    return session.run(Program("p").reveal("y", value).add_pass(drop)).at("y").item();
  };
  EXPECT_EQ(run(gradients(positive * 2 + x * 5, {positive})[0]), 2);
  // Without the ReLU this gradient would be public, which exp refuses.
  EXPECT_NEAR(run(exp(gradients(positive, {x})[0])), 2.71828, 1e-3);
}

TEST(Passes, HaveUniqueNamesAndUnknownOnesAreRefused) {
  const auto named = [](const char* name) { return std::make_shared<ReluPass>(nullptr, name); };
  Program program("p");
  EXPECT_THAT([&] { program.disable_pass("mine"); },
              fails_with<InputError>("no pass 'mine'", "constant_folding"));
  program.add_pass(named("mine"));
  for (const char* taken : {"mine", "constant_folding"}) {
    EXPECT_THAT([&] { program.add_pass(named(taken)); }, fails_with<InputError>("already", taken));
  }
  EXPECT_THROW(program.add_pass(nullptr), InputError);
  EXPECT_THROW(program.add_pass(named("")), InputError);
  EXPECT_THAT([] { make_op("mpc_gradient", {}); }, fails_with<InputError>("no op 'mpc_gradient'"));
}

TEST(Passes, TakeAGraphOfAnyDepth) {
  Session session = Session::cleartext();
  const Tensor x = session.share(1.0, {.fraction_bits = 16});
  const Tensor runs = zero_state("runs");
  Tensor y = updating(x, {{runs, runs + 1}});
  for (int i = 0; i < 20000; ++i) y = y + x;
  EXPECT_EQ(session.reveal(gradients(y, {x})[0] + y).item(), 40002);
}

}  // namespace
