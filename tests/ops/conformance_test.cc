// Holds every registered op against its cleartext reference, and its gradient against finite
// differences. Only `fallback`, whose operands must agree, is tested elsewhere.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <sstream>

#include "mpc/ops/builtin.h"
#include "ops/sampling.h"
#include "support/sessions.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

std::vector<std::string> computed_ops() {
  std::vector<std::string> names;
  for (const auto& [name, op] : builtin_ops().ops()) {
    if (op->source == Source::none && op->arity.least > 0 && op != &ops::fallback())
      names.emplace_back(name);
  }
  return names;
}

std::optional<Kind> required_kind(const OpExample& example, std::size_t operand) {
  return operand < example.kinds.size() ? std::optional(example.kinds[operand]) : std::nullopt;
}

Array array_of(Kind kind, const Shape& shape, const std::vector<double>& values) {
  if (kind == Kind::real) return {shape, values};
  return {shape, std::vector<std::int64_t>(values.begin(), values.end())};
}

// Tensors and the values that they hold.
struct Operands {
  std::vector<Tensor> tensors;
  std::vector<Array> arrays;
};

// For each element of one operand, the derivative of sum(result * weights).
using Slopes = std::vector<double>;

// From the reference alone. Nothing if some element of the result has a kink or a jump there.
std::optional<Slopes> central_differences(const Node& node, std::vector<Array> arrays,
                                          const Array& weights, std::size_t operand) {
  constexpr double h = 0x1p-12;
  const std::vector<double> centre = arrays[operand].values();
  const std::vector<double> here = node.op->reference(node, arrays).values();
  const auto moved = [&](std::size_t element, double by) {
    std::vector<double> values = centre;
    values[element] += by;
    arrays[operand] = Array(arrays[operand].shape(), values);
    return node.op->reference(node, arrays).values();
  };
  Slopes slopes(centre.size());
  for (std::size_t element = 0; element < centre.size(); ++element) {
    const std::vector<double> left = moved(element, -h);
    const std::vector<double> right = moved(element, h);
    for (std::size_t i = 0; i < here.size(); ++i) {
      const double forward = (right[i] - here[i]) / h;
      const double backward = (here[i] - left[i]) / h;
      const double gentler = std::min(std::abs(forward), std::abs(backward));
      const bool jumps = gentler * h > 0.25;
      if (jumps || std::abs(forward - backward) > (1 + gentler) / 16) return std::nullopt;
      slopes[element] += (forward + backward) / 2 * weights.reals()[i];
    }
  }
  return slopes;
}

class Conformance : public ::testing::TestWithParam<std::string>, protected Sampler {
 protected:
  static const OpDef& op() { return builtin_ops().at(GetParam()); }

  // Large enough for the wide ring if declared. A finite sample domain is also tried whole.
  Bounds operand_range(bool declared) {
    const Bounds& domain = op().sample_domain;
    const double size = declared ? one_of({1.0, 8.0, 1000.0, 100000.0}) : one_of({1.0, 200.0});
    return domain.known() && one_of({true, false}) ? domain : clamped(within(size), domain);
  }

  Kind any_kind(const Bounds& range) {
    const std::size_t draw = below(8);
    if (draw == 0 && contains(range, {0, 1})) return Kind::bit;
    return draw < 3 && meets(range, 1) ? Kind::integer : Kind::real;
  }

  // Secret or public, of any kind that the example allows, with or without bounds.
  void add_operand(Operands& operands, Session& session, const OpExample& example, bool secret,
                   bool declared) {
    const Shape& shape = example.shapes[operands.tensors.size()];
    Bounds range = operand_range(declared);
    const Kind kind = required_kind(example, operands.tensors.size()).value_or(any_kind(range));
    if (kind == Kind::bit) range = {0, 1};
    int bits = declared ? one_of({16, 16, 8, 24}) : 16;
    const double step = kind == Kind::real ? std::ldexp(1, secret ? -bits : -30) : 1;
    if (precise_ && below(4) != 0) bits = precise;
    ASSERT_TRUE(meets(range, step)) << "the sample domain is too narrow";
    const Array& array =
        operands.arrays.emplace_back(array_of(kind, shape, edgy(shape, range, step)));
    if (secret) {
      operands.tensors.push_back(session.share(array, {.owner = one_of({0, 1, 2}),
                                                       .bounds = declared ? range : Bounds(),
                                                       .kind = kind,
                                                       .fraction_bits = bits}));
    } else if (kind != Kind::bit && one_of({true, false})) {
      operands.tensors.push_back(constant(array));
    } else {
      const std::string name = "p" + std::to_string(++public_inputs_);
      operands.tensors.push_back(public_input(name, shape, {.bounds = range, .kind = kind}));
      session.feed(operands.tensors.back(), array);
    }
  }

