#include <algorithm>
#include <cmath>
#include <utility>

#include "layers/onnx/operators.h"
#include "tercet/error.h"

namespace mpc::onnx {
namespace {

// A setting is public even if the file has it among its weights. An infinite limit is none.
void publish_settings(Network& network, Step& step) {
  const std::size_t first = all_operators().at(step.op).first_setting;
  for (std::size_t i = first; i < step.inputs.size(); ++i) {
    const auto found = network.constants.find(step.inputs[i]);
    if (found == network.constants.end()) continue;
    const Array& values = found->second;
    if (step.op == "Clip" && values.size() == 1 && std::isinf(values.item())) {
      step.inputs[i].clear();
    } else if (network.weights.contains(step.inputs[i])) {
      network.constants.emplace(step.inputs[i] += "\nsetting", values);
    }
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
      if (secret && step.op != "Shape" && step.op != "Size")
        network.weights.insert(step.outputs[i]);
    }
  } catch (const Error&) {
    rethrow_at(network, step);
  }
}

void note_factors(Network& network, const Step& step) {
  if (step.op == "Mul") network.factors.insert(step.inputs.begin(), step.inputs.end());
  if (step.op == channel_affine) network.factors.insert(step.inputs[1]);
}

}  // namespace

void fold(Network& network) {
  std::set<std::string> used(network.outputs.begin(), network.outputs.end());
  for (Step& step : std::exchange(network.steps, {})) {
    publish_settings(network, step);
    if (reads_only_constants(network, step)) {
      compute(network, step);
      continue;
    }
    note_factors(network, step);
    used.insert(step.inputs.begin(), step.inputs.end());
    network.steps.push_back(std::move(step));
  }
  std::erase_if(network.constants, [&](const auto& entry) { return !used.contains(entry.first); });
  std::erase_if(network.weights, [&](const auto& name) { return !used.contains(name); });
  std::erase_if(network.factors, [&](const auto& name) { return !network.weights.contains(name); });
}

}  // namespace mpc::onnx
