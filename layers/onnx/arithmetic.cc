// The ops that work element by element.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <set>

#include "layers/onnx/operators.h"
#include "mpc/graph/node.h"

namespace mpc::onnx {
namespace {

using Unary = Tensor (*)(const Tensor&, const NameOptions&);
using Binary = Tensor (*)(const detail::Operand&, const detail::Operand&, const NameOptions&);
using Logical = Tensor (*)(const Tensor&, const Tensor&, const NameOptions&);

template <Unary function>
Outputs of_any(const Call& call) {
  return {function(call[0], {})};
}

template <Unary function>
Outputs of_secret(const Call& call) {
  return {function(as_secret(call[0]), {})};
}

template <Binary function>
Outputs of_each_pair(const Call& call) {
  const std::vector<Tensor> all = call.all();
  Tensor result = all[0];
  for (std::size_t i = 1; i < all.size(); ++i) result = function(result, all[i], {});
  return {result};
}

template <Logical function>
Outputs of_bits(const Call& call) {
  return {function(as_bits(call[0]), as_bits(call[1]), {})};
}

Tensor total_of(const std::vector<Tensor>& terms) {
  Tensor total = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) total = total + terms[i];
  return total;
}

// For ops whose second operand is one number in ours, and a tensor in ONNX.
Tensor for_each_value(const Call& call, const std::function<Tensor(const Tensor&, double)>& op) {
  const std::vector<double> all = call.known(1).values();
  const std::set<double> values(all.begin(), all.end());
  require(!values.empty() && values.size() <= 64, "its second input must have 1 to 64 values");
  const Tensor ones = broadcast_to(constant(1), call[1].shape());
  if (values.size() == 1) return op(call[0], *values.begin()) * ones;
  std::vector<Tensor> terms;
  for (const double value : values) {
    const Tensor here = call[1] == value;
    terms.push_back(where(here, op(where(here, call[0], 1), value), 0));
  }
  return total_of(terms);
}

Tensor truncated_quotient(const Tensor& x, double divisor) {
  require(std::abs(divisor) <= 0x1p53, "its divisor is past 2^53");
  const auto size = static_cast<std::int64_t>(std::abs(divisor));
  return floor_divide(abs(x), size) * sign(x) * (divisor < 0 ? -1 : 1);
}

// A scaler's result is of size 1, so an ulp of its data must stay small after the division.
void require_fine_data(const Call& call) {
  const Type& data = call[0].type();
  if (call.integer("standardizes", 0) == 0 || call[1].type().secret || !data.secret) return;
  for (const double deviation : call.known(1).values()) {
    require(
        std::ldexp(std::abs(deviation), data.fraction_bits) >= 50,
        fmt::format("it scales a column whose spread, {:.2g}, is too small for {} fraction bits; "
                    "share the data with more",
                    deviation, data.fraction_bits));
  }
}

Outputs quotient(const Call& call) {
  require_fine_data(call);
  if (call[0].type().kind == Kind::real) return {divide(call[0], call[1])};
  return {for_each_value(call, truncated_quotient)};
}

Tensor power_of(const Tensor& x, double exponent) {
  if (x.type().kind == Kind::real) return pow(as_secret(x), exponent);
  require(exponent >= 0 && exponent <= 64 && exponent == std::floor(exponent),
          "the exponent of an integer must be a whole number from 0 to 64");
  Tensor product = x * 0 + 1;
  for (int i = 0; i < static_cast<int>(exponent); ++i) product = product * x;
  return product;
}

// A secret exponent was learned, and is hardly ever whole. So no base may be negative.
Outputs raised_to(const Call& call) {
  if (!call[1].type().secret || call[1].type().kind != Kind::real)
    return {for_each_value(call, power_of)};
  require(call[0].type().kind == Kind::real, "the exponent of an integer must not be secret");
  const int own_bits =
      std::max(bits_as_real(call[0].type().secret ? call[0] : call[1]), usual_fraction_bits);
  const Tensor x = to_real(as_secret(call[0]), {.fraction_bits = std::max(own_bits, 20)});
  const Tensor vanishes = (x == 0) & (call[1] > 0);
  const Tensor logarithm = log(where(vanishes, 1, x), {"the base of Pow"}) * call[1];
  const Tensor power = exp(to_real(logarithm, {.fraction_bits = x.type().fraction_bits}));
  return {to_real(where(vanishes, 0, power), {.fraction_bits = own_bits})};
}

// Exporters write the largest float, or infinity, for no limit.
Outputs clipped(const Call& call) {
  const auto limit = [&](std::size_t input, int sign) -> std::optional<Tensor> {
    if (!call.has(input)) return std::nullopt;
    if (!call[input].type().secret && sign * call.known(input).item() > 9e18) return std::nullopt;
    return reshape(call[input], {});
  };
  const std::optional<Tensor> low = limit(1, -1);
  const std::optional<Tensor> high = limit(2, 1);
  if (low && high) return {clip(call[0], *low, *high)};
  return {low ? maximum(call[0], *low) : (high ? minimum(call[0], *high) : call[0])};
}

Tensor leaky(const Tensor& x, const Tensor& slope) {
  const Tensor positive = relu(x);
  return positive + slope * (x - positive);
}

Outputs learned_leak(const Call& call) {
  require(call.opset() >= 7,
          "before operator set 7 it broadcasts otherwise; export with a later one");
  return {leaky(call[0], call[1])};
}

Outputs smooth_relu(const Call& call) {
  const Tensor x = as_secret(call[0]);
  if (call.text("approximate", "none") == "none") return {gelu(x)};
  const Tensor near = clip(x, -10, 10);
  const Tensor inner = (near + 0.044715 * (near * near * near)) * std::sqrt(2 / std::numbers::pi);
  return {x * sigmoid(inner * 2)};
}

Outputs exponential_unit(const Call& call) {
  const Tensor positive = relu(as_secret(call[0]));
  return {positive + call.real("alpha", 1) * (exp(call[0] - positive) - 1)};
}

Outputs soft_plus(const Call& call) {
  const Tensor x = as_secret(call[0]);
  return {relu(x) + log(1 + exp(-abs(x)))};
}

Tensor of_kind(const Tensor& x, Kind kind) {
  if (kind == x.type().kind) return x;
  return kind == Kind::bit ? to_bit(x) : (kind == Kind::real ? to_real(x) : to_integer(x));
}

// By the numbers of TensorProto.DataType.
Outputs cast(const Call& call) {
  const std::int64_t to = call.integer("to");
  return {
      of_kind(call[0], to == 9 ? Kind::bit : (to == 6 || to == 7 ? Kind::integer : Kind::real))};
}

Outputs inactive_dropout(const Call& call) {
  require(!call.has(2) || call.known(2).item() == 0 || (call.has(1) && call.known(1).item() == 0),
          "it is in training mode; export for inference");
  return {call[0], to_bit(broadcast_to(constant(1), call[0].shape()))};
}

}  // namespace

