#include "mpc/passes/backward.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/op_classes.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "mpc/passes/faint_gradients.h"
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

std::size_t differentiable(const Node& node) {
  return std::min(node.inputs.size(), node.op->differentiable);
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
        std::ranges::any_of(node.inputs | std::views::take(differentiable(node)), is_found)) {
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
  /// Whether the learning rate is in it.
  bool stepped = false;

  Tensor times(double number) const { return number == 1 ? value : scale(value, number); }

  // The whole of it, times `gain`. Fixed point gets more bits for its last rounding.
  Tensor precisely(double gain) const {
    if (!value.type().secret) return unit ? times(factor * gain) * *unit : times(factor * gain);
    const int bits = value.type().fraction_bits;
    const Tensor finer = bits > 0 && bits < 24 ? to_fixed(value, std::min(bits + 8, 24)) : value;
    const Gradient whole{to_real(finer, {.fraction_bits = precise})};
    return unit ? whole.value * scale(*unit, factor * gain) : whole.times(factor * gain);
  }
};

Gradient with_factor_out(const Tensor& value, Gradient upstream) {
  const Type& type = value.type();
  const double size = type.bounds.magnitude();
  const bool small_constant = !type.secret && type.bounds.low() == type.bounds.high() && size < 1 &&
                              size * std::abs(upstream.factor) > 0;
  upstream.value = small_constant ? broadcast_to(constant(1.0), type.shape) : value;
  if (small_constant) upstream.factor *= type.bounds.low();
  return upstream;
}

// A rate that changes between runs costs as much again to apply as the rounding of a product does,
// and a power of two costs nothing. So where a gradient is much smaller than the variables, it
// takes the rate over its usual size, and leaves them only a power of two.
class StepSize {
 public:
  StepSize(const Tensor& rate, double usual, const Tensor& loss, std::span<const Tensor> variables)
      : rate_(rate), usual_(usual) {
    // Of a table that is looked up by public ids, only a few rows are rounded.
    std::unordered_set<const Node*> tables;
    for (const Tensor& tensor : topological_order({loss})) {
      const Node& node = *tensor.node();
      if (node.op == &ops::take() && !node.operand(0).secret)
        tables.insert(node.inputs[1].node().get());
    }
    for (const Tensor& x : variables) {
      if (is_fixed(x) && !tables.contains(x.node().get())) elements_ += x.shape().size();
    }
  }

  Gradient applied_early(const Gradient& slope) const {
    // Beyond these, a product has no room for a velocity to join its rounding.
    constexpr int least_shift = 5;
    constexpr int most_shift = 20;
    constexpr std::int64_t least_saving = 4096;
    const Tensor& value = slope.value;
    const int shift =
        std::min(-std::ilogb(std::abs(slope.factor) * usual_ * std::numbers::sqrt2), most_shift);
    if (slope.stepped || !value.type().secret || !is_fixed(value) || shift < least_shift ||
        elements_ < 2 * value.shape().size() + least_saving) {
      return slope;
    }
    return {
        .value = apply(ops::times_rate(), {value, scale(rate_, std::ldexp(slope.factor, shift))}),
        .factor = std::ldexp(1.0, -shift),
        .stepped = true};
  }

  Gradient applied(const Gradient& slope) const {
    return slope.stepped ? slope
                         : Gradient{.value = slope.times(slope.factor) * rate_, .stepped = true};
  }

 private:
  Tensor rate_;
  double usual_;
  std::int64_t elements_ = 0;
};

// The slope of such an op may be far below an ulp of its result.
bool levels_off(const Node& node) {
  return is_one_of(node,
                   " sigmoid tanh erf gelu softplus softmax log_softmax softmax_cross_entropy ");
}

class Backward {
 public:
  Backward(const Tensor& loss, std::span<const Tensor> variables, Sweep sweep,
           std::optional<StepSize> rate)
      : sweep_(sweep),
        rate_(std::move(rate)),
        order_(topological_order({loss})),
        nodes_of_(occurrences(order_, variables)),
        needed_(on_paths(order_, nodes_of_)) {
    for (std::size_t i = 0; i < nodes_of_.size(); ++i) {
      for (const Node* node : nodes_of_[i]) variables_.emplace(node, i);
    }
    totals_.emplace(loss.node().get(), Gradient{broadcast_to(constant(1.0), loss.shape())});
    for (const Tensor& tensor : std::views::reverse(order_)) pass_through(tensor);
  }

  std::vector<std::optional<Tensor>> results(double gain) const {
    std::vector<std::optional<Tensor>> all;
    for (const Nodes& nodes : nodes_of_) {
      std::optional<Gradient> sum;
      for (const Node* node : nodes) {
        if (totals_.contains(node)) sum = sum ? joined(*sum, totals_.at(node)) : totals_.at(node);
      }
      all.emplace_back();
      if (sum && rate_) sum = rate_->applied(*sum);
      if (sum)
        all.back() = sweep_ == Sweep::plain ? sum->times(sum->factor * gain) : sum->precisely(gain);
    }
    if (sweep_ == Sweep::scaled) all.push_back(faint_.count());
    return all;
  }

