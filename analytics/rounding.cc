#include "analytics/rounding.h"

#include <fmt/format.h>

#include <cmath>

#include "analytics/precision.h"
#include "analytics/whitening.h"

namespace mpc::analytics {
namespace {

// The relative error that the recipe promises.
constexpr double tolerance = 1e-3;

}  // namespace

double weight_error(std::int64_t columns) {
  return std::ldexp(2 * static_cast<double>(columns) + 16, -2 * working_bits);
}

// The data's noise reaches each residual magnified by the coefficients and the label's gain. At
// variance v it adds rows * v, and a cross term with the residuals that is taken at four standard
// deviations.
std::optional<std::string> rounding_warning(const Rounding& rounding) {
  const double shrinkage = std::pow(largest_gain, whitening_passes);
  const double squared_magnification =
      std::ldexp(rounding.coefficients, -square_shift) * shrinkage * shrinkage +
      rounding.label_gain * rounding.label_gain;
  const double variance = std::ldexp(1 + squared_magnification, -2 * fine_bits);
  const auto rows = static_cast<double>(rounding.rows);
  const double error =
      rows * variance + 8 * std::sqrt(variance * rounding.loss) + weight_error(rounding.columns);
  if (error <= tolerance * rounding.loss) return std::nullopt;
  return fmt::format(
      "the error is near the limit of the arithmetic: rounding may have moved it by up to {:.2g}",
      error * rounding.label_unit * rounding.label_unit / rows);
}

}  // namespace mpc::analytics
