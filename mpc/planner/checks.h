#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mpc/planner/wires.h"
#include "mpc/protocols/suite.h"

namespace mpc {

/// The guards and exact checks of a plan. Their outcomes stay secret until they meet in the
/// verdict. They tighten the bounds of their wires, which are replicated but for a guard's.
class Checks {
 public:
  Checks(const ProtocolSuite& suite, Wires& wires, Strategy strategy)
      : suite_(suite), wires_(wires), strategy_(strategy) {}

  /// Whether the node being served may use the guard: the plan is the fast one, and nothing was
  /// declared about some operand. Integers that wrap are meant to fill the ring, and would trip it.
  bool may_guard() const;

  /// Screens a 64-bit wire against |x| <= limit. It may trip on smaller values.
  void guard(WireInfo& x, double limit);
  /// A bound on the Euclidean norm of any `length` elements, and a screen that lowers it to
  /// `limit`.
  double norm(const WireInfo& x, std::size_t length) const;
  void guard_norm(WireInfo& x, std::size_t length, double limit);

  /// Fails exactly if an element lies outside `bounds`. They must span less than half of x's ring,
  /// or be checkable at one end alone.
  void check(WireInfo& x, const Bounds& bounds, std::string_view complaint);
  bool can_check(const WireInfo& x, const Bounds& bounds) const;

  /// An additive count of the elements of the `margins` that are negative. Together they are `all`.
  Slot count_negatives(std::vector<Slot> margins, Storage all, int width);
  /// Fails if such a count is not 0. Without a complaint, that only trips the guard.
  void fail_if(Slot count, std::optional<std::string_view> complaint);
  bool is_fast() const { return strategy_ == Strategy::fast; }

  /// Emits the steps of the verdict, and returns the plan.
  Plan finish();

 private:
  struct Guard {
    std::size_t size;
    Form form;
    std::size_t node;
    /// Encoded. A tensor has one guard, at the lowest threshold that anything asked for.
    double threshold;
  };

  void tighten(WireInfo& x, double threshold);
  Slot count_guard_failures();
  Slot open_verdict(std::vector<Slot> counts, bool one_bit);

  const ProtocolSuite& suite_;
  Wires& wires_;
  Strategy strategy_;
  std::map<Slot, Guard> guards_;
  /// For each exact check, an additive count of the elements that fail it.
  std::vector<Slot> failures_;
  std::vector<std::string> complaints_;
  bool can_trip_ = false;
};

}  // namespace mpc
