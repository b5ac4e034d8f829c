// A file does not say which of its constants were learned, and a weight may have any type and lie
// in any place. So a constant is a weight unless the parties need it to build the graph.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "layers/onnx/operators.h"

namespace mpc::onnx {
namespace {

using NameSet = std::set<std::string>;

const Array* constant_named(const Network& network, const std::string& name) {
  const auto found = network.constants.find(name);
  return found == network.constants.end() ? nullptr : &found->second;
}

bool is_multiple_of_half(double value) { return value * 2 == std::floor(value * 2); }

// Whether an input of a step decides what is computed, and is not computed with.
bool is_setting(const Network& network, const Step& step, std::size_t input) {
  if (all_operators().at(step.op).settings.contains(input)) return true;
  const Array* values = constant_named(network, step.inputs[input]);
  if (input != 1 || values == nullptr) return false;
  if (step.op == "Div") return values->kind() == Kind::integer;
  return step.op == "Pow" && std::ranges::all_of(values->values(), is_multiple_of_half);
}

// Some exporters keep every literal among the weights. A copy of it can be public.
void copy_settings(Network& network, Step& step) {
  static const NameSet with_literals{"Dropout", "Pow", "Range"};
  for (std::size_t i = 0; with_literals.contains(step.op) && i < step.inputs.size(); ++i) {
    if (!network.weights.contains(step.inputs[i]) || !is_setting(network, step, i)) continue;
    const Array values = network.constants.at(step.inputs[i]);
    network.constants.emplace(step.inputs[i] += "\nsetting", values);
  }
}

bool reads_any(const Step& step, const NameSet& names) {
  return std::ranges::any_of(step.inputs, [&](const auto& name) { return names.contains(name); });
}

// The weights so far, the inputs, and all that is computed from the values of either.
NameSet secret_values(const Network& network) {
  NameSet secret = network.weights;
  for (const layers::OnnxInput& input : network.inputs) secret.insert(input.name);
  for (const Step& step : network.steps) {
    if (!reads_only_shape(step) && reads_any(step, secret))
      secret.insert(step.outputs.begin(), step.outputs.end());
  }
  secret.erase("");
  return secret;
}

// Extents, and what is computed from them and from single numbers, as in 0.5 * width.
NameSet shape_arithmetic(const Network& network, const NameSet& secret) {
  NameSet extents;
  for (const Step& step : network.steps) {
    bool reads_extent = false;
    bool reads_other = reads_any(step, secret);
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      if (step.inputs[i].empty() || (step.op != "Range" && is_setting(network, step, i))) continue;
      const Array* values = constant_named(network, step.inputs[i]);
      if (extents.contains(step.inputs[i])) {
        reads_extent = true;
      } else if (values == nullptr || values->size() > 1) {
        reads_other = true;
      }
    }
    if (reads_only_shape(step) || (reads_extent && !reads_other))
      extents.insert(step.outputs.begin(), step.outputs.end());
  }
  return extents;
}

// The settings and the arithmetic on shapes, with all that they are computed from.
NameSet needed_in_clear(const Network& network) {
  const NameSet secret = secret_values(network);
  NameSet needed = shape_arithmetic(network, secret);
  for (const Step& step : std::views::reverse(network.steps)) {
    if (reads_only_shape(step)) continue;
    const bool is_needed = std::ranges::any_of(
        step.outputs, [&](const auto& name) { return !name.empty() && needed.contains(name); });
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      if ((is_needed || is_setting(network, step, i)) && !secret.contains(step.inputs[i]))
        needed.insert(step.inputs[i]);
    }
  }
  return needed;
}

// A product costs far less than a secret quotient. In this range a factor holds the reciprocal
// as well as the quotient would.
void invert_divisor(Network& network, Step& step, const NameSet& needed) {
  if (step.op != "Div" || step.inputs.size() != 2 || step.attributes.contains("standardizes"))
    return;
  const Array* divisor = constant_named(network, step.inputs[1]);
  if (divisor == nullptr || divisor->size() != 1 || needed.contains(step.inputs[1])) return;
  const double size = std::abs(divisor->item());
  if (divisor->kind() != Kind::real || size < 0x1p-29 || size > 0x1p12) return;
  step.op = "Mul";
  network.constants.emplace(step.inputs[1] += "\nreciprocal",
                            Array(1 / divisor->item()).reshaped(divisor->shape()));
}

// Exporters write the largest number of a type for "no limit".
bool says_nothing(const Array& values) {
  return values.size() == 0 || (values.size() == 1 && std::abs(values.item()) > 9e18);
}

// `raw` has the inputs, and what only moves their elements. Nothing has scaled those yet.
void note_factors(Network& network, const Step& step, NameSet& raw) {
  const std::size_t data = step.op == "Concat" ? step.inputs.size() : 1;
  const bool reads_raw = std::ranges::any_of(step.inputs | std::views::take(data),
                                             [&](const auto& name) { return raw.contains(name); });
  if (reads_raw && (moves_elements(step) || step.op == "Cast"))
    raw.insert(step.outputs.begin(), step.outputs.end());
  if (step.op == "Mul") network.factors.insert(step.inputs.begin(), step.inputs.end());
  if (step.inputs.size() < 2) return;
  if ((reads_raw && (step.op == "MatMul" || step.op == "Gemm")) || step.op == "Pow" ||
      step.op == channel_affine)
    network.factors.insert(step.inputs[1]);
}

}  // namespace

void choose_weights(Network& network, const Bounds& bounds) {
  for (Step& step : network.steps) copy_settings(network, step);
  const NameSet needed = needed_in_clear(network);
  for (Step& step : network.steps) invert_divisor(network, step, needed);
  drop_unused(network);
  for (const auto& [name, values] : network.constants) {
    if (says_nothing(values)) network.weights.erase(name);
    if (says_nothing(values) || needed.contains(name) || network.class_lists.contains(name))
      continue;
    // The bounds that an owner declares for its weights need not hold the 6 of a ReLU6.
    const bool may_be_literal = network.weights.insert(name).second || values.size() == 1;
    const auto within = [&](double x) { return x >= bounds.low() && x <= bounds.high(); };
    if (may_be_literal && !std::ranges::all_of(values.values(), within))
      network.unbounded.insert(name);
  }

  NameSet raw;
  for (const layers::OnnxInput& input : network.inputs) raw.insert(input.name);
  for (const Step& step : network.steps) note_factors(network, step, raw);
  // A large number has its digits without more fraction bits, and would not fit with them.
  std::erase_if(network.factors, [&](const std::string& name) {
    if (!network.weights.contains(name)) return true;
    const Array& values = network.constants.at(name);
    return values.size() == 1 && std::abs(values.item()) > 0x1p29;
  });
}

}  // namespace mpc::onnx
