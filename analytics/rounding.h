#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mpc::analytics {

/// What tells how far rounding may have moved the loss of a linear model. No party knows all of it,
/// so the caller puts it together.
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

/// Squared norms are revealed times this power of two, so that tiny ones keep their digits.
inline constexpr int square_shift = 20;

/// The loss that comes from each weight being off by about an ulp, with room for bad luck.
double weight_error(std::int64_t columns);

/// A warning if the loss may be further from the optimum than the recipe promises.
std::optional<std::string> rounding_warning(const Rounding& rounding);

}  // namespace mpc::analytics