  Operands draw(Session& session, const OpExample& example, bool declared, bool any_secret) {
    const std::size_t always_secret = below(example.shapes.size());
    Operands operands;
    for (std::size_t i = 0; i < example.shapes.size() && !HasFatalFailure(); ++i) {
      const bool secret = i == always_secret || below(3) != 0 || !op().mixes_secrecy;
      add_operand(operands, session, example, any_secret && secret, declared);
    }
    return operands;
  }

  void check(Session& session, const OpExample& example, bool any_secret = true) {
    const bool declared = one_of({true, false});
    const auto [tensors, arrays] = draw(session, example, declared, any_secret);
    std::ostringstream trace;
    for (const Tensor& tensor : tensors) trace << tensor << "; ";
    SCOPED_TRACE(trace.str());
    const Tensor result = apply(op(), tensors, example.attributes);
    const Array expected = op().reference(*result.node(), arrays);
    const Array got = session.reveal(result, {.to = one_of<std::vector<Party>>({{}, {0}, {1, 2}})});
    ASSERT_EQ(got.shape(), expected.shape());
    ASSERT_EQ(got.kind(), expected.kind());
    ASSERT_EQ(got.kind() == Kind::real, result.type().kind == Kind::real);

    const Bounds bounds = held_bounds(result.type());
    ASSERT_TRUE(result.type().kind != Kind::bit || contains({0, 1}, bounds));
    // The reference of a sum rounds terms that may be far larger than its result.
    const bool by_bounds = declared && bounds.known() && op().error_relative == 0;
    const double rounding_of_doubles = by_bounds ? bounds.magnitude() * 0x1p-50 : 1e-9;
    const bool is_precise = result.type().fraction_bits == precise;
    const double slack = result.type().secret && !is_precise ? 0 : rounding_of_doubles;
    for (const double value : got.values()) {
      ASSERT_TRUE(bounds.low() - slack <= value && value <= bounds.high() + slack) << value;
    }
    if (expected.kind() == Kind::integer || !result.type().secret) {
      ASSERT_EQ(got, expected);
      return;
    }
    const double absolute =
        std::ldexp(op().error_ulps, -result.type().fraction_bits) + rounding_of_doubles;
    for (std::int64_t i = 0; i < got.size(); ++i) {
      const double right = expected.reals()[i];
      const double relative = is_precise ? 1e-13 : op().error_relative;
      ASSERT_NEAR(got.reals()[i], right, absolute + relative * std::abs(right)) << "element " << i;
    }
  }

  // Secret reals of modest size, kept clear of the pole at which a domain may end.
  Operands draw_variables(Session& session, const OpExample& example, bool with_ties) {
    const Bounds& domain = op().sample_domain;
    const Bounds range = clamped({domain.low() < 0 ? -2 : 0.5, 2}, domain);
    Operands operands;
    for (const Shape& shape : example.shapes) {
      const Kind kind = required_kind(example, operands.tensors.size()).value_or(Kind::real);
      const std::vector<double> values =
          kind != Kind::real
              ? edgy(shape, {0, 1}, 1)
              : (with_ties ? edgy(shape, range, 0x1p-8) : even(shape, range, 0x1p-8));
      operands.arrays.push_back(array_of(kind, shape, values));
      operands.tensors.push_back(session.share(
          operands.arrays.back(), {.kind = kind, .fraction_bits = precise_ ? precise : 16}));
    }
    return operands;
  }

  // An approximate op's gradient inherits its error once for each element of the result it sums.
  static double gradient_tolerance(const Tensor& result, const Tensor& variable, double slope) {
    if (op().error_relative == 0) return 8 * 0x1p-16;
    const double uses =
        static_cast<double>(std::max(result.shape().size(), variable.shape().size())) /
        static_cast<double>(variable.shape().size());
    return 8 * uses * (op().error_ulps * 0x1p-16 + op().error_relative * std::abs(slope));
  }

