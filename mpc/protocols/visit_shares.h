#pragma once

#include <concepts>
#include <type_traits>
#include <variant>

#include "mpc/protocols/step.h"
#include "tercet/error.h"

namespace mpc {

template <class S>
concept AnyShares = requires { typename S::Element; };
template <class S>
concept NarrowShares = std::same_as<typename S::Element, u64>;

/// fn(shares), for whichever form and ring `value` holds. The planner only ever gives a step the
/// forms that its `fn` takes.
template <class Result = Value, class Fn>
Result visit_shares(const Value& value, Fn fn) {
  return std::visit(
      [&]<class S>(const S& held) -> Result {
        if constexpr (AnyShares<S>) {
          if constexpr (std::is_invocable_v<Fn, const S&>) return fn(held);
        }
        throw Error("a step of the plan met a value of the wrong form, which is a bug in Tercet");
      },
      value);
}

}  // namespace mpc
