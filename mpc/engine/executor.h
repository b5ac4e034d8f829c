#pragma once

#include <cstddef>
#include <functional>
#include <queue>
#include <vector>

#include "mpc/planner/plan.h"
#include "mpc/protocols/scheduler/scheduler.h"
#include "mpc/protocols/suite.h"

namespace mpc {

/// One run of a plan at one party. A step starts as soon as its inputs exist, and a value is freed
/// after its last use.
class Executor {
 public:
  /// `load` gives the value of an input, a state or a coin by its position. A meter, if there is
  /// one, has the graph's `Accounts`.
  Executor(const Plan& plan, LocalContext context, std::function<Value(std::size_t)> load,
           Meter* meter = nullptr);

  /// The steps that depend on no secret.
  void run_clear();
  /// All the others, but the openings only if the verdict is 0. Returns the verdict.
  u64 run_secret(const ProtocolSuite& suite, Scheduler& scheduler);

  /// The value of one of the plan's updates or outputs.
  const Value& result(Slot slot) const { return values_[slot]; }

 private:
  std::vector<Value> take_inputs(Slot slot);
  void charge(const Step& step) const;
  void run_locally(Slot slot);
  void finish(Slot slot, Value value);
  void start_ready(Scheduler& scheduler);
  Task<void> run_protocol(Scheduler* scheduler, Slot slot, Task<Value> task);

  const Plan* plan_;
  LocalContext context_;
  std::function<Value(std::size_t)> load_;
  Meter* meter_;
  std::vector<Value> values_;
  std::vector<std::vector<Slot>> users_;
  /// For each step, the inputs that it still waits for. An opening also waits for the verdict.
  std::vector<std::size_t> awaited_;
  std::vector<std::size_t> uses_left_;
  /// For each step, the rounds that its inputs took, and once it has ended, with its own.
  std::vector<std::int64_t> rounds_;
  std::priority_queue<Slot, std::vector<Slot>, std::greater<>> ready_;
};

/// A protocol step on whole inputs, chunk by chunk.
Task<Value> run_in_chunks(Channel channel, const Step& step, std::vector<Value> inputs);

}  // namespace mpc
