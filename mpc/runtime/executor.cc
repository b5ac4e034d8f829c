#include "mpc/runtime/executor.h"

#include <utility>

namespace mpc {

Executor::Executor(const Plan& plan, Party self, std::function<Value(const Node&)> load)
    : plan_(&plan),
      self_(self),
      load_(std::move(load)),
      values_(plan.steps.size()),
      users_(plan.steps.size()),
      missing_inputs_(plan.steps.size()),
      uses_left_(plan.steps.size()) {
  for (Slot slot = 0; slot < plan.steps.size(); ++slot) {
    const Step& step = plan.steps[slot];
    for (const Slot input : step.inputs) {
      users_[input].push_back(slot);
      ++uses_left_[input];
    }
    missing_inputs_[slot] = step.inputs.size();
    if (step.inputs.empty() && !step.is_public) ready_.push(slot);
  }
  for (const Slot slot : plan.updates) ++uses_left_[slot];
  for (const Slot slot : plan.outputs) ++uses_left_[slot];
}

void Executor::run_public() {
  for (Slot slot = 0; slot < plan_->steps.size(); ++slot) {
    if (plan_->steps[slot].is_public) run_locally(slot);
  }
}

void Executor::run_secret(Scheduler& scheduler) {
  start_ready(scheduler);
  scheduler.run();
}

std::vector<Value> Executor::take_inputs(Slot slot) {
  std::vector<Value> inputs;
  for (const Slot input : plan_->steps[slot].inputs) {
    inputs.push_back(--uses_left_[input] == 0 ? std::exchange(values_[input], {}) : values_[input]);
  }
  return inputs;
}

void Executor::run_locally(Slot slot) {
  const Step& step = plan_->steps[slot];
  Value value = step.source ? load_(*step.source->node()) : step.local(self_, take_inputs(slot));
  finish(slot, std::move(value));
}

void Executor::finish(Slot slot, Value value) {
  values_[slot] = std::move(value);
  for (const Slot user : users_[slot]) {
    if (--missing_inputs_[user] == 0 && !plan_->steps[user].is_public) ready_.push(user);
  }
}

void Executor::start_ready(Scheduler& scheduler) {
  while (!ready_.empty()) {
    const Slot slot = ready_.top();
    ready_.pop();
    const Step& step = plan_->steps[slot];
    if (!step.protocol) {
      run_locally(slot);
      continue;
    }
    scheduler.spawn([&](Channel channel) {
      return run_protocol(this, &scheduler, slot, step.protocol(channel, take_inputs(slot)));
    });
  }
}

Task<void> Executor::run_protocol(Executor* executor, Scheduler* scheduler, Slot slot,
                                  Task<Value> task) {
  Value value = co_await task;
  {
    const Task<Value> finished = std::move(task);  // Frees its inputs before the next steps run.
  }
  executor->finish(slot, std::move(value));
  executor->start_ready(*scheduler);
}

}  // namespace mpc
