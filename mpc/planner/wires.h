#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "mpc/graph/graph.h"
#include "mpc/graph/lowering.h"
#include "mpc/planner/plan.h"

namespace mpc {

/// What the planner knows about a wire.
///
/// Unless a check fails, a secret wire's ring holds its value as a signed number, and with room to
/// truncate if it has excess fraction bits. That value may still be too large for its type: this is
/// checked when the wire is settled.
struct WireInfo {
  Slot slot = 0;
  std::size_t size = 0;
  Form form = Form::replicated;
  bool wide = false;
  /// In the 248-bit ring, where it may have fewer fraction bits now than its type.
  bool precise = false;
  /// A copy that is disturbed wherever it is rounded; see accuracy.h.
  bool twin = false;
  /// The fraction bits that it has now, and those of its type. The excess is yet to be truncated.
  int scale = 0;
  int fraction_bits = 0;
  /// In real units. Guards and checks tighten them in place.
  Bounds bounds{};
  /// Public numbers that need not be whole.
  bool fractional = false;
  bool wraps = false;
  /// Several nodes use it, so any truncation should come before their paths part.
  bool fans_out = false;
  /// The node that made it.
  std::size_t node = 0;
  /// Its other forms, once they have been paid for.
  std::optional<Wire> replicated{};
  std::optional<Wire> settled{};
  std::optional<Wire> widened{};

  bool secret() const { return form != Form::clear; }
  int excess() const { return scale - fraction_bits; }
  /// The largest size of an encoded element.
  double encoded_size() const;
  /// Whether the bounds prove that every protocol of its ring suits it.
  bool has_headroom() const;
  /// Whether it is an additive value of the 64-bit ring that has bits to drop, and room for that.
  bool awaits_rounding() const;
  /// In real units, how much can be added to such a value.
  double room() const;
  /// The bits that a comparison of it reads.
  int width() const;
  /// Whether the bounds prove the rule above.
  bool holds() const;
  /// The one value of every element of a public wire, if its bounds say so exactly.
  std::optional<double> uniform_value() const;
};

/// The most fraction bits that one truncation drops from any value with headroom.
constexpr int most_excess_bits(bool wide) { return wide ? 106 : 42; }

/// The bits that hold every signed integer of up to this size.
int signed_width(double size);

/// The steps of a plan so far, and the wires that they make.
class Wires {
 public:
  explicit Wires(const Graph& graph) : graph_(&graph), safety_(graph.nodes().size()) {}

  /// While it lives, new steps and wires serve another node.
  class Serving {
   public:
    Serving(Wires& wires, std::optional<std::size_t> node);
    Serving(const Serving&) = delete;
    Serving& operator=(const Serving&) = delete;
    ~Serving() { wires_->serving_ = outer_; }

   private:
    Wires* wires_;
    std::optional<std::size_t> outer_;
  };
  const Node& node() const { return *graph_->nodes()[serving_.value()].node(); }
  std::optional<std::size_t> serving() const { return serving_; }
  Safety& safety() { return safety_[serving_.value()]; }

  Slot emit(Step step, Storage result);
  /// Makes `info` the result of `step`, whose size, form and ring it already describes.
  void emit(WireInfo& info, Step step);
  /// Has another step make the value of an earlier one, perhaps from later ones.
  void replace(Slot slot, Step step);
  Wire define(WireInfo info);
  Wire define(WireInfo info, Step step);
  WireInfo& operator[](Wire wire) { return wires_[static_cast<std::size_t>(wire)]; }

  /// A plan with the steps and safety so far.
  Plan finish() { return {.steps = std::move(steps_), .safety = std::move(safety_)}; }

 private:
  const Graph* graph_;
  std::optional<std::size_t> serving_;
  std::vector<Safety> safety_;
  std::vector<Step> steps_;
  std::deque<WireInfo> wires_;  // References stay valid as it grows.
};

}  // namespace mpc
