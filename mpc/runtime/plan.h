#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "mpc/core/digest.h"
#include "mpc/core/shares.h"
#include "mpc/protocols/channel.h"
#include "tercet/array.h"
#include "tercet/tensor.h"

namespace mpc {

/// What one party holds of a value: nothing, public numbers, plain ring words, or shares.
using Value = std::variant<std::monostate, Array, Buffer<u64>, Additive<u64>, Replicated<u64>,
                           Additive<u128>, Replicated<u128>>;

/// The position of a step in its plan, and so the name of the one value that it makes.
using Slot = std::size_t;

/// Exactly one of `source`, `local` and `protocol` is set.
struct Step {
  /// What it does. Part of the plan's digest.
  std::string name;
  std::vector<Slot> inputs{};
  /// The input, state or coin that it loads.
  std::optional<Tensor> source{};
  std::function<Value(Party self, std::span<const Value> inputs)> local{};
  std::function<Task<Value>(Channel channel, const std::vector<Value>& inputs)> protocol{};
  /// Depends on no secret. Such steps run first, and only they may refuse a value, so all three
  /// parties fail alike while no message is under way.
  bool is_public = false;
};

/// How to run a graph. It follows from public types alone, and is the same at every party.
struct Plan {
  /// Inputs before their users.
  std::vector<Step> steps;
  /// The result for each update and each output of the program, in its order.
  std::vector<Slot> updates;
  std::vector<Slot> outputs;
  /// Covers the program and the steps, so that builds which plan differently do not run together.
  Digest digest{};
};

}  // namespace mpc
