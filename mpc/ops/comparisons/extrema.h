#pragma once

#include <cstdint>

#include "mpc/ops/expression.h"

namespace mpc {

/// Which of several numbers is wanted.
enum class Extreme : std::uint8_t { least, greatest };

/// Where the least or greatest of two numbers lies.
Bounds extreme_bounds(Extreme which, const Bounds& x, const Bounds& y);
/// The least or greatest of two secrets with the same fraction bits.
Expr extreme_of(Extreme which, Expr x, Expr y);

/// The greatest elements of the secret x, which has `shape`, over `axes`: exact, in row-major order
/// and in a logarithmic number of rounds. None of those axes may be empty.
Expr max_along(Expr x, const Shape& shape, const Ints& axes);

}  // namespace mpc
