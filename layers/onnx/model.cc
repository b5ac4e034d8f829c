#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "layers/onnx/operators.h"
#include "mpc/io/binary_file.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "mpc/session/session_impl.h"
#include "tercet/error.h"

namespace mpc::layers {
namespace {

using onnx::Network;
using Tensors = std::map<std::string, Tensor>;

constexpr int factor_bits = 32;

Network load_network(const std::string& path) {
  Network network = onnx::read_network(path);
  onnx::rewrite(network);
  onnx::fold(network);
  for (const auto& [name, values] : network.constants) {
    const auto finite = [](double value) { return std::isfinite(value); };
    if (values.kind() != Kind::real || std::ranges::all_of(values.reals(), finite)) continue;
    throw InputError(fmt::format("{}: {} holds an infinity or a NaN, which a share cannot", path,
                                 quoted_name(name)));
  }
  return network;
}

int bits_for(const Network& network, const std::string& weight, int asked) {
  return network.factors.contains(weight) ? std::max(asked, factor_bits) : asked;
}

// What is added needs only its absolute error to be small, but what multiplies needs digits.
void require_digits(const Network& network, int asked) {
  const std::set<std::string> multiplying{"Conv", "Div", "Gemm", "MatMul", "Mul"};
  for (const onnx::Step& step : network.steps) {
    for (std::size_t i = 0; i < std::min<std::size_t>(step.inputs.size(), 2); ++i) {
      const std::string& name = step.inputs[i];
      if (!multiplying.contains(step.op) || !network.weights.contains(name)) continue;
      const int bits = bits_for(network, name, asked);
      const double unit = std::ldexp(1.0, bits);
      double lost = 0;
      double whole = 0;
      for (const double value : network.constants.at(name).values()) {
        const double error = value - std::round(value * unit) / unit;
        // Each divisor must have digits of its own.
        lost = step.op == "Div" && value != 0 ? std::max(lost, std::pow(error / value, 2))
                                              : lost + error * error;
        whole = step.op == "Div" ? 1 : whole + value * value;
      }
      if (lost <= 1e-4 * whole) continue;
      throw InputError(fmt::format(
          "{}: the weights of node {} are too small for {} fraction bits, and would be off by "
          "{:.2g}%; share them, and the data, with more",
          network.path, quoted_name(step.name), bits, 100 * std::sqrt(lost / whole)));
    }
  }
}

// An owner whose file is refused publishes nothing, so that the others do not wait for it.
Network load_at_owner(Session& session, const std::string& path, const InputOptions& weights) {
  const Party owner = weights.owner.value();
  Parties& parties = session.impl().parties();
  if (!session.owns(owner)) {
    const onnx::Ints words = parties.publish("OnnxModel", owner, {});
    if (!words.empty()) return onnx::decode_architecture(words);
    throw InputError(
        fmt::format("the model of party {} was refused; its own error says why", owner.number()));
  }
  Network network;
  onnx::Ints words;
  try {
    network = load_network(path);
    onnx::choose_weights(network, weights.bounds);
    require_digits(network, weights.fraction_bits);
    if (session.party()) words = onnx::encode_architecture(network);
  } catch (const Error&) {
    parties.publish("OnnxModel", owner, {});
    throw;
  }
  parties.publish("OnnxModel", owner, words);
  return network;
}

Tensor checked_input(const Network& network, const OnnxInput& input, const Tensor& x) {
  const auto fits = [](std::int64_t wanted, std::int64_t got) {
    return wanted < 0 || wanted == got;
  };
  if (!std::ranges::equal(input.extents, x.shape().extents(), fits)) {
    throw ShapeError(fmt::format("{}: the input {} has shape [{}], where -1 is any extent, not {}",
                                 network.path, quoted_name(input.name),
                                 fmt::join(input.extents, ", "), to_string(x.shape())));
  }
  if (input.kind == Kind::real) return onnx::as_real(x);
  if (x.type().kind != Kind::real) return x;
  throw InputError(
      fmt::format("{}: the input {} takes integers", network.path, quoted_name(input.name)));
}

// In fixed point. A factor's many fraction bits would make all that follows it wide, and a real
// that is made of a mask would make it precise.
Tensor without_extra_bits(const Network& network, const onnx::Step& step, const Tensors& values,
                          const Tensor& result) {
  int bits = usual_fraction_bits;
  bool has_extra = result.type().fraction_bits == precise;
  for (const std::string& name : step.inputs) {
    has_extra = has_extra || network.factors.contains(name);
    if (!name.empty() && !network.factors.contains(name))
      bits = std::max(bits, values.at(name).type().fraction_bits);
  }
  return has_extra && result.type().fraction_bits > bits ? to_real(result, {.fraction_bits = bits})
                                                         : result;
}

// Of a result that follows from constants and shapes.
Tensor in_files_precision(const Network& network, const onnx::Step& step,
                          const Tensor& result) try {
  if (result.type().kind != Kind::real || onnx::moves_elements(step)) return result;
  return constant(onnx::evaluate_as_in_file(step, result));
} catch (const Error&) {
  onnx::rethrow_at(network, step);
}

}  // namespace

struct OnnxModel::Contents {
  /// Without its constants' values.
  Network network;
  Tensors constants{};
  /// Those that its secret weights were shared with, or 0.
  int weight_bits = 0;
};

OnnxModel::OnnxModel(const std::string& path) {
  Contents contents{load_network(path)};
  for (const auto& [name, values] : std::exchange(contents.network.constants, {}))
    contents.constants.emplace(name, constant(values));
  model_ = std::make_shared<const Contents>(std::move(contents));
}

OnnxModel::OnnxModel(Session& session, const std::string& path, const InputOptions& weights) {
  if (!weights.owner || weights.kind)
    throw InputError("OnnxModel: say whose weights they are, such as {.owner = 0}, and no .kind");
  Contents contents{.network = load_at_owner(session, path, weights),
                    .weight_bits = weights.fraction_bits};
  const Network& network = contents.network;
  for (const auto& [name, values] : std::exchange(contents.network.constants, {})) {
    InputOptions options = weights;
    options.fraction_bits = bits_for(network, name, weights.fraction_bits);
    if (network.unbounded.contains(name)) options.bounds = {};
    try {
      contents.constants.emplace(
          name, network.weights.contains(name) ? session.share(values, options) : constant(values));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}, {}: {}", network.path, quoted_name(name), error.what()));
    }
  }
  model_ = std::make_shared<const Contents>(std::move(contents));
}

