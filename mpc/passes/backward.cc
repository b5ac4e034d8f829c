#include "mpc/passes/backward.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "tercet/ops.h"

namespace mpc {
namespace {

using Nodes = std::vector<const Node*>;

// For each variable, the nodes that stand for it: several may, for a named state or input.
std::vector<Nodes> occurrences(const std::vector<Tensor>& order,
                               std::span<const Tensor> variables) {
  std::map<std::string_view, Nodes> named;
  for (const Tensor& tensor : order) {
    const Node& node = *tensor.node();
    if (node.op->source != Source::none && !is_anonymous(node)) named[node.name].push_back(&node);
  }
  std::vector<Nodes> found;
  for (const Tensor& variable : variables) {
    Nodes& nodes = found.emplace_back();
    for (const Node* node : named[variable.name()]) {
      if (same_variable(*variable.node(), *node)) nodes.push_back(node);
    }
    if (nodes.empty()) nodes.push_back(variable.node().get());
  }
  return found;
}

// The real nodes through which a variable reaches the loss.
std::unordered_set<const Node*> on_paths(const std::vector<Tensor>& order,
                                         const std::vector<Nodes>& variables) {
  std::unordered_set<const Node*> found;
  for (const Nodes& nodes : variables) found.insert(nodes.begin(), nodes.end());
  const auto is_found = [&](const Tensor& input) { return found.contains(input.node().get()); };
  for (const Tensor& tensor : order) {
    const Node& node = *tensor.node();
    if (node.type.kind == Kind::real && node.op->gradient != nullptr &&
        std::ranges::any_of(node.inputs, is_found)) {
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

std::vector<std::optional<Tensor>> sweep_backward(const Tensor& loss,
                                                  std::span<const Tensor> variables, double gain) {
  const std::vector<Tensor> order = topological_order({loss});
  const std::vector<Nodes> nodes_of = occurrences(order, variables);
  const std::unordered_set<const Node*> needed = on_paths(order, nodes_of);
  std::unordered_map<const Node*, Gradient> totals;
  totals.emplace(loss.node().get(), Gradient{broadcast_to(constant(1.0), loss.shape())});
  for (const Tensor& tensor : std::views::reverse(order)) {
    const Node& node = *tensor.node();
    if (node.op->gradient == nullptr || !totals.contains(&node)) continue;
    Gradient upstream = totals.at(&node);
    // Otherwise the first integer or fixed-point secret that it met would round it.
    if (node.type.fraction_bits == precise && upstream.value.type().fraction_bits != precise)
      upstream.value = upstream.value + scale(tensor, 0);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Node* operand = node.inputs[i].node().get();
      if (!needed.contains(operand)) continue;
      const Gradient term =
          with_factor_out(node.op->gradient(tensor, upstream.value, i), upstream.factor);
      const auto [total, is_first] = totals.try_emplace(operand, term);
      if (!is_first) total->second = total->second + term;
    }
  }

  std::vector<std::optional<Tensor>> result(variables.size());
  for (std::size_t i = 0; i < variables.size(); ++i) {
    std::optional<Gradient> sum;
    for (const Node* node : nodes_of[i]) {
      if (totals.contains(node)) sum = sum ? *sum + totals.at(node) : totals.at(node);
    }
    if (sum) result[i] = sum->times(sum->factor * gain);
  }
  return result;
}

}  // namespace mpc
