#include "layers/precision.h"

#include <algorithm>
#include <numeric>

#include "mpc/graph/op_def.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "tercet/compare.h"

namespace mpc::layers {
namespace {

bool is_fixed(const Tensor& x) {
  return x.type().fraction_bits > 0 && x.type().fraction_bits != precise;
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
  int bits = 0;
  for (const Tensor& x : operands) {
    if (is_fixed(x)) bits = std::max({bits, x.type().fraction_bits, usual_fraction_bits});
  }
  for (std::size_t i = 0; bits > 0 && i < operands.size(); ++i) {
    if (operands[i].type().fraction_bits != precise) continue;
    const std::optional<Weights> weights = weights_for(op, operands, i);
    operands[i] =
        weights ? data_to_fixed(operands[i], bits, *weights) : data_to_fixed(operands[i], bits);
  }
}

}  // namespace

int parameter_bits(const Tensor& initial) {
  return is_fixed(initial) ? initial.type().fraction_bits : usual_fraction_bits;
}

bool MixedPrecision::is_on() { return OperandConversion::current() == round_precise_operands; }

MixedPrecision::MixedPrecision(const std::vector<Tensor>& parameters,
                               const std::vector<Tensor>& inputs) {
  if (is_on() || std::ranges::none_of(parameters, is_fixed)) return;
  conversion_.emplace(round_precise_operands);
  int bits = 0;
  for (const Tensor& x : inputs) {
    if (x.type().secret) bits = std::max(bits, x.node()->ancestral_bits);
  }
  const auto is_secret = [](const Tensor& x) { return x.type().secret; };
  widens_ = (bits == 0 || bits == precise) && std::ranges::any_of(inputs, is_secret);
}

Tensor MixedPrecision::result(const Tensor& x) const {
  return widens_ && is_fixed(x) ? to_real(x, {.fraction_bits = precise}) : x;
}

}  // namespace mpc::layers