const std::vector<OnnxInput>& OnnxModel::inputs() const { return model_->network.inputs; }
const std::vector<std::string>& OnnxModel::outputs() const { return model_->network.outputs; }
const std::vector<std::string>& OnnxModel::predictions() const {
  return model_->network.predictions;
}
const std::vector<std::string>& OnnxModel::classes() const { return model_->network.classes; }

Tensors OnnxModel::run(const Tensors& inputs) const {
  const Network& network = model_->network;
  Tensors values = model_->constants;
  // Public weights take the precision of the data, and data that of secret weights.
  int bits = model_->weight_bits;
  for (const auto& [name, x] : inputs) {
    if (model_->weight_bits == 0) bits = std::max(bits, x.type().fraction_bits);
  }
  const bool fixed = bits != 0 && bits != precise;
  onnx::Texts names;
  for (const OnnxInput& input : network.inputs) {
    names.push_back(quoted_name(input.name));
    if (!inputs.contains(input.name)) continue;
    const Tensor x = checked_input(network, input, inputs.at(input.name));
    values.emplace(input.name,
                   fixed && x.type().fraction_bits == precise ? data_to_fixed(x, bits) : x);
  }
  if (inputs.size() != names.size() || values.size() != model_->constants.size() + names.size())
    throw InputError(
        fmt::format("{} takes just the inputs {}", network.path, fmt::join(names, ", ")));

  // What follows from public constants and shapes alone.
  std::set<std::string> known{""};
  for (const auto& [name, value] : model_->constants) {
    if (!value.type().secret) known.insert(name);
  }
  for (const onnx::Step& step : network.steps) {
    std::vector<std::optional<Tensor>> operands(step.inputs.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!step.inputs[i].empty()) operands[i] = values.at(step.inputs[i]);
    }
    const onnx::Outputs results = onnx::build_step(network, step, operands);
    const bool is_known =
        onnx::reads_only_shape(step) ||
        std::ranges::all_of(step.inputs, [&](const auto& name) { return known.contains(name); });
    if (is_known) known.insert(step.outputs.begin(), step.outputs.end());
    for (std::size_t i = 0; i < std::min(results.size(), step.outputs.size()); ++i) {
      Tensor result = is_known ? in_files_precision(network, step, results[i]) : results[i];
      if (fixed) result = without_extra_bits(network, step, values, result);
      values.emplace(step.outputs[i], result);
    }
  }
  Tensors results;
  for (const std::string& name : network.outputs) results.emplace(name, values.at(name));
  return results;
}

Tensor OnnxModel::forward(const Tensor& x) const {
  return run({{inputs().empty() ? "" : inputs().front().name, x}}).at(predictions().back());
}

}  // namespace mpc::layers
