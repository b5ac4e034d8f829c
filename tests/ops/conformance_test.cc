// Holds every registered op against its cleartext reference, and its gradient against finite
// differences. Nothing here names an op.

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <sstream>

#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "mpc/runtime/simulation.h"
#include "support/streams.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

std::vector<std::string> computed_ops() {
  std::vector<std::string> names;
  for (const auto& [name, op] : builtin_ops().ops()) {
    if (op->source == Source::none && op->arity.least > 0) names.emplace_back(name);
  }
  return names;
}

Session simulation(std::uint64_t seed, bool on_boundaries) {
  std::array<EngineOptions, 3> engines = simulated_engines({.seed = seed});
  for (EngineOptions& engine : engines) {
    if (!on_boundaries) break;
    engine.open_stream = [](const StreamKey& key) {
      return edited_stream(aes_stream(key), onto_wrap_boundaries);
    };
  }
  return simulate_with(std::move(engines));
}

class Conformance : public ::testing::TestWithParam<std::string> {
 protected:
  const OpDef& op() const { return builtin_ops().at(GetParam()); }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  // Multiples of `step` within ±size: the ends, zero, one step, and values of every magnitude.
  std::vector<double> values(const Shape& shape, double size, double step) {
    std::vector<double> drawn(shape.size());
    for (double& value : drawn) {
      const double uniform = static_cast<double>(random_() >> 11) * 0x1p-53;
      const double any = one_of(
          {size, 0.0, step, size * uniform, size * uniform, std::pow(size / step, uniform) * step});
      value = one_of({-1, 1}) * std::floor(any / step) * step;
    }
    return drawn;
  }

  // Secret or public, real or integer, with or without bounds, and large enough for the wide ring.
  std::pair<Tensor, Array> operand(Session& session, const Shape& shape, bool secret,
                                   bool declared) {
    const double size = declared ? one_of({1.0, 8.0, 1000.0, 100000.0}) : one_of({1.0, 200.0});
    const int fraction_bits = declared ? one_of({16, 16, 8, 24}) : 16;
    const bool real = random_() % 4 != 0;
    const std::vector<double> drawn =
        values(shape, size, real ? std::ldexp(1, secret ? -fraction_bits : -30) : 1);
    const Array array = real ? Array(shape, drawn)
                             : Array(shape, std::vector<std::int64_t>(drawn.begin(), drawn.end()));
    const Bounds bounds = declared ? Bounds(-size, size) : Bounds();
    if (secret) {
      return {session.share(
                  array,
                  {.owner = one_of({0, 1, 2}), .bounds = bounds, .fraction_bits = fraction_bits}),
              array};
    }
    if (one_of({true, false})) return {constant(array), array};
    const Tensor fed = public_input("p" + std::to_string(random_()), shape,
                                    {.bounds = {-size, size}, .kind = array.kind()});
    session.feed(fed, array);
    return {fed, array};
  }

  void check(Session& session, const OpExample& example) {
    const bool declared = one_of({true, false});
    const std::size_t always_secret = random_() % example.shapes.size();
    std::vector<Tensor> tensors;
    std::vector<Array> arrays;
    std::ostringstream trace;
    for (const Shape& shape : example.shapes) {
      const bool secret =
          tensors.size() == always_secret || random_() % 3 != 0 || !op().mixes_secrecy;
      const auto [tensor, array] = operand(session, shape, secret, declared);
      tensors.push_back(tensor);
      arrays.push_back(array);
      trace << tensor << "; ";
    }
    SCOPED_TRACE(trace.str());
    const Tensor result = apply(op(), tensors, example.attributes);
    const Array expected = op().reference(*result.node(), arrays);
    const Array got = session.reveal(result, {.to = one_of<std::vector<Party>>({{}, {0}, {1, 2}})});
    ASSERT_EQ(got.shape(), expected.shape());
    if (expected.kind() == Kind::integer) {
      ASSERT_EQ(got, expected);
      return;
    }
    const Bounds bounds = held_bounds(result.type());
    const double rounding_of_doubles = declared ? bounds.magnitude() * 0x1p-50 : 1e-9;
    const double allowed =
        std::ldexp(op().error_ulps, -result.type().fraction_bits) + rounding_of_doubles;
    for (std::int64_t i = 0; i < got.size(); ++i) {
      ASSERT_NEAR(got.reals()[i], expected.reals()[i], allowed) << "element " << i;
      ASSERT_TRUE(bounds.low() <= got.reals()[i] && got.reals()[i] <= bounds.high());
    }
  }

  // The derivative of sum(op(operands) * weights) by one element, from the reference alone.
  double central_difference(const Node& node, std::vector<Array> operands, const Array& weights,
                            std::size_t operand, std::size_t element) const {
    constexpr double h = 0x1p-12;
    const std::vector<double> centre = operands[operand].values();
    double derivative = 0;
    for (const double side : {-h, h}) {
      std::vector<double> moved = centre;
      moved[element] += side;
      operands[operand] = Array(operands[operand].shape(), moved);
      const Array result = op().reference(node, operands);
      for (std::int64_t i = 0; i < result.size(); ++i)
        derivative += result.reals()[i] * weights.reals()[i] / (2 * side);
    }
    return derivative;
  }

  std::mt19937_64 random_{20240229};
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

TEST_P(Conformance, MatchesItsReferenceAcrossChunks) {
  Session session = simulation(1, false);
  for (const OpExample& example : op().examples(131, 67, 3))
    ASSERT_NO_FATAL_FAILURE(check(session, example));
}

TEST_P(Conformance, GradientMatchesFiniteDifferences) {
  ASSERT_TRUE(op().gradient);
  for (const std::array<std::int64_t, 3>& extents :
       {std::array<std::int64_t, 3>{2, 3, 4}, {3, 1, 2}, {1, 1, 1}, {0, 2, 1}, {3, 0, 2}}) {
    Session session = simulation(extents[0], extents[1] == 1);
    for (const OpExample& example : op().examples(extents[0], extents[1], extents[2])) {
      std::vector<Array> arrays;
      std::vector<Tensor> tensors;
      for (const Shape& shape : example.shapes) {
        tensors.push_back(session.share(arrays.emplace_back(shape, values(shape, 2, 0x1p-8))));
      }
      const Tensor result = apply(op(), tensors, example.attributes);
      const Array weights(result.shape(), values(result.shape(), 2, 0x1p-8));
      const Tensor loss =
          sum(result * (one_of({true, false}) ? constant(weights) : session.share(weights)));
      const std::vector<Tensor> slopes = gradients(loss, tensors);
      for (std::size_t operand = 0; operand < tensors.size(); ++operand) {
        const Array got = session.reveal(slopes[operand]);
        ASSERT_EQ(got.shape(), tensors[operand].shape());
        for (std::int64_t i = 0; i < got.size(); ++i) {
          ASSERT_NEAR(got.reals()[i],
                      central_difference(*result.node(), arrays, weights, operand, i), 8 * 0x1p-16)
              << result << ", operand " << operand << ", element " << i;
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EveryOp, Conformance, ::testing::ValuesIn(computed_ops()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace mpc::testing