 private:
  void pass_through(const Tensor& tensor) {
    const Node& node = *tensor.node();
    if (node.op->gradient == nullptr || !totals_.contains(&node)) return;
    const Tensor result = for_slopes(tensor);
    Gradient upstream = for_node(totals_.at(&node), result);
    if (rate_ && is_fixed(tensor)) upstream = rate_->applied_early(upstream);
    if (sweep_ == Sweep::scaled && is_fixed(tensor) && is_one_of(node, " sigmoid tanh "))
      faint_.passes(node.op->gradient(tensor, broadcast_to(constant(1.0), tensor.shape()), 0));
    for (std::size_t i = 0; i < differentiable(node); ++i) {
      const Node* operand = node.inputs[i].node().get();
      if (!needed_.contains(operand)) continue;
      const Gradient term = with_factor_out(node.op->gradient(result, upstream.value, i), upstream);
      const auto [total, is_first] = totals_.try_emplace(operand, term);
      if (!is_first) total->second = joined(total->second, term);
      if (sweep_ != Sweep::scaled || rearranges(node)) continue;
      while (rearranges(*operand) && !variables_.contains(operand))
        operand = operand->inputs[0].node().get();
      if (const auto variable = variables_.find(operand); variable != variables_.end())
        faint_.reaches(variable->second, node.inputs.size() > 1 ? upstream.value : term.value);
    }
  }

  // Under the larger factor, so that nothing is scaled up.
  Gradient joined(Gradient x, Gradient y) const {
    const auto unit_of = [](const Gradient& each) {
      return each.unit ? each.unit->node() : nullptr;
    };
    if (unit_of(x) != unit_of(y)) return {x.precisely(1) + y.precisely(1)};
    if (rate_ && x.stepped != y.stepped) {
      x = rate_->applied(x);
      y = rate_->applied(y);
    }
    const double factor = std::abs(x.factor) >= std::abs(y.factor) ? x.factor : y.factor;
    return {x.times(x.factor / factor) + y.times(y.factor / factor), factor, x.unit, x.stepped};
  }

  static bool rearranges(const Node& node) {
    return is_one_of(node, " reshape transpose slice broadcast ");
  }

  Tensor for_slopes(const Tensor& tensor) const {
    if (sweep_ != Sweep::careful || !is_fixed(tensor) || !levels_off(*tensor.node())) return tensor;
    std::vector<Tensor> operands = tensor.node()->inputs;
    operands[0] = to_real(operands[0], {precise});
    return with_operands(*tensor.node(), operands);
  }

  // A node's gradient takes the node's precision. Otherwise a precise one would be rounded by the
  // first fixed-point secret that it met, and a precise loss would slow a whole network down.
  Gradient for_node(Gradient upstream, const Tensor& tensor) {
    const int bits = tensor.type().fraction_bits;
    const bool wants_precise = bits == precise || sweep_ == Sweep::careful;
    Tensor& value = upstream.value;
    if (bits == 0 || wants_precise == (value.type().fraction_bits == precise)) return upstream;
    if (wants_precise) {
      const Node& node = *tensor.node();
      const auto would_round = [](const Tensor& x) { return bits_as_real(x) != precise; };
      if (value.type().secret) {
        value = to_real(value, {precise});
      } else if (node.op != &ops::to_real() && std::ranges::any_of(node.inputs, would_round)) {
        value = value + to_real(scale(tensor, 0), {precise});
      }
      return upstream;
    }
    const int fixed_bits = std::max(bits, usual_fraction_bits);
    if (sweep_ == Sweep::scaled && value.shape().size() > 0) {
      const Tensor sizes = abs(value);
      const Tensor size = mean(sizes) + 0x1p-60;
      faint_.rounds(sizes, size, fixed_bits);
      value = value / size;
      upstream.unit = upstream.unit ? *upstream.unit * size : size;
    }
    value = to_fixed(value, fixed_bits);
    return upstream;
  }

  Sweep sweep_;
  std::optional<StepSize> rate_;
  std::vector<Tensor> order_;
  std::vector<Nodes> nodes_of_;
  std::unordered_set<const Node*> needed_;
  std::unordered_map<const Node*, std::size_t> variables_;
  std::unordered_map<const Node*, Gradient> totals_;
  FaintGradients faint_;
};

}  // namespace

std::vector<std::optional<Tensor>> sweep_backward(const Tensor& loss,
                                                  std::span<const Tensor> variables, Sweep sweep,
                                                  double gain) {
  const OperandConversion as_written(nullptr);
  if (sweep != Sweep::stepped) return Backward(loss, variables, sweep, std::nullopt).results(gain);
  const std::span<const Tensor> trained = variables.first(variables.size() - 1);
  return Backward(loss, trained, Sweep::plain, StepSize(variables.back(), gain, loss, trained))
      .results(1);
}

}  // namespace mpc
