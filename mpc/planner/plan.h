#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mpc/core/digest.h"
#include "mpc/protocols/step.h"

namespace mpc {

/// Which of a program's two plans.
enum class Strategy : std::uint8_t {
  /// Stays in 64 bits under the range guard wherever nothing is declared.
  fast,
  /// Goes wide instead, and checks results exactly. It fails only if a value really does not fit.
  exact,
};

/// How a node is kept from wrapping.
struct Safety {
  bool guarded = false;
  bool wide = false;
  /// It has an exact check of its arguments or its result.
  bool checked = false;
};

/// How to run a graph. It follows from public types alone, and is the same at every party. It
/// serves every graph of one digest, and so knows a node by its position.
struct Plan {
  /// Inputs before their users.
  std::vector<Step> steps;
  /// The result for each update and each output of the program, in its order.
  std::vector<Slot> updates{};
  std::vector<Slot> outputs{};
  /// For each output that is precise, the most that it is off. None if that takes a check.
  std::vector<std::optional<double>> errors{};
  /// For each node of the graph. With no flag set, its bounds prove that it fits.
  std::vector<Safety> safety;

  /// If there are guards or checks: bits that are opened to all three parties. The verdict is
  /// their sum, and is 0 if all passed.
  std::optional<Slot> verdict{};
  /// With guards, the verdict is otherwise 1, and the run is repeated under the exact plan.
  bool guarded = false;
  /// Without, a verdict of n means that the first check to fail was the nth from the end of these.
  std::vector<std::string> complaints{};

  /// Covers the program and the steps, so that builds which plan differently do not run together.
  Digest digest{};

  bool sorts() const {
    return std::ranges::any_of(steps, [](const Step& step) { return step.movement.has_value(); });
  }

  /// For each step, how many steps, updates and outputs read its result.
  std::vector<std::size_t> uses() const {
    std::vector<std::size_t> counts(steps.size());
    for (const Step& step : steps) {
      for (const Slot input : step.inputs) ++counts[input];
    }
    for (const Slot slot : updates) ++counts[slot];
    for (const Slot slot : outputs) ++counts[slot];
    return counts;
  }
};

}  // namespace mpc
