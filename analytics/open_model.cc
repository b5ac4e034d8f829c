#include "analytics/open_model.h"

#include <cmath>
#include <span>

#include "analytics/phrases.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

// In the order in which they are opened.
std::vector<Tensor> states_of(const Model& model) {
  std::vector<Tensor> states{model.input.exponents, model.input.means, model.input.gains};
  for (const Tensor& parameter : model.network.parameters()) states.push_back(parameter);
  if (const std::optional<OutputScaling>& output = model.output) {
    states.insert(states.end(), {output->exponent, output->mean, output->spread});
  }
  return states;
}

[[noreturn]] void refuse_model() {
  throw InputError("the result does not hold the whole model; fetch it again from every party");
}

std::vector<std::span<const double>> cut_into_states(const Model& model,
                                                     std::span<const double> values) {
  std::vector<std::span<const double>> pieces;
  for (const Tensor& state : states_of(model)) {
    const auto size = static_cast<std::size_t>(state.shape().size());
    if (values.size() < size) refuse_model();
    pieces.push_back(values.first(size));
    values = values.subspan(size);
  }
  if (!values.empty()) refuse_model();
  return pieces;
}

OpenLayer layer_of(std::span<const double> weights, std::span<const double> biases) {
  OpenLayer layer{.weights = {}, .biases = {biases.begin(), biases.end()}};
  const std::size_t width = weights.size() / biases.size();
  for (; !weights.empty(); weights = weights.subspan(width)) {
    layer.weights.emplace_back(weights.begin(), weights.begin() + static_cast<std::int64_t>(width));
  }
  return layer;
}

// `errors` is as `error_factors` gives it.
std::vector<std::optional<double>> standard_errors_of(const std::vector<double>& errors,
                                                      std::span<const double> exponents,
                                                      double loss, double rows) {
  if (errors.size() != exponents.size() + 2) refuse_model();
  const double freedom = rows - 1 - errors.back();
  const double deviation = std::sqrt(loss * rows / freedom);
  std::vector<std::optional<double>> results(exponents.size() + 1);
  for (std::size_t j = 0; freedom > 0 && j < results.size(); ++j) {
    if (errors[j] < 0) continue;
    results[j] = deviation * (j < exponents.size() ? errors[j] / std::exp2(exponents[j])
                                                   : std::hypot(1, errors[j]) / std::sqrt(rows));
  }
  return results;
}

}  // namespace

// The states differ in their fraction bits, so no one tensor could hold them.
std::vector<double> reveal_model(Ledger& ledger, const Model& model) {
  std::vector<double> values;
  for (const Tensor& state : states_of(model)) {
    const Results results =
        ledger.run(Program("reveal").reveal(model_output, reshape(state, {-1})));
    if (!results.has(model_output)) continue;
    std::ranges::copy(results.at(model_output).values(), std::back_inserter(values));
  }
  return values;
}

OpenModel read_model(const Schema& schema, const std::vector<double>& values,
                     const std::vector<double>& errors, double loss, std::int64_t rows) {
  const std::vector<std::span<const double>> states = cut_into_states(blank_model(schema), values);
  const std::span<const double> exponents = states[0];
  const std::span<const double> means = states[1];
  const std::span<const double> gains = states[2];
  const std::size_t end = states.size() - (schema.classes.empty() ? 3 : 0);

  OpenModel model;
  const std::vector no_bias{0.0};
  for (std::size_t i = 3; i < end; i += 2) {
    model.layers.push_back(layer_of(states[i], i + 1 < end ? states[i + 1] : no_bias));
  }
  OpenLayer& first = model.layers.front();
  for (std::size_t unit = 0; unit < first.biases.size(); ++unit) {
    for (std::size_t j = 0; j < gains.size(); ++j) {
      double& weight = first.weights[unit][j];
      first.biases[unit] -= weight * gains[j] * means[j];
      weight = gains[j] == 0 ? 0 : weight * gains[j] / std::exp2(exponents[j]);
    }
  }
  if (schema.classes.empty()) {
    const double unit = std::exp2(states[end][0]);
    const double spread = states[end + 2][0];
    OpenLayer& last = model.layers.back();
    for (double& weight : last.weights[0]) weight *= spread * unit;
    last.biases[0] = (last.biases[0] * spread + states[end + 1][0]) * unit;
  }
  if (!errors.empty()) {
    model.standard_errors = standard_errors_of(errors, exponents, loss, static_cast<double>(rows));
  }
  return model;
}

}  // namespace mpc::analytics
