#include "mpc/ops/precise/mixed_precision.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "mpc/core/encoding.h"
#include "mpc/core/precise.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_lowering.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/math.h"

namespace mpc {
namespace {

constexpr std::string_view below_zero = "an argument is negative, and has no logarithm";

// The rounding of a feature times its weight, or the reverse, may be this much without a closer
// look.
constexpr double harmless_error = 1.0 / 32;

std::string too_small_for(int fraction_bits) {
  return fmt::format(
      "a module's input is mostly below {:.1e}, and its {} fraction bits would destroy it: scale "
      "the data to about 1, or give the module more fraction bits",
      std::ldexp(least_data_ulps, -fraction_bits), fraction_bits);
}

std::string magnified_by_weights(int fraction_bits) {
  return fmt::format(
      "a feature of a module's input is so small beside its weights, or so large, that {} fraction "
      "bits would destroy it: scale it to about 1, or give the module more fraction bits",
      fraction_bits);
}

Type fixed_type(const Node& node) {
  const auto bits = node.attribute<std::int64_t>("fraction_bits");
  if (bits == precise) throw InputError("its result is not precise");
  require_fraction_bits(bits);
  Type type = result_type(node, node.operand(0).shape, operand_bounds(node, 0), Kind::real);
  if (node.inputs.size() > 1) {
    const auto features = [&](std::size_t operand, const char* axes) {
      return reduced_shape(node.operand(operand).shape, node.attribute<Ints>(axes), false).size();
    };
    if (!node.operand(0).secret || !is_fixed(node.inputs[1]))
      throw InputError("only secret data has weights, which are secret and fixed point");
    if (features(0, "axes") != features(1, "weight_axes"))
      throw ShapeError("its data and its weights differ in their features");
  }
  if (!type.secret) return type;
  type.fraction_bits = static_cast<int>(bits);
  if (node.attribute<bool>("data"))
    type.bounds = type.bounds + within(std::ldexp(1.0, -type.fraction_bits));
  return type;
}

// Each party sums the squares of its own shares. If they wrap, the total is as good as random, and
// so is not small.
Expr total_squares(Expr x, const Shape& shape, const Ints& axes) {
  const Expr squares = (x.words() * x).assume({0, 1}).scale(1, 1, 2 * precise);
  return squares.sum(shape, axes).words().from_words(2 * precise, within(0x1p96));
}

// One number may be small by chance.
void require_digits(Expr x, int fraction_bits) {
  if (x.size() < 2) return;
  const auto count = static_cast<std::int64_t>(x.size());
  const Expr total = total_squares(x, {count}, {0});
  const double least = std::ldexp(least_data_ulps, -fraction_bits);
  ((-total).negative() * (total - static_cast<double>(count) * least * least).negative())
      .require({0, 0}, too_small_for(fraction_bits));
}

// Rounding moves a feature by up to an ulp, unless it is 0, and a weight by half of one. The square
// of each, times the mean square of the other, is what it adds to the square of a result's error.
// In all, that error may be 3% of what the features add to the result, plus the harmless error.
void require_features(const Node& node, Expr x, Expr weights) {
  const Shape features{static_cast<std::int64_t>(
      reduced_shape(node.operand(0).shape, node.attribute<Ints>("axes"), false).size())};
  const auto mean_squares = [&](Expr values, std::size_t operand, const char* axes) {
    const Expr settled = values.settle(precise);
    return (settled * settled)
        .sum(node.operand(operand).shape, node.attribute<Ints>(axes))
        .scale(static_cast<double>(features[0]), static_cast<double>(values.size()), precise)
        .settle();
  };
  const Expr data = mean_squares(x, 0, "axes");
  const Expr gains = mean_squares(weights, 1, "weight_axes");
  const int bits = node.type.fraction_bits;
  const Expr rounding = std::ldexp(1.0, -2 * bits) * (-data).negative().settle(precise);
  // Beyond these sizes neither is lost, and their product would not fit.
  const Expr counted = (data - (data - 0x1p40).relu()).assume({0, 0x1p40});
  const Expr capped = (gains - (gains - 0x1p60).relu()).assume({0, 0x1p60});
  const double half_ulp = std::ldexp(0.5, -node.operand(1).fraction_bits);
  const Expr margins = (1e-3 * counted - rounding) * capped - (half_ulp * half_ulp / 3) * counted;
  margins.sum(features, {0})
      .require({-harmless_error * harmless_error, infinity}, magnified_by_weights(bits));
}

Wire lower_fixed(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const int bits = node.type.fraction_bits;
  if (!node.attribute<bool>("data")) return plan.settle(operands[0], bits);
  const Wire rounded = plan.once(operands[0], fmt::format("data with {}", bits), [&] {
    return std::vector{plan.settle_roughly(operands[0], bits)};
  })[0];
  const Type& given = node.operand(0);
  if (!is_precise(given.fraction_bits) || earlier_bits(node.inputs[0])) return rounded;

  const Expr x = Expr::operand(plan, operands, 0);
  const bool weighed = operands.size() > 1 && node.operand(1).shape.size() > 0;
  if (!given.bounds.known() || (weighed && !node.operand(1).bounds.known())) {
    plan.once(x, fmt::format("digits for {}", bits), [&] {
      require_digits(x, bits);
      return std::vector<Wire>();
    });
  }
  if (!weighed) return rounded;
  const Expr weights(plan, operands[1]);
  const double most_weight = std::ldexp(harmless_error, bits);
  const double most_data = std::ldexp(2 * harmless_error, weights.fraction_bits());
  if (plan.is_fast()) {
    plan.guard(weights, most_weight);
    plan.guard(rounded, most_data);
  } else if (weights.bounds().magnitude() > most_weight || x.bounds().magnitude() > most_data) {
    require_features(node, x, weights);
  }
  return rounded;
}

Attributes as_data(const Tensor& x, int fraction_bits) {
  const double size = x.type().bounds.magnitude();
  if (size > 0 && size < std::ldexp(least_data_ulps, -fraction_bits) && !earlier_bits(x))
    throw InputError(too_small_for(fraction_bits));
  return {{"fraction_bits", std::int64_t{fraction_bits}}, {"data", true}};
}

// Bounds may be an ulp short, so one ulp would not keep the sum positive.
double lift_of(const Node& node) { return std::ldexp(2.0, -node.operand(0).fraction_bits); }

Type rough_log_type(const Node& node) {
  require_secret_operand(node);
  const Bounds x =
      clamped(operand_bounds(node, 0), {0, computable(node.operand(0).fraction_bits).high()});
  Type type = real_type(
      node, {std::log(x.low() + lift_of(node) / 2), std::log(x.high() + lift_of(node))}, 1e-7);
  type.fraction_bits = most_fitted_bits;
  return type;
}

Wire lower_rough_log(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const double lift = lift_of(node);
  const Expr x = comparable({plan, operands[0]}).require({0, infinity}, below_zero);
  const Expr positive = (x + lift).settle().assume({lift / 2, infinity});
  return plan.scale(plan.rough_log2(positive), std::numbers::ln2, 1, node.type.fraction_bits);
}

}  // namespace

const OpDef& ops::to_fixed() {
  static const OpDef op{
      .name = "mpc_to_fixed",
      .summary = "x with `fraction_bits`, inside a module or as its `data`, whose weights are y",
      .arity = {1, 2},
      .defaults = {{"fraction_bits", std::int64_t{usual_fraction_bits}},
                   {"data", false},
                   {"axes", Ints()},
                   {"weight_axes", Ints()}},
      .infer = fixed_type,
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands.first(1),
                             [](std::span<const Exact> x) { return x[0]; });
          },
      .lower = lower_fixed,
      .gradient = [](const Tensor&, const Tensor& upstream, std::size_t) { return upstream; },
      .differentiable = 1,
      .error_ulps = 1.5,
      .domain = "x fits the new type; `data` without bounds is zeros, or mostly above 4 ulps",
      .sample_domain = {0.25, 1e5},
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t) {
            return std::vector<OpExample>{{{{a, b}}, {{"fraction_bits", std::int64_t{20}}}},
                                          {{{a, b}}, {{"data", true}}},
                                          {{Shape{}}, {{"data", true}}}};
          },
  };
  return op;
}

