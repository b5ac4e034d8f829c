#include "analytics/models/open_model.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "analytics/disclosures.h"
#include "analytics/models/estimator.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

// In the order in which they are opened.
std::vector<Tensor> states_of(const Model& model) {
  std::vector<Tensor> states{model.input.exponents, model.input.means, model.input.gains};
  if (const std::optional<Origins>& origins = model.input.origins) {
    states.insert(states.end(), {origins->values, origins->exponents});
  }
  if (const std::optional<Long>& words = model.coefficients) {
    states.insert(states.end(), {words->high, words->low});
  }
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

OpenLayer layer_of_coefficients(std::span<const double> high, std::span<const double> low) {
  std::vector<double> values;
  values.reserve(high.size());
  for (std::size_t j = 0; j < high.size(); ++j) {
    values.push_back(std::ldexp(high[j] + std::ldexp(low[j], -low_word_shift), coefficient_shift));
  }
  return {.weights = {{values.begin(), values.end() - 1}}, .biases = {values.back()}};
}

// `errors` is as `open_error_factors` gives it. Without the mean squared error of least squares,
// the rows have been weighted so that their residuals have a variance of 1.
void add_standard_errors(OpenModel& model, const std::vector<double>& errors,
                         std::span<const double> exponents, std::optional<double> loss,
                         double rows) {
  const std::size_t count = exponents.size() + 1;
  if (errors.size() != 2 * count + (loss ? 1 : 2)) refuse_model();
  const double freedom = rows - errors.back();
  model.standard_errors.resize(count);
  for (std::size_t j = 0; j < count; ++j) {
    model.arbitrary.push_back(errors[j] < 0);
    if (errors[j] <= 0 || (loss && freedom <= 0)) continue;
    const double variance =
        (loss ? *loss * rows / freedom : 1) * errors[j] * std::exp2(errors[count + j]);
    model.standard_errors[j] = std::sqrt(variance) / std::exp2(j + 1 < count ? exponents[j] : 0);
  }
}

// The usual bound for least squares whose columns are each off by 2^-60 of their norm, with a
// margin of 8. The intercept is also a difference of doubles. The norms are about 2^exponents.
//
// A weighted fit also has the errors of its functions, which come to less than 1e-7 of a standard
// error by measurement, and a few units in the last place of each coefficient.
std::vector<double> rounding_errors_of(const OpenLayer& layer, const std::vector<double>& errors,
                                       std::span<const double> exponents,
                                       const std::vector<double>& means, double residual,
                                       bool weighted) {
  const std::size_t inputs = exponents.size();
  const auto root = [&](std::size_t j) {
    return std::sqrt(std::max(errors[j], 0.0) * std::exp2(errors[inputs + 1 + j]));
  };
  double terms = 0;
  double offsets = std::abs(layer.biases[0]);
  double condition = 1;
  for (std::size_t j = 0; j < inputs; ++j) {
    const double term = std::abs(layer.weights[0][j]) * std::exp2(exponents[j]);
    terms += term;
    offsets += term * std::abs(means[j]);
    condition = std::max(condition, root(j));
  }
  const double units = weighted ? 8 * std::exp2(errors.back()) : 0;
  double origins = 1;
  for (const double mean : means) origins += std::abs(mean);
  std::vector<double> bounds;
  for (std::size_t j = 0; j <= inputs; ++j) {
    const double bound =
        root(j) * (0x1p-57 * (terms + condition * residual) + (weighted ? 1e-7 : 0));
    bounds.push_back(j < inputs ? (bound + units) / std::exp2(exponents[j])
                                : bound + 0x1p-50 * offsets + units * origins);
  }
  return bounds;
}

// In format 1, `errors` has a root for each input and for the intercept, or -1, and then the rank.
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

std::optional<double> coefficient_of(const OpenModel& model, std::size_t input) {
  if (!model.arbitrary.empty() && model.arbitrary.at(input)) return std::nullopt;
  const OpenLayer& layer = model.layers.at(0);
  return input < layer.weights.at(0).size() ? layer.weights[0][input] : layer.biases.at(0);
}

std::optional<std::int64_t> right_digits_of(const OpenModel& model, std::size_t input) {
  constexpr double most = 15;
  const std::optional<double> value = coefficient_of(model, input);
  if (!value || model.rounding_errors.empty()) return std::nullopt;
  const double error = model.rounding_errors.at(input);
  if (error == 0) return static_cast<std::int64_t>(most);
  const double digits =
      std::floor(std::log10(std::abs(*value))) + 1 - std::ceil(std::log10(2 * error));
  return static_cast<std::int64_t>(std::clamp(digits, 0.0, most));
}

// The states differ in their fraction bits, so no one tensor could hold them.
std::vector<double> reveal_model(DisclosureLog& disclosure_log, const Model& model) {
  std::vector<double> values;
  for (const Tensor& state : states_of(model)) {
    const Results results = disclosure_log.run(
        Program("reveal").reveal(model_output, reshape(state, {-1}), disclosure_log.to_caller()));
    if (!results.has(model_output)) continue;
    std::ranges::copy(results.at(model_output).values(), std::back_inserter(values));
  }
  return values;
}

OpenModel read_model(const Schema& schema, const std::vector<double>& values,
                     const std::vector<double>& errors, double loss, std::int64_t rows) {
  const Model blank = blank_model(schema);
  const std::vector<std::span<const double>> states = cut_into_states(blank, values);
  const std::span<const double> exponents = states[0];
  std::vector<double> means(states[1].begin(), states[1].end());
  const std::span<const double> gains = states[2];
  std::size_t start = 3;
  const std::size_t end = states.size() - (schema.classes.empty() ? 3 : 0);
  if (blank.input.origins) {
    for (std::size_t j = 0; j < means.size(); ++j) {
      means[j] += states[3][j] * std::exp2(states[4][j] - exponents[j]);
    }
    start += 2;
  }

  OpenModel model;
  const std::vector no_bias{0.0};
  for (std::size_t i = start; i < end; i += 2) {
    model.layers.push_back(blank.coefficients
                               ? layer_of_coefficients(states[i], states[i + 1])
                               : layer_of(states[i], i + 1 < end ? states[i + 1] : no_bias));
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
  if (errors.empty()) return model;
  if (schema.format == 1) {
    model.standard_errors = standard_errors_of(errors, exponents, loss, static_cast<double>(rows));
    return model;
  }
  const auto count = static_cast<double>(rows);
  const bool least_squares = estimator_of(schema.kind).traits.least_squares;
  add_standard_errors(model, errors, exponents, least_squares ? std::optional(loss) : std::nullopt,
                      count);
  model.rounding_errors =
      rounding_errors_of(first, errors, exponents, means,
                         std::sqrt((least_squares ? loss : 1) * count), !least_squares);
  return model;
}

}  // namespace mpc::analytics
