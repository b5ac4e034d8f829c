#include "analytics/recipes/old_warnings.h"

#include <fmt/format.h>

#include <cmath>

#include "analytics/precision.h"
#include "tercet/error.h"

namespace mpc::analytics {

// The data's noise reaches each residual magnified by the coefficients and the label's gain. At
// variance v it adds rows * v, and a cross term with the residuals that is taken at four standard
// deviations.
std::optional<std::string> rounding_warning(const Rounding& rounding) {
  constexpr double tolerance = 1e-3;
  constexpr double shrinkage = 0x1p33;
  constexpr int square_shift = 20;
  const double squared_magnification =
      std::ldexp(rounding.coefficients, -square_shift) * shrinkage * shrinkage +
      rounding.label_gain * rounding.label_gain;
  const double variance = std::ldexp(1 + squared_magnification, -2 * fine_bits);
  const auto rows = static_cast<double>(rounding.rows);
  const double error =
      rows * variance + 8 * std::sqrt(variance * rounding.loss) +
      std::ldexp(2 * static_cast<double>(rounding.columns) + 16, -2 * working_bits);
  if (error <= tolerance * rounding.loss) return std::nullopt;
  return fmt::format(
      "the error is near the limit of the arithmetic: rounding may have moved it by up to {:.2g}",
      error * rounding.label_unit * rounding.label_unit / rows);
}

std::vector<std::string> flat_warnings(const Schema& schema, const std::vector<double>& bits) {
  const auto flat = [](const std::string& name) {
    return fmt::format(
        "in the rows that are used, '{}' is constant, or varies too little beside its offset or "
        "beside an outlier in another row, so the fit may miss it",
        name);
  };
  std::vector<std::string> possible;
  for (const std::string& name : input_names(schema)) possible.push_back(flat(name));
  if (schema.classes.empty()) possible.push_back(flat(schema.label.name));
  for (const Column& feature : schema.features) {
    if (feature.categories.size() <= 1) continue;
    possible.push_back(fmt::format(
        "no row that is used has '{}={}', the baseline, so the model knows nothing of it",
        feature.name, feature.categories.front()));
  }
  if (bits.size() != possible.size()) {
    throw InputError("the result does not suit its columns; fetch it again from every party");
  }
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if (bits[i] != 0) warnings.push_back(possible[i]);
  }
  return warnings;
}

}  // namespace mpc::analytics