const OpDef& ops::rough_log() {
  static const OpDef op{
      .name = "mpc_rough_log",
      .summary = "ln(x + 2 ulps), with 20 fraction bits even if x is precise",
      .arity = {1},
      .needs_secret = true,
      .infer = rough_log_type,
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return real_map(node, operands, [&](double x) {
              require_in_domain(x >= 0, node, below_zero);
              return std::log(x + lift_of(node));
            });
          },
      .lower = lower_rough_log,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            return upstream / (result.node()->inputs[0] + lift_of(*result.node()));
          },
      .error_ulps = real_error_ulps,
      .error_relative = real_error_relative,
      .domain = "x >= 0",
      .sample_domain = {0, 1e5},
      .examples = single_examples,
  };
  return op;
}

Tensor to_fixed(const Tensor& x, int fraction_bits) {
  return apply(ops::to_fixed(), {x}, {{"fraction_bits", std::int64_t{fraction_bits}}});
}

Tensor data_to_fixed(const Tensor& x, int fraction_bits) {
  return apply(ops::to_fixed(), {x}, as_data(x, fraction_bits));
}

Tensor data_to_fixed(const Tensor& x, int fraction_bits, const Weights& weights) {
  Attributes attributes = as_data(x, fraction_bits);
  attributes.insert({{"axes", weights.axes}, {"weight_axes", weights.own_axes}});
  return apply(ops::to_fixed(), {x, all_places(weights.values)}, attributes);
}

std::optional<int> earlier_bits(const Tensor& x) {
  const Node* node = all_places(x).node().get();
  while (node->op == &ops::reshape()) node = node->inputs[0].node().get();
  if (node->op != &ops::to_real() || !is_precise(node->type.fraction_bits)) return std::nullopt;
  const int bits = node->operand(0).fraction_bits;
  return bits == 0 || is_precise(bits) ? std::nullopt : std::optional(bits);
}

Tensor rough_log(const Tensor& x) { return apply(ops::rough_log(), {x}); }

}  // namespace mpc
