#pragma once

#include <string_view>

#include "mpc/graph/node.h"

namespace mpc {

inline constexpr std::string_view negative_argument =
    "an argument is negative, and has no real root: raise it to zero, as with relu";

/// Of `reciprocal`, `sqrt`, `rsqrt` or `pow`.
double power_exponent(const Node& node);

}  // namespace mpc
