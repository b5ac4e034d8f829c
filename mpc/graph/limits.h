#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace mpc {

/// How much a program from elsewhere may ask of whoever parses, plans and explains it. Past any of
/// these is a LimitError. By default there is no limit.
struct GraphLimits {
  static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

  /// Serialised. Its constants may hold one number for every 8 of these.
  std::size_t bytes = none;
  /// They may have 8 operands each on average.
  std::size_t nodes = none;
  /// Of any one tensor. The values inside an op may have twice as many.
  std::int64_t elements = std::numeric_limits<std::int64_t>::max();
  /// Of any one tensor, and the length of any list in an attribute.
  std::size_t axes = none;
  /// Outputs and updates together.
  std::size_t results = none;
  /// Of any one name.
  std::size_t name_bytes = none;
  /// Refuses control characters in names, with which a program could forge lines of a report.
  bool plain_names = false;
  /// Of either of its plans.
  std::size_t steps = none;
  /// The elements on which protocols are tried out to forecast the cost of one plan.
  std::size_t estimated = none;
};

inline constexpr GraphLimits daemon_graph_limits{.bytes = 64 << 20,
                                                 .nodes = 100'000,
                                                 .elements = std::int64_t{1} << 32,
                                                 .axes = 32,
                                                 .results = 4096,
                                                 .name_bytes = 1024,
                                                 .plain_names = true,
                                                 .steps = 500'000,
                                                 .estimated = 1 << 25};

}  // namespace mpc
