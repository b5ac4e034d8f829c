#pragma once

#include <algorithm>
#include <cmath>

#include "tercet/array.h"

namespace mpc::testing {

/// Equality, except that a NaN equals any other.
inline bool same_numbers(const Array& left, const Array& right) {
  if (left.shape() != right.shape() || left.kind() != right.kind()) return false;
  if (left.kind() != Kind::real) return left == right;
  return std::ranges::equal(left.reals(), right.reals(), [](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y));
  });
}

}  // namespace mpc::testing
