#include "layers/precision.h"

#include <algorithm>
#include <numeric>

#include "mpc/graph/op_def.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/op_classes.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "tercet/compare.h"

namespace mpc::layers {
namespace {

// The one secret operand of an op that only changes its units or its shape, or else null.
const Tensor* converted_by(const Node& node) {
  const auto is_secret = [](const Tensor& operand) { return operand.type().secret; };
  const bool converts =
      is_one_of(node, " scale elementwise_mul divide elementwise_add elementwise_sub reshape ");
  if (!converts || std::ranges::count_if(node.inputs, is_secret) != 1) return nullptr;
  return &*std::ranges::find_if(node.inputs, is_secret);
}

// In any units.
bool is_parameter(const Tensor& x) {
  const Node* node = x.node().get();
  while (const Tensor* source = converted_by(*node)) node = source->node().get();
  return node->op->source == Source::state;
}

Ints all_axes_but(const Tensor& x, std::int64_t kept) {
  Ints axes(x.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::erase(axes, kept);
  return axes;
}

// The other factor of a matrix product or a convolution, if the shapes suit.
std::optional<Weights> weights_for(const OpDef& op, const std::vector<Tensor>& factors,
                                   std::size_t data) {
  if (&op != &ops::matmul() && &op != &ops::conv2d()) return std::nullopt;
  const auto inner_axis = [&](std::size_t factor) -> std::int64_t {
    if (&op == &ops::conv2d()) return 1;
    return std::max<std::int64_t>(factors[factor].shape().rank() - (factor == 0 ? 1 : 2), 0);
  };
  const auto features = [&](std::size_t factor) {
    const Shape& shape = factors[factor].shape();
    return inner_axis(factor) < shape.rank() ? shape[inner_axis(factor)] : 0;
  };
  // The channels of a convolution in groups are taken together.
  const bool pair_up = features(0) == features(1);
  const auto axes = [&](std::size_t factor) {
    return all_axes_but(factors[factor], pair_up ? inner_axis(factor) : -1);
  };
  return Weights{factors[1 - data], axes(data), axes(1 - data)};
}

void round_precise_operands(const OpDef& op, std::vector<Tensor>& operands) {
  if (op.lower == nullptr || &op == &ops::to_fixed() || &op == &ops::mul() || &op == &ops::divide())
    return;
  const bool adds = &op == &ops::add() || &op == &ops::sub();
  int bits = 0;
  for (const Tensor& x : operands) {
    if (is_fixed(x) && !(adds && is_parameter(x)))
      bits = std::max({bits, x.type().fraction_bits, usual_fraction_bits});
  }
  for (std::size_t i = 0; bits > 0 && i < operands.size(); ++i) {
    if (operands[i].type().fraction_bits != precise) continue;
    const std::optional<Weights> weights = weights_for(op, operands, i);
    operands[i] =
        weights ? data_to_fixed(operands[i], bits, *weights) : data_to_fixed(operands[i], bits);
  }
}

// A parameter under such a function stands for a scale, which may be of any size.
void also_widen_scales(const OpDef& op, std::vector<Tensor>& operands) {
  if ((&op == &ops::exp() || &op == &ops::softplus()) && is_fixed(operands[0]) &&
      is_parameter(operands[0]))
    operands[0] = to_real(operands[0], {precise});
  round_precise_operands(op, operands);
}

// What follows the last weight, if it only changes the result's units, is done again precisely.
Tensor widened(const Tensor& x) {
  if (!is_fixed(x)) return x;
  const Node& node = *x.node();
  if (converted_by(node) == nullptr) return to_real(x, {precise});
  std::vector<Tensor> operands = node.inputs;
  for (Tensor& operand : operands) operand = widened(operand);
  return with_operands(node, operands);
}

}  // namespace

int parameter_bits(const Tensor& initial) {
  return is_fixed(initial) ? initial.type().fraction_bits : usual_fraction_bits;
}

bool MixedPrecision::is_on() { return OperandConversion::current() != nullptr; }

MixedPrecision::MixedPrecision(const std::vector<Tensor>& parameters,
                               const std::vector<Tensor>& inputs) {
  if (is_on() || std::ranges::none_of(parameters, is_fixed)) return;
  int bits = 0;
  for (const Tensor& x : inputs) {
    if (x.type().secret) bits = std::max(bits, x.node()->ancestral_bits);
  }
  const auto is_secret = [](const Tensor& x) { return x.type().secret; };
  widens_ = (bits == 0 || bits == precise) && std::ranges::any_of(inputs, is_secret);
  conversion_.emplace(widens_ ? also_widen_scales : round_precise_operands);
}

Tensor MixedPrecision::result(const Tensor& x) const { return widens_ ? widened(x) : x; }

}  // namespace mpc::layers
