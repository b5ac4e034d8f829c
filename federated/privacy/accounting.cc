#include "federated/privacy/accounting.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tercet/error.h"

namespace mpc::federated {

// Every order a > 1 gives a true bound, so the search decides only how tight it is.
double epsilon_of(double rho, double delta) {
  const auto bound = [&](double log_excess) {
    const double excess = std::exp(log_excess);  // a - 1
    return (1 + excess) * rho - std::log1p(1 / excess) -
           (std::log(delta) + std::log1p(excess)) / excess;
  };
  double low = -20;
  double high = 30;
  double best = bound(0);
  for (int pass = 0; pass < 6; ++pass) {
    const double step = (high - low) / 50;
    double at = low;
    for (int i = 0; i <= 50; ++i) {
      if (bound(low + i * step) < bound(at)) at = low + i * step;
    }
    best = std::min(best, bound(at));
    low = at - step;
    high = at + step;
  }
  return rho > 0 ? std::max(best, 0.0) : 0;
}

double rho_of(const Privacy& privacy) {
  const auto [epsilon, delta] = privacy;
  if (!(epsilon >= 1e-3 && epsilon <= 1000 && delta >= 1e-30 && delta <= 0.1)) {
    throw InputError(fmt::format(
        "privacy takes an epsilon from 0.001 to 1000 and a delta from 1e-30 to 0.1, not {} and {}",
        epsilon, delta));
  }
  double low = 0;
  double high = 2 * epsilon + 1;
  for (int i = 0; i < 80; ++i) {
    const double middle = (low + high) / 2;
    (epsilon_of(middle, delta) <= epsilon ? low : high) = middle;
  }
  int exponent = 0;
  const double fraction = std::frexp(low, &exponent);
  return std::ldexp(std::floor(std::ldexp(fraction, 20)), exponent - 20);
}

}  // namespace mpc::federated
