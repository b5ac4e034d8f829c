#include <functional>
#include <limits>

#include "mpc/ops/builtin.h"
#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Optional;

Tensor secret(const InputOptions& options = {.owner = 0}) { return input("x", {2}, options); }

// No op has an attribute of every type, so this is a ReLU with one more, "a".
class ReluWithAttribute {
 public:
  explicit ReluWithAttribute(const Attribute& registered) { op_.defaults.emplace("a", registered); }

  Tensor operator()(const Attribute& value) const { return apply(op_, {secret()}, {{"a", value}}); }

 private:
  OpDef op_ = ops::relu();
};

OpCompat unary(const std::string& op) {
  return OpCompat(op).add_input("x").is_tensor().end().add_output("out").is_tensor().end();
}

template <class Declare>
std::optional<std::string> fault(const Attribute& value, const Declare& declare) {
  OpCompat contract = unary("mpc_relu");
  declare(contract.add_attr("a"));
  return contract.violation(ReluWithAttribute(value)(value));
}

struct Condition {
  std::function<void(AttrCompat&)> declare;
  std::vector<Attribute> passing;
  std::vector<Attribute> failing;
};

TEST(AttrCompat, EachConditionPassesItsValuesAndFailsOthersAndOtherTypes) {
  using namespace std::string_literals;
  const auto n = [](std::int64_t value) { return value; };
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const std::vector<Condition> conditions{
      {[](AttrCompat& a) { a.is_string_in({"same", "valid"}); },
       {"same"s, "valid"s},
       {"Same"s, n(1)}},
      {[](AttrCompat& a) { a.is_string_match([](const std::string& s) { return s.size() < 3; }); },
       {"ab"s},
       {"abc"s, true}},
      {[](AttrCompat& a) { a.is_int_in({1, 3}); }, {n(1), n(3)}, {n(2), 1.0, true, Ints{1}}},
      {[](AttrCompat& a) { a.is_num_gt(0); }, {0.5, n(1)}, {0.0, n(0), nan, true, "1"s}},
      {[](AttrCompat& a) { a.is_num_ge(1); }, {1.0, n(1), n(2)}, {0.5, true, Array(1.0)}},
      {[](AttrCompat& a) { a.is_num_lt(1); }, {0.5, n(0)}, {1.0, n(1), false}},
      {[](AttrCompat& a) { a.is_num_le(1); }, {1.0, n(1), n(0)}, {1.5, n(2), Type{}}},
      {[](AttrCompat& a) { a.is_num_eq(0x1p53); },
       {0x1p53, n(1LL << 53)},
       {n((1LL << 53) + 1), 0.0}},
      {[](AttrCompat& a) { a.is_num_match([](double x) { return x * x == 4; }); },
       {-2.0, n(2)},
       {3.0, "2"s}},
      {[](AttrCompat& a) { a.is_bool_eq(true); }, {true}, {false, n(1)}},
      {[](AttrCompat& a) { a.is_list_match([](const Ints& list) { return list.size() == 2; }); },
       {Ints{1, 1}},
       {Ints{1}, n(2)}},
      {[](AttrCompat& a) { a.is_num_gt(0).is_num_lt(1); }, {0.5}, {0.0, 1.0}},
      {[](AttrCompat& a) { a.is_optional().is_num_gt(0); }, {1.0}, {0.0}},
      {[](AttrCompat&) {}, {1.0, "any"s, Ints{}}, {}},
  };
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    for (const Attribute& value : conditions[i].passing) {
      EXPECT_EQ(fault(value, conditions[i].declare), std::nullopt) << "condition " << i;
    }
    for (const Attribute& value : conditions[i].failing) {
      EXPECT_THAT(fault(value, conditions[i].declare), Optional(HasSubstr("attribute 'a' is ")))
          << "condition " << i;
    }
  }
  EXPECT_EQ(fault(n(2), conditions[2].declare),
            "mpc_relu: attribute 'a' is 2, but must be one of the integers 1, 3");
}

TEST(OpCompat, WantsADeclaredAttributePresentUnlessItIsOptional) {
  const Tensor op = relu(secret());
  EXPECT_EQ(unary("mpc_relu").add_attr("leak").end().violation(op),
            "mpc_relu: it has no attribute 'leak'");
  EXPECT_FALSE(unary("mpc_relu").add_attr("leak").is_num_gt(0).is_optional().end().violation(op));
}

TEST(OpCompat, WantsAnUndeclaredAttributeAtItsDefault) {
  const ReluWithAttribute with(0.25);
  EXPECT_FALSE(unary("mpc_relu").violation(with(0.25)));
  EXPECT_EQ(unary("mpc_relu").violation(with(0.0)),
            "mpc_relu: attribute 'a' is 0, which the contract does not expect");
  const OpCompat declared = unary("mpc_relu").add_attr("a").is_left_default().end();
  EXPECT_FALSE(declared.violation(with(0.25)));
  EXPECT_THAT(declared.violation(with(0.0)), Optional(HasSubstr("must be left at its default")));
}