  // False if the operands that it drew lie on a kink, where there is no derivative to compare with.
  bool check_gradient(Session& session, const OpExample& example, bool with_ties) {
    const auto [tensors, arrays] = draw_variables(session, example, with_ties);
    const Tensor result = apply(op(), tensors, example.attributes);
    if (result.type().kind != Kind::real) {
      EXPECT_FALSE(op().gradient) << "integers and bits have no gradient";
      return true;
    }
    const Array weights(result.shape(), edgy(result.shape(), within(2), 0x1p-8));
    std::vector<Tensor> variables;
    std::vector<Slopes> expected;
    for (std::size_t operand = 0; operand < tensors.size(); ++operand) {
      if (tensors[operand].type().kind != Kind::real) continue;
      const std::optional<Slopes> slopes =
          central_differences(*result.node(), arrays, weights, operand);
      if (!slopes) return false;
      variables.push_back(tensors[operand]);
      expected.push_back(*slopes);
    }

    // An op that has no gradient gets zeros from autograd, which is right only if it is flat.
    const Tensor loss =
        sum(result * (one_of({true, false}) ? constant(weights)
                                            : session.share(weights, {.fraction_bits = 16})));
    const std::vector<Tensor> slopes = gradients(loss, variables);
    for (std::size_t v = 0; v < variables.size(); ++v) {
      const Array got = session.reveal(slopes[v]);
      EXPECT_EQ(got.shape(), variables[v].shape());
      for (std::int64_t i = 0; i < got.size() && !HasFailure(); ++i) {
        EXPECT_NEAR(got.reals()[i], expected[v][i],
                    gradient_tolerance(result, variables[v], expected[v][i]))
            << result << ", variable " << v << ", element " << i;
      }
    }
    return true;
  }

  /// Most secret reals are then precise.
  bool precise_ = false;

 private:
  int public_inputs_ = 0;
};

TEST_P(Conformance, MatchesItsReference) {
  ASSERT_TRUE(op().reference && op().lower && op().examples);
  for (int trial = 0; trial < 40; ++trial) {
    Session session = simulation(trial, trial % 2 == 1);
    const auto extent = [&] { return one_of<std::int64_t>({0, 1, 1, 2, 3, 5, 7}); };
    const std::array<std::int64_t, 3> extents{extent(), extent(), extent()};
    for (const OpExample& example : op().examples(extents[0], extents[1], extents[2])) {
      ASSERT_NO_FATAL_FAILURE(check(session, example));
    }
  }
}

TEST_P(Conformance, MatchesItsReferenceAndItsSlopesOnPreciseReals) {
  precise_ = true;
  for (int trial = 0; trial < 12; ++trial) {
    Session session = simulation(trial, trial % 2 == 1);
    const auto extent = [&] { return one_of<std::int64_t>({0, 1, 1, 2, 3, 5, 7}); };
    const std::array<std::int64_t, 3> extents{extent(), extent(), extent()};
    for (const OpExample& example : op().examples(extents[0], extents[1], extents[2]))
      ASSERT_NO_FATAL_FAILURE(check(session, example));
  }
  Session session = simulation(0, false);
  for (const OpExample& example : op().examples(2, 3, 2)) {
    for (int attempt = 0; !check_gradient(session, example, false); ++attempt)
      ASSERT_LT(attempt, 20) << "every draw lay on a kink";
  }
}

TEST_P(Conformance, MatchesItsReferenceAcrossChunks) {
  Session session = simulation(1, false);
  for (const OpExample& example : op().examples(131, 67, 3))
    ASSERT_NO_FATAL_FAILURE(check(session, example));
}

TEST_P(Conformance, TakesJustTheOperandsThatItsRecordSays) {
  Session session = simulation(2, false);
  for (const OpExample& example : op().examples(2, 3, 4)) {
    const auto build = [&](const std::vector<Tensor>& operands) {
      return apply(op(), operands, example.attributes);
    };
    if (op().needs_secret) {
      EXPECT_THROW(build(draw(session, example, false, false).tensors), InputError);
    } else {
      ASSERT_NO_THROW(check(session, example, false)) << "if that is meant, set needs_secret";
    }
    for (std::size_t i = 0; i < example.kinds.size(); ++i) {
      OpExample other = example;
      other.kinds[i] = example.kinds[i] == Kind::real ? Kind::integer : Kind::real;
      EXPECT_THROW(build(draw(session, other, false, true).tensors), InputError);
    }
  }
}

TEST_P(Conformance, GradientMatchesFiniteDifferences) {
  for (const std::array<std::int64_t, 3>& extents :
       {std::array<std::int64_t, 3>{2, 3, 4}, {3, 1, 2}, {1, 1, 1}, {0, 2, 1}, {3, 0, 2}}) {
    Session session = simulation(extents[0], extents[1] == 1);
    for (const OpExample& example : op().examples(extents[0], extents[1], extents[2])) {
      for (int attempt = 0; !check_gradient(session, example, attempt == 0); ++attempt) {
        ASSERT_LT(attempt, 20) << "every draw lay on a kink";
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EveryOp, Conformance, ::testing::ValuesIn(computed_ops()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace mpc::testing
