#pragma once

#include <cstddef>
#include <functional>
#include <queue>
#include <vector>

#include "mpc/protocols/scheduler.h"
#include "mpc/runtime/plan.h"

namespace mpc {

/// One run of a plan at one party. A step starts as soon as its inputs exist, and a value is freed
/// after its last use.
class Executor {
 public:
  /// `load` gives the value of an input, a state or a coin.
  Executor(const Plan& plan, Party self, std::function<Value(const Node&)> load);

  /// The steps that depend on no secret.
  void run_public();
  /// All the others.
  void run_secret(Scheduler& scheduler);

  /// The value of one of the plan's updates or outputs.
  const Value& result(Slot slot) const { return values_[slot]; }

 private:
  std::vector<Value> take_inputs(Slot slot);
  void run_locally(Slot slot);
  void finish(Slot slot, Value value);
  void start_ready(Scheduler& scheduler);
  static Task<void> run_protocol(Executor* executor, Scheduler* scheduler, Slot slot,
                                 Task<Value> task);

  const Plan* plan_;
  Party self_;
  std::function<Value(const Node&)> load_;
  std::vector<Value> values_;
  std::vector<std::vector<Slot>> users_;
  std::vector<std::size_t> missing_inputs_;
  std::vector<std::size_t> uses_left_;
  std::priority_queue<Slot, std::vector<Slot>, std::greater<>> ready_;
};

}  // namespace mpc
