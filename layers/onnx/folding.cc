#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "layers/onnx/operators.h"
#include "tercet/error.h"

namespace mpc::onnx {
namespace {

void drop_infinite_limits(const Network& network, Step& step) {
  for (std::size_t i = 1; step.op == "Clip" && i < step.inputs.size(); ++i) {
    const auto found = network.constants.find(step.inputs[i]);
    if (found == network.constants.end() || found->second.size() != 1) continue;
    if (found->second.item() == (i == 1 ? -HUGE_VAL : HUGE_VAL)) step.inputs[i].clear();
  }
}

// The setting of a step that runs on shares is public, even if the file has it among its weights.
void publish_settings(Network& network, Step& step) {
  for (std::size_t i = all_operators().at(step.op).first_setting; i < step.inputs.size(); ++i) {
    if (!network.weights.contains(step.inputs[i])) continue;
    const Array values = network.constants.at(step.inputs[i]);
    network.constants.emplace(step.inputs[i] += "\nsetting", values);
  }
}

bool reads_only_constants(const Network& network, const Step& step) {
  return std::ranges::all_of(step.inputs, [&](const std::string& name) {
    return name.empty() || network.constants.contains(name);
  });
}

void compute(Network& network, const Step& step) {
  std::vector<std::optional<Tensor>> inputs(step.inputs.size());
  bool secret = false;
  try {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!step.inputs[i].empty()) inputs[i] = constant(network.constants.at(step.inputs[i]));
      secret = secret || network.weights.contains(step.inputs[i]);
    }
  } catch (const Error&) {
    rethrow_at(network, step);
  }
  const Outputs outputs = build_step(network, step, inputs);
  try {
    for (std::size_t i = 0; i < std::min(outputs.size(), step.outputs.size()); ++i) {
      if (step.outputs[i].empty()) continue;
      network.constants.emplace(step.outputs[i], evaluate(outputs[i]));
      // Reals that are made from integers may be quantised weights.
      const bool is_cast = step.op == "Cast" && outputs[i].type().kind == Kind::real &&
                           outputs[i].shape().rank() > 0;
      if ((secret || is_cast) && step.op != "Shape" && step.op != "Size")
        network.weights.insert(step.outputs[i]);
    }
  } catch (const Error&) {
    rethrow_at(network, step);
  }
}

// `raw` has the inputs, and what only moves their elements. Nothing has scaled those yet.
void note_factors(Network& network, const Step& step, std::set<std::string>& raw) {
  static const std::set<std::string> moving{"ArrayFeatureExtractor",
                                            "Cast",
                                            "Concat",
                                            "Flatten",
                                            "Gather",
                                            "Identity",
                                            "Reshape",
                                            "Slice",
                                            "Split",
                                            "Squeeze",
                                            "Transpose",
                                            "Unsqueeze"};
  const std::size_t data = step.op == "Concat" ? step.inputs.size() : 1;
  const bool reads_raw = std::ranges::any_of(step.inputs | std::views::take(data),
                                             [&](const auto& name) { return raw.contains(name); });
  if (reads_raw && moving.contains(step.op)) raw.insert(step.outputs.begin(), step.outputs.end());
  if (reads_raw && (step.op == "MatMul" || step.op == "Gemm") && step.inputs.size() > 1)
    network.factors.insert(step.inputs[1]);
  if (step.op == "Mul") network.factors.insert(step.inputs.begin(), step.inputs.end());
  if (step.op == channel_affine) network.factors.insert(step.inputs[1]);
}

}  // namespace

void fold(Network& network) {
  std::set<std::string> used(network.outputs.begin(), network.outputs.end());
  std::set<std::string> raw;
  for (const layers::OnnxInput& input : network.inputs) raw.insert(input.name);
  for (Step& step : std::exchange(network.steps, {})) {
    drop_infinite_limits(network, step);
    if (reads_only_constants(network, step)) {
      compute(network, step);
      continue;
    }
    publish_settings(network, step);
    note_factors(network, step, raw);
    used.insert(step.inputs.begin(), step.inputs.end());
    network.steps.push_back(std::move(step));
  }
  std::erase_if(network.constants, [&](const auto& entry) { return !used.contains(entry.first); });
  std::erase_if(network.weights, [&](const auto& name) { return !used.contains(name); });
  std::erase_if(network.factors, [&](const auto& name) { return !network.weights.contains(name); });
}

}  // namespace mpc::onnx
