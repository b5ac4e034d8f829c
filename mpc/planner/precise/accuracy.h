#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "mpc/graph/graph.h"
#include "mpc/ops/precise/rules.h"
#include "mpc/planner/precise/precise_lowerer.h"

namespace mpc {

/// Holds precise results to their promise. A value above 2^-20 is rounded no more than a double
/// would be, so what can break the promise is a smaller one whose rounding later ops magnify.
///
/// Each node's error is at most its own rounding, and its operands' errors times its `Gain`s. If
/// the public bounds of those gains keep the promise, nothing is checked. Otherwise the fast plan
/// works out the same bound from the secret sizes of the tensors, and trips if that is too much.
///
/// Such a bound grows even where errors die away, as in Newton's method. So the exact plan measures
/// them. It computes a twin of each value, in which every rounding of a small value is far larger
/// and random, and fails if the twins of a result are too far apart.
class Accuracy {
 public:
  /// A result may be off by this much, plus `relative` times its largest element.
  static constexpr double absolute = 1e-9;
  static constexpr double relative = 1e-6;
  /// Values below 2^-tiny_bits are disturbed, by 2^jitter_bits ulps or up to twice that.
  static constexpr int tiny_bits = 20;
  static constexpr int jitter_bits = 18;

  /// Lowers the node at a position, on those operands.
  using Lower = std::function<Wire(std::size_t node, std::span<const Wire> operands)>;

  Accuracy(const Graph& graph, Wires& wires, Checks& checks, PreciseLowerer& lowerer)
      : graph_(graph), wires_(wires), checks_(checks), lowerer_(lowerer) {}

  /// Takes every node in its turn. A precise operand for which it has no gain is `promised`.
  void add(Lowered lowered);
  /// Or one that the plan does not compute, with what stands in for it.
  void skip(Wire nothing) { entries_.push_back({nothing, {}}); }
  /// The tensor's value is a result, or decides one.
  void promise(const Tensor& tensor);
  /// The most that the tensor is off, if that is proven to keep the promise.
  std::optional<double> proven_error(const Tensor& tensor) const;
  /// Emits the checks.
  void finish(const Lower& lower);

 private:
  struct Entry {
    Wire value;
    std::vector<Gain> gains;
    /// What it adds by itself.
    double own_error = 0;
    /// By public bounds.
    double error = 0;
    /// It is promised, and that is not proven; or such a node is computed from it.
    bool doubtful = false;
    bool needed = false;
    /// Its order is a result, and so its elements need their digits however small they all are.
    bool ranked = false;
    /// Its scaled secret bound, or its twin.
    std::optional<Wire> shadow{};
  };

  const Node& node(std::size_t position) const { return *graph_.nodes()[position].node(); }
  Entry& operand(std::size_t position, std::size_t index) {
    return entries_[graph_.index(node(position).inputs[index])];
  }
  Wire bound_of(const Entry& entry);
  Wire secret_bound(std::size_t position);
  void guard_bounds();
  Wire in_proportion(std::size_t position, Wire twin);
  Expr gap_of(const Entry& entry);
  Wire twin_of(std::size_t position, const Lower& lower);
  Wire strays(const Entry& entry, Wire allowed);
  void check_twins(const Lower& lower);

  const Graph& graph_;
  Wires& wires_;
  Checks& checks_;
  PreciseLowerer& lowerer_;
  std::vector<Entry> entries_;
};

}  // namespace mpc
