#pragma once

#include <map>
#include <memory>

namespace mpc {

/// Values by the identity of an object, which they do not keep alive.
template <class T, class Value>
using WeakMap = std::map<std::weak_ptr<const T>, Value, std::owner_less<>>;

}  // namespace mpc
