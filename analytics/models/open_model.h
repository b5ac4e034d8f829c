#pragma once

#include <optional>
#include <vector>

#include "analytics/models/model.h"

// A model in the clear, for `--reveal-model`.
namespace mpc::analytics {

/// In the data's units: it reads the `input_names` as they are, and gives logits or the label.
struct OpenModel {
  /// With a ReLU between each two.
  std::vector<OpenLayer> layers{};
  /// Of a linear model: one for each input, and then the intercept's. There is none for a column
  /// that is constant or collinear, or if no row is to spare.
  std::vector<std::optional<double>> standard_errors{};
  /// Likewise, or empty: whether collinear columns make the coefficient one choice among many.
  std::vector<bool> arbitrary{};
  /// Likewise, or empty: how far the fit's own rounding may have moved the coefficient.
  std::vector<double> rounding_errors{};
};

/// Of a model with one output and no hidden layer: the coefficient of an input, or after those the
/// intercept, unless it is arbitrary.
std::optional<double> coefficient_of(const OpenModel& model, std::size_t input);

/// How many of that coefficient's significant digits are right, from 0 to 15, if that is known.
std::optional<std::int64_t> right_digits_of(const OpenModel& model, std::size_t input);

/// Opens the `model_output` to the caller. It returns the values, if this is the caller.
std::vector<double> reveal_model(DisclosureLog& disclosure_log, const Model& model);

/// From the `model_output`, and from the `errors_output` if there is one, with the mean squared
/// error on the training rows. Throws InputError if they do not suit the schema.
OpenModel read_model(const Schema& schema, const std::vector<double>& values,
                     const std::vector<double>& errors, double loss, std::int64_t rows);

}  // namespace mpc::analytics
