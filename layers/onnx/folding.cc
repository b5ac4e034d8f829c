#include <algorithm>
#include <cmath>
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
      network.constants.emplace(step.outputs[i], evaluate_as_in_file(step, outputs[i]));
      if (secret && !reads_only_shape(step)) network.weights.insert(step.outputs[i]);
    }
  } catch (const Error&) {
    rethrow_at(network, step);
  }
}

}  // namespace

void fold(Network& network) {
  for (Step& step : std::exchange(network.steps, {})) {
    drop_infinite_limits(network, step);
    if (reads_only_constants(network, step)) {
      compute(network, step);
    } else {
      network.steps.push_back(std::move(step));
    }
  }
  drop_unused(network);
}

void drop_unused(Network& network) {
  std::set<std::string> used(network.outputs.begin(), network.outputs.end());
  for (const Step& step : network.steps) used.insert(step.inputs.begin(), step.inputs.end());
  std::erase_if(network.constants, [&](const auto& entry) { return !used.contains(entry.first); });
  std::erase_if(network.weights, [&](const auto& name) { return !used.contains(name); });
}

}  // namespace mpc::onnx