Operators arithmetic_operators() {
  return {
      {"Abs", {of_any<abs>}},
      {"Add", {[](const Call& call) -> Outputs { return {call[0] + call[1]}; }}},
      {"And", {of_bits<logical_and>}},
      {"Cast", {cast, "to=1|6|7|9|10|11|16 saturate round_mode"}},
      {"Ceil", {of_any<ceil>}},
      {"Clip", {clipped, "min max"}},
      {"Div", {quotient}},
      {"Dropout", {inactive_dropout, "ratio seed", 2, {1, 2}}},
      {"Elu", {exponential_unit, "alpha"}},
      {"Equal", {of_each_pair<equal>}},
      {"Erf", {of_secret<erf>}},
      {"Exp", {of_secret<exp>}},
      {"Floor", {of_any<floor>}},
      {"Gelu", {smooth_relu, "approximate=none|tanh"}},
      {"Greater", {of_each_pair<greater>}},
      {"GreaterOrEqual", {of_each_pair<greater_equal>}},
      {"HardSigmoid",
       {[](const Call& call) -> Outputs {
          return {clip(call[0] * call.real("alpha", 0.2) + call.real("beta", 0.5), 0, 1)};
        },
        "alpha beta"}},
      {"HardSwish",
       {[](const Call& call) -> Outputs { return {call[0] * clip(call[0] + 3, 0, 6) / 6}; }}},
      {"Identity", {[](const Call& call) -> Outputs { return {call[0]}; }}},
      {"LeakyRelu",
       {[](const Call& call) -> Outputs {
          return {leaky(call[0], constant(call.real("alpha", 0.01)))};
        },
        "alpha"}},
      {"Less", {of_each_pair<less>}},
      {"LessOrEqual", {of_each_pair<less_equal>}},
      {"Log", {of_secret<log>}},
      {"Max", {of_each_pair<maximum>}},
      {"Mean", {[](const Call& call) -> Outputs {
         return {total_of(call.all()) / static_cast<double>(call.all().size())};
       }}},
      {"Min", {of_each_pair<minimum>}},
      {"Mul", {[](const Call& call) -> Outputs { return {call[0] * call[1]}; }}},
      {"Neg", {[](const Call& call) -> Outputs { return {-call[0]}; }}},
      {"Not", {[](const Call& call) -> Outputs { return {!as_bits(call[0])}; }}},
      {"Or", {of_bits<logical_or>}},
      {"PRelu", {learned_leak}},
      {"Pow", {raised_to}},
      {"Reciprocal", {of_any<reciprocal>}},
      {"Relu", {of_any<relu>}},
      {"Round", {of_any<round>}},
      {"Sigmoid", {of_secret<sigmoid>}},
      {"Sign", {of_any<sign>}},
      {"Softplus", {soft_plus}},
      {"Sqrt", {of_any<sqrt>}},
      {"Sub", {[](const Call& call) -> Outputs { return {call[0] - call[1]}; }}},
      {"Sum", {[](const Call& call) -> Outputs { return {total_of(call.all())}; }}},
      {"Tanh", {of_secret<tanh>}},
      {"Where",
       {[](const Call& call) -> Outputs { return {where(as_bits(call[0]), call[1], call[2])}; }}},
      {"Xor", {of_bits<logical_xor>}},
  };
}

}  // namespace mpc::onnx
