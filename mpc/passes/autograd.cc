#include "mpc/passes/autograd.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>

#include "mpc/graph/walk.h"
#include "mpc/passes/backward.h"
#include "mpc/passes/placeholders.h"
#include "mpc/passes/rewriter.h"
#include "mpc/passes/updating.h"
#include "tercet/compare.h"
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

Tensor or_zeros(const std::optional<Tensor>& slope, const Shape& shape) {
  return slope ? *slope : broadcast_to(constant(0.0), shape);
}

// The user built on the type that the graph gave as written. A rewritten graph may give a gradient
// that is public, or has other fraction bits.
Tensor with_promised_type(Tensor slope, const Type& promised, const Tensor& loss) {
  if (!promised.secret) return slope;
  if (!slope.type().secret) {
    slope = slope + to_real(scale(reshape(loss, {}), 0), {.fraction_bits = promised.fraction_bits});
  }
  if (slope.type().fraction_bits == promised.fraction_bits) return slope;
  return to_real(slope, {.fraction_bits = promised.fraction_bits});
}

std::vector<std::optional<Tensor>> results_of(const Node& sweep) {
  return sweep_backward(sweep.inputs[0], std::span(sweep.inputs).subspan(1),
                        static_cast<Sweep>(sweep.attribute<std::int64_t>("sweep")),
                        sweep.attribute<double>("gain"));
}

std::vector<Tensor> gradients_with(const Tensor& loss, const std::vector<Tensor>& variables,
                                   Sweep kind, double gain) {
  if (loss.shape().size() != 1) {
    throw ShapeError(fmt::format(
        "gradients: the loss has shape {}, but must be one number: take its mean or sum",
        to_string(loss.shape())));
  }
  require_real(loss);
  for (const Tensor& variable : variables) require_real(variable);

  std::vector<Tensor> operands{loss};
  operands.insert(operands.end(), variables.begin(), variables.end());
  const Tensor sweep = apply(placeholders::backward(), operands,
                             {{"gain", gain}, {"sweep", static_cast<std::int64_t>(kind)}});

  // A trial sweep gives the types. The real one waits until the forward graph has been fused.
  Rewriter trial({sweep});
  hoist_updates(trial);
  expand_gradients(trial);
  std::vector<Tensor> slopes;
  for (const std::optional<Tensor>& slope : results_of(*trial.roots()[0].node())) {
    const Shape shape =
        slopes.size() < variables.size() ? variables[slopes.size()].shape() : Shape();
    slopes.push_back(apply(placeholders::gradient(), {sweep},
                           {{"index", std::int64_t{std::ssize(slopes)}},
                            {"type", or_zeros(slope, shape).type()},
                            {"reached", slope.has_value()}}));
  }
  return slopes;
}

}  // namespace

std::vector<Tensor> gradients(const Tensor& loss, const std::vector<Tensor>& variables) {
  return gradients_with(loss, variables, Sweep::plain, 1);
}

std::vector<Tensor> gradient_steps(const Tensor& loss, std::vector<Tensor> variables,
                                   const Tensor& rate, double usual_rate) {
  variables.push_back(rate);
  return gradients_with(loss, variables, Sweep::stepped, usual_rate);
}

PreciseGradients precise_gradients(const Tensor& loss, const std::vector<Tensor>& variables,
                                   double gain) {
  PreciseGradients all{gradients_with(loss, variables, Sweep::scaled, gain)};
  const Tensor faint = all.quick.back();
  all.quick.pop_back();
  const auto is_precise = [](const Tensor& x) { return x.type().fraction_bits == precise; };
  if (is_reached(faint) && std::ranges::any_of(topological_order({loss}), is_precise)) {
    all.careful = gradients_with(loss, variables, Sweep::careful, gain);
    all.faint = faint > 0;
  }
  return all;
}

bool is_reached(const Tensor& slope) { return slope.node()->attribute<bool>("reached"); }

void expand_gradients(Rewriter& graph) {
  std::unordered_map<const Node*, std::vector<std::optional<Tensor>>> sweeps;
  graph.rewrite([&](const Tensor& tensor) -> std::optional<Tensor> {
    const Node& node = *tensor.node();
    if (node.op != &placeholders::gradient()) return std::nullopt;
    const Node& sweep = *node.inputs[0].node();
    const Tensor& loss = sweep.inputs[0];
    const auto [slopes, is_first] = sweeps.try_emplace(&sweep);
    if (is_first) slopes->second = results_of(sweep);
    const std::optional<Tensor>& slope = slopes->second.at(node.attribute<std::int64_t>("index"));
    return with_promised_type(or_zeros(slope, node.type.shape), node.type, loss);
  });
}

}  // namespace mpc
