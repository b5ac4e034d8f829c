#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "tercet/array.h"
#include "tercet/type.h"

namespace mpc {

/// A public setting of an op, such as its axes.
using Attribute =
    std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>, Array, Type>;

/// Ordered by name, so that equal settings digest alike.
using Attributes = std::map<std::string, Attribute, std::less<>>;

}  // namespace mpc
