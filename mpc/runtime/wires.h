#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "mpc/graph/lowering.h"
#include "mpc/graph/node.h"
#include "mpc/runtime/plan.h"

namespace mpc {

enum class Form : std::uint8_t { clear, additive, replicated };

/// What the planner knows about a wire.
struct WireInfo {
  Slot slot = 0;
  std::size_t size = 0;
  Form form = Form::replicated;
  Kind kind = Kind::real;
  /// In the 128-bit ring.
  bool wide = false;
  /// The fraction bits that it has now, and those of its type. The excess is yet to be truncated.
  int scale = 0;
  int fraction_bits = 0;
  /// In real units.
  Bounds bounds{};
  /// Several nodes use it, so any truncation should come before their paths part.
  bool fans_out = false;
  /// Its other forms, once they have been paid for.
  std::optional<Wire> settled{};
  std::optional<Wire> extended{};
};

/// Whether bounds prove that a value with `scale` fraction bits suits the protocols of a ring.
bool proven(const Bounds& bounds, int scale, bool wide);

/// The most fraction bits that one truncation drops from a value of any proven size.
constexpr int most_excess_bits(bool wide) { return wide ? 106 : 42; }

/// The steps of a plan so far, the wires that they make, and the changes of form between wires.
/// A wire is settled when it is replicated, in 64 bits, and has its type's fraction bits.
class Wires {
 public:
  /// The node for which the next wires are made.
  void begin(const Node& node) { node_ = &node; }
  const Node& node() const { return *node_; }

  Slot add_step(Step step);
  std::vector<Step> take_steps() { return std::move(steps_); }

  /// A wire for the result of `step`, or for `info.slot` if there is none.
  Wire define(WireInfo info, std::optional<Step> step = std::nullopt);
  WireInfo& operator[](Wire wire) { return wires_[static_cast<std::size_t>(wire)]; }

  /// Truncates and reshares as needed, once for each wire.
  Wire settle(Wire x);
  /// The form of x to go on with in a linear step: settled, if that is or will be paid for anyway.
  Wire cheapest(Wire x);
  /// Settled, and then in the 128-bit ring.
  Wire extend(Wire x);
  /// The same value with more fraction bits, and in additive form if asked. Public numbers become
  /// shares in the ring given; shares stay in their own.
  Wire align(Wire x, int scale, Form form, bool wide);
  /// Settled at other fraction bits.
  Wire convert(Wire x, const Type& type);

  /// Throws RangeError if bounds are known, and allow more than the current node's type can hold.
  void require_fits(const Bounds& bounds) const;

 private:
  const Node* node_ = nullptr;
  std::vector<Step> steps_;
  std::deque<WireInfo> wires_;  // References stay valid as it grows.
};

}  // namespace mpc
