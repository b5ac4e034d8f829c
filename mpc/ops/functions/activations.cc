#include <algorithm>
#include <cmath>
#include <numbers>

#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_lowering.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"
#include "mpc/protocols/common/tables.h"
#include "tercet/math.h"

// Each is a series on an interval around zero, and an asymptote on either side of it.
namespace mpc {
namespace {

struct Curve {
  double (*function)(double);
  /// For results of up to 16 fraction bits, and for those of more.
  const FourierSeries* coarse;
  const FourierSeries* fine;
  /// The value on the left. On the right it is 1 if the range ends there, and otherwise x.
  double left;
  double least;
  double most;
  /// The function falls until here, and then rises.
  double turning_point = -infinity;

  Bounds range() const { return {least, most}; }
};

constexpr Curve sigmoid_curve{[](double x) { return 1 / (1 + std::exp(-x)); },
                              &function_tables::sigmoid_16,
                              &function_tables::sigmoid_20,
                              0,
                              0,
                              1};
constexpr Curve tanh_curve{[](double x) { return std::tanh(x); },
                           &function_tables::tanh_16,
                           &function_tables::tanh_20,
                           -1,
                           -1,
                           1};
constexpr Curve erf_curve{[](double x) { return std::erf(x); },
                          &function_tables::erf_16,
                          &function_tables::erf_20,
                          -1,
                          -1,
                          1};
constexpr Curve gelu_curve{
    [](double x) { return x < -40 ? 0 : x * std::erfc(-x / std::numbers::sqrt2) / 2; },
    &function_tables::gelu_16,
    &function_tables::gelu_20,
    0,
    -0.171875,
    infinity,
    -0.75179};

template <const Curve& curve>
Type infer_curve(const Node& node) {
  require_secret_operand(node);
  const Bounds x = operand_bounds(node, 0);
  const double least = curve.function(std::clamp(curve.turning_point, x.low(), x.high()));
  const double most = std::max({least, curve.function(x.low()), curve.function(x.high())});
  return fitted_type(node, {least, most}, 0x1p-16, curve.range());
}

Expr lower_curve(const Curve& curve, Expr x, int bits) {
  const FourierSeries& table = bits <= 16 ? *curve.coarse : *curve.fine;
  const Expr left = below(x, table.low);
  const Expr right = above(x, table.high);
  const Expr inside = (1 - left - right).assume({0, 1});
  const Expr fitted = x.assume({table.low, table.high})
                          .series(table, clamped(curve.range(), within(table.high + 1)), bits);
  const Expr tail = curve.range().known()
                        ? right + curve.left * left
                        : flagged(right, x).assume({0, infinity}).scale(1, 1, bits);
  const Expr middle = flagged(inside, fitted);
  return (middle + tail).assume(hull(middle.bounds(), tail.bounds()));
}

template <const Curve& curve>
OpDef curve_op(std::string_view name, std::string_view summary,
               decltype(OpDef::gradient) gradient) {
  return {
      .name = name,
      .summary = summary,
      .arity = {1},
      .needs_secret = true,
      .infer = infer_curve<curve>,
      .reference = [](const Node& node,
                      std::span<const Array> x) { return real_map(node, x, curve.function); },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> x) -> Wire {
        return lower_curve(curve, comparable({plan, x[0]}), node.type.fraction_bits);
      },
      .gradient = gradient,
      .error_ulps = real_error_ulps,
      .error_relative = real_error_relative,
      .examples = single_examples,
  };
}

// The operand, cut off where a bell curve has long vanished, so that its square cannot overflow.
Tensor near_zero(const Tensor& result) {
  const Tensor& x = result.node()->inputs[0];
  return contains(within(8), x.type().bounds) ? x : clip(x, -8, 8);
}

}  // namespace

const OpDef& ops::sigmoid() {
  static const OpDef op =
      curve_op<sigmoid_curve>("mpc_sigmoid", "1 / (1 + e^-x), with at most 20 fraction bits",
                              [](const Tensor& y, const Tensor& upstream, std::size_t) {
                                return upstream * (y * (1 - y));
                              });
  return op;
}

const OpDef& ops::tanh() {
  static const OpDef op = curve_op<tanh_curve>(
      "mpc_tanh", "The hyperbolic tangent, with at most 20 fraction bits",
      [](const Tensor& y, const Tensor& upstream, std::size_t) { return upstream * (1 - y * y); });
  return op;
}

const OpDef& ops::erf() {
  static const OpDef op = curve_op<erf_curve>(
      "mpc_erf", "The error function, with at most 20 fraction bits",
      [](const Tensor& y, const Tensor& upstream, std::size_t) {
        return (2 * std::numbers::inv_sqrtpi * upstream) * mpc::exp(-mpc::square(near_zero(y)));
      });
  return op;
}

const OpDef& ops::gelu() {
  static const OpDef op = curve_op<gelu_curve>(
      "mpc_gelu", "x times the normal distribution function of x, with at most 20 fraction bits",
      [](const Tensor& y, const Tensor& upstream, std::size_t) {
        const Tensor z = near_zero(y) / std::numbers::sqrt2;
        const Tensor bell = z * mpc::exp(-mpc::square(z));
        return upstream * ((1 + mpc::erf(z)) / 2 + std::numbers::inv_sqrtpi * bell);
      });
  return op;
}

Tensor sigmoid(const Tensor& x, const NameOptions& options) {
  return apply(ops::sigmoid(), {x}, {}, options.name);
}

Tensor tanh(const Tensor& x, const NameOptions& options) {
  return apply(ops::tanh(), {x}, {}, options.name);
}

Tensor erf(const Tensor& x, const NameOptions& options) {
  return apply(ops::erf(), {x}, {}, options.name);
}

Tensor gelu(const Tensor& x, const NameOptions& options) {
  return apply(ops::gelu(), {x}, {}, options.name);
}

}  // namespace mpc
