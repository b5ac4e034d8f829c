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
#include "mpc/ops/builtin.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "tercet/compare.h"
#include "tercet/math.h"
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

// A gradient is value * factor * unit. Every rule is linear in the upstream gradient, so a small
// factor, such as a mean's 1/n, can wait until the end instead of rounding each element to nothing.
struct Gradient {
  Tensor value;
  double factor = 1;
  /// One precise secret.
  std::optional<Tensor> unit{};

  Tensor times(double number) const { return number == 1 ? value : scale(value, number); }

  // The whole of it, times `gain`. Fixed point is magnified before its last rounding.
  Tensor precisely(double gain) const {
    if (!value.type().secret) return unit ? times(factor * gain) * *unit : times(factor * gain);
    const double lift = std::ldexp(1.0, std::clamp(24 - value.type().fraction_bits, 0, 8));
    const Gradient whole{to_real(times(lift), {.fraction_bits = precise})};
    const double rest = factor * gain / lift;
    return unit ? whole.value * scale(*unit, rest) : whole.times(rest);
  }
};

Gradient with_factor_out(const Tensor& value, const Gradient& upstream) {
  const Type& type = value.type();
  const double size = type.bounds.magnitude();
  const bool small_constant = !type.secret && type.bounds.low() == type.bounds.high() && size < 1 &&
                              size * std::abs(upstream.factor) > 0;
  if (!small_constant) return {value, upstream.factor, upstream.unit};
  return {broadcast_to(constant(1.0), type.shape), upstream.factor * type.bounds.low(),
          upstream.unit};
}

// Under the larger factor, so that nothing is scaled up.
Gradient operator+(const Gradient& x, const Gradient& y) {
  const auto unit_of = [](const Gradient& each) { return each.unit ? each.unit->node() : nullptr; };
  if (unit_of(x) != unit_of(y)) return {x.precisely(1) + y.precisely(1)};
  const double factor = std::abs(x.factor) >= std::abs(y.factor) ? x.factor : y.factor;
  return {x.times(x.factor / factor) + y.times(y.factor / factor), factor, x.unit};
}

// A node's gradient takes the node's precision. Otherwise a precise one would be rounded by the
// first fixed-point secret that it met, and a precise loss would slow a whole network down.
Gradient for_node(Gradient upstream, const Tensor& tensor, bool keeps_digits) {
  const int bits = tensor.type().fraction_bits;
  Tensor& value = upstream.value;
  if (bits == 0 || (bits == precise) == (value.type().fraction_bits == precise)) return upstream;
  if (bits == precise) {
    const Node& node = *tensor.node();
    const auto would_round = [](const Tensor& x) { return bits_as_real(x) != precise; };
    if (value.type().secret) {
      value = to_real(value, {precise});
    } else if (node.op != &ops::to_real() && std::ranges::any_of(node.inputs, would_round)) {
      value = value + scale(tensor, 0);
    }
    return upstream;
  }
  if (keeps_digits && value.shape().size() > 0) {
    const Tensor size = mean(abs(value)) + 0x1p-60;
    value = value / size;
    upstream.unit = upstream.unit ? *upstream.unit * size : size;
  }
  value = to_fixed(value, std::max(bits, usual_fraction_bits));
  return upstream;
}

}  // namespace

std::vector<std::optional<Tensor>> sweep_backward(const Tensor& loss,
                                                  std::span<const Tensor> variables,
                                                  std::optional<double> gain) {
  const std::vector<Tensor> order = topological_order({loss});
  const std::vector<Nodes> nodes_of = occurrences(order, variables);
  const std::unordered_set<const Node*> needed = on_paths(order, nodes_of);
  std::unordered_map<const Node*, Gradient> totals;
  totals.emplace(loss.node().get(), Gradient{broadcast_to(constant(1.0), loss.shape())});
  for (const Tensor& tensor : std::views::reverse(order)) {
    const Node& node = *tensor.node();
    if (node.op->gradient == nullptr || !totals.contains(&node)) continue;
    const Gradient upstream = for_node(totals.at(&node), tensor, gain.has_value());
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Node* operand = node.inputs[i].node().get();
      if (!needed.contains(operand)) continue;
      const Gradient term = with_factor_out(node.op->gradient(tensor, upstream.value, i), upstream);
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
    if (sum) result[i] = gain ? sum->precisely(*gain) : sum->times(sum->factor);
  }
  return result;
}

}  // namespace mpc
