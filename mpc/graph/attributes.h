#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>

#include "mpc/core/axes.h"
#include "tercet/array.h"
#include "tercet/type.h"

namespace mpc {

/// A public setting of a node, such as its axes.
using Attribute = std::variant<bool, std::int64_t, double, std::string, Ints, Array, Type>;

/// Ordered by name, so that equal settings digest alike.
using Attributes = std::map<std::string, Attribute, std::less<>>;

}  // namespace mpc