TEST(OpCompat, WantsADeclaredSlotPresentUnlessItIsOptional) {
  const Tensor op = relu(secret());
  EXPECT_EQ(unary("mpc_relu").add_input("y").end().violation(op), "mpc_relu: it has no input 'y'");
  EXPECT_EQ(unary("mpc_relu").add_output("mask").end().violation(op),
            "mpc_relu: it has no output 'mask'");
  OpCompat lenient = unary("mpc_relu");
  lenient.add_input("y").is_tensor().is_optional().end().add_output("mask").is_optional();
  EXPECT_FALSE(lenient.violation(op));
}

TEST(OpCompat, WantsExactlyOneTensorInASingleTensorSlot) {
  const Tensor x = secret();
  EXPECT_FALSE(unary("mpc_concat").violation(apply(ops::concat(), {x})));
  EXPECT_EQ(unary("mpc_concat").violation(concat({x, x})),
            "mpc_concat: input 'x' holds 2 tensors, but must hold one");
  const OpCompat list =
      OpCompat("mpc_concat").add_input("x").is_secret().end().add_output("out").end();
  EXPECT_FALSE(list.violation(concat({x, x, x, x})));
  EXPECT_THAT(list.violation(concat({x, constant(std::vector{1.0})})),
              Optional(HasSubstr("must be secret")));
}

TEST(OpCompat, WantsNoUndeclaredSlotInUse) {
  const Tensor x = secret();
  EXPECT_THAT(unary("mpc_elementwise_add").violation(x + x),
              Optional(HasSubstr("input 'y' is in use")));
  EXPECT_THAT(unary("mpc_where").add_input("y").end().violation(where(x > 0, x, x)),
              Optional(HasSubstr("input 'z' is in use")));
  EXPECT_THAT(OpCompat("mpc_relu").add_input("x").end().violation(relu(x)),
              Optional(HasSubstr("output 'out' is in use")));
}

TEST(InputOrOutputCompat, HasConditionsOnSecrecyKindFractionBitsAndInterval) {
  const Tensor op = relu(secret({.owner = 0, .bounds = {-1, 2}, .fraction_bits = 20}));
  const auto meets = [](const Tensor& tensor, auto declare) {
    OpCompat contract = OpCompat("mpc_relu").add_output("out").end();
    declare(contract.add_input("x"));
    return !contract.violation(tensor);
  };
  using Slot = InputOrOutputCompat;
  EXPECT_TRUE(meets(op, [](Slot& x) {
    x.is_secret().has_kind(Kind::real).has_fraction_bits(20, 20).is_bounded().is_within({-1, 2});
  }));
  EXPECT_TRUE(meets(relu(constant(1)), [](Slot& x) { x.is_public().has_kind(Kind::integer); }));
  EXPECT_FALSE(meets(relu(constant(1)), [](Slot& x) { x.is_secret(); }));
  EXPECT_FALSE(meets(op, [](Slot& x) { x.is_optional().is_public(); }));
  EXPECT_FALSE(meets(op, [](Slot& x) { x.has_kind(Kind::integer); }));
  EXPECT_FALSE(meets(op, [](Slot& x) { x.has_fraction_bits(1, 19); }));
  EXPECT_FALSE(meets(op, [](Slot& x) { x.has_fraction_bits(21, 40); }));
  EXPECT_FALSE(meets(op, [](Slot& x) { x.is_within({0, 2}); }));
  EXPECT_FALSE(meets(relu(secret()), [](Slot& x) { x.is_bounded(); }));
  EXPECT_EQ(OpCompat("mpc_relu")
                .add_input("x")
                .end()
                .add_output("out")
                .is_within({0, 1})
                .end()
                .violation(op),
            "mpc_relu: output 'out' is a secret real[2] with 20 fraction bits in [0, 2], but must "
            "lie within [0, 1]");
}

TEST(OpCompat, RefusesANameTwiceAndAnUnknownOpAndFailsAnotherOp) {
  EXPECT_THAT([] { unary("mpc_relu").add_input("x"); }, fails_with<InputError>("input 'x' twice"));
  EXPECT_THAT([] { unary("mpc_relu").add_output("out"); },
              fails_with<InputError>("output 'out' twice"));
  EXPECT_THAT([] { unary("mpc_scale").add_attr("factor").end().add_attr("factor"); },
              fails_with<InputError>("mpc_scale", "attribute 'factor' twice"));
  EXPECT_THAT([] { unary("mpc_rule"); }, fails_with<InputError>("no op 'mpc_rule'"));
  EXPECT_EQ(unary("mpc_relu").violation(abs(secret())), "mpc_abs: the contract is for mpc_relu");
}

}  // namespace
}  // namespace mpc::testing
