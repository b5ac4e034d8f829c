#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/models/model.h"

// A stored result of format 1 holds figures from which its reader works out some of its warnings.
namespace mpc::analytics {

/// What tells how far rounding may have moved the loss of a linear model.
struct Rounding {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// The sum of the squared errors of the whitened label.
  double loss = 0;
  /// How much whitening stretched the label, and what 1 then stands for.
  double label_gain = 1;
  double label_unit = 1;
  /// The `coefficients_output`, which only the caller gets.
  double coefficients = 0;
};

/// A warning if the loss may be more than 0.1% from the optimum.
std::optional<std::string> rounding_warning(const Rounding& rounding);

/// A warning for each bit of the `flat_output` that is set: one for each input, then for the label
/// if it is a quantity, then for each baseline. Throws InputError if they do not suit the schema.
std::vector<std::string> flat_warnings(const Schema& schema, const std::vector<double>& bits);

}  // namespace mpc::analytics
