#include "tercet/autograd.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc {
namespace {

void require_real(const Tensor& tensor) {
  if (tensor.type().kind != Kind::real) {
    throw InputError(fmt::format("gradients: {} holds integers or bits, which have no gradient",
                                 tensor.node()->describe()));
  }
}

// The real nodes through which a variable reaches the loss.
std::unordered_set<const Node*> on_paths(const std::vector<Tensor>& order,
                                         const std::vector<Tensor>& variables) {
  std::unordered_set<const Node*> found;
  for (const Tensor& tensor : order) {
    const Node& node = *tensor.node();
    const auto is_this = [&](const Tensor& variable) {
      return same_variable(*variable.node(), node);
    };
    const auto is_found = [&](const Tensor& input) { return found.contains(input.node().get()); };
    if (node.type.kind != Kind::real) continue;
    if (std::ranges::any_of(variables, is_this) ||
        (node.op->gradient != nullptr && std::ranges::any_of(node.inputs, is_found))) {
      found.insert(&node);
    }
  }
  return found;
}

// A gradient is value * factor. Every rule is linear in the upstream gradient, so a small public
// factor, such as a mean's 1/n, can wait until the end instead of rounding each element to nothing.
struct Gradient {
  Tensor value;
  double factor = 1;

  Tensor times(double number) const { return number == 1 ? value : scale(value, number); }
};

Gradient with_factor_out(const Tensor& value, double factor) {
  const Type& type = value.type();
  const double size = type.bounds.magnitude();
  const bool small_constant = !type.secret && type.bounds.low() == type.bounds.high() && size < 1 &&
                              size * std::abs(factor) > 0;
  if (!small_constant) return {value, factor};
  return {broadcast_to(constant(1.0), type.shape), factor * type.bounds.low()};
}

// Under the larger factor, so that nothing is scaled up.
Gradient operator+(const Gradient& x, const Gradient& y) {
  const double factor = std::abs(x.factor) >= std::abs(y.factor) ? x.factor : y.factor;
  return {x.times(x.factor / factor) + y.times(y.factor / factor), factor};
}

}  // namespace

std::vector<Tensor> gradients(const Tensor& loss, const std::vector<Tensor>& variables) {
  if (loss.shape().size() != 1) {
    throw ShapeError(fmt::format(
        "gradients: the loss has shape {}, but must be one number: take its mean or sum",
        to_string(loss.shape())));
  }
  require_real(loss);
  for (const Tensor& variable : variables) require_real(variable);

  const std::vector<Tensor> order = topological_order({loss});
  const std::unordered_set<const Node*> needed = on_paths(order, variables);
  std::unordered_map<const Node*, Gradient> totals;
  totals.emplace(loss.node().get(), Gradient{broadcast_to(constant(1.0), loss.shape())});
  for (const Tensor& tensor : std::views::reverse(order)) {
    const Node& node = *tensor.node();
    if (node.op->gradient == nullptr || !totals.contains(&node)) continue;
    const Gradient upstream = totals.at(&node);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Node* operand = node.inputs[i].node().get();
      if (!needed.contains(operand)) continue;
      const Gradient term =
          with_factor_out(node.op->gradient(tensor, upstream.value, i), upstream.factor);
      const auto [total, is_first] = totals.try_emplace(operand, term);
      if (!is_first) total->second = total->second + term;
    }
  }

  std::vector<Tensor> result;
  for (const Tensor& variable : variables) {
    // Several nodes may stand for one named state.
    std::optional<Gradient> sum;
    for (const Tensor& tensor : order) {
      const Node* node = tensor.node().get();
      if (!same_variable(*variable.node(), *node) || !totals.contains(node)) continue;
      sum = sum ? *sum + totals.at(node) : totals.at(node);
    }
    result.push_back(sum ? sum->times(sum->factor) : broadcast_to(constant(0.0), variable.shape()));
  }
  return result;
}

}  // namespace mpc
