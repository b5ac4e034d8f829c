#include "mpc/engine/executor.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "mpc/core/interruption.h"
#include "mpc/engine/accounts.h"
#include "mpc/planner/fusion.h"
#include "mpc/protocols/scheduler/chunks.h"
#include "mpc/protocols/scheduler/meter.h"

namespace mpc {

Task<Value> run_in_chunks(Channel channel, const Step& step, std::vector<Value> inputs) {
  if (step.movement) return step.movement->run(channel, inputs);
  return in_chunks(
      channel, step.result.size,
      [&step, inputs = std::move(inputs)](Channel child, std::size_t start, std::size_t count) {
        return step.protocol(child, operand_chunks(step, child.self(), inputs, start, count));
      },
      step.element_bytes);
}

Executor::Executor(const Plan& plan, LocalContext context, std::function<Value(std::size_t)> load,
                   Meter* meter)
    : plan_(&plan),
      context_(context),
      load_(std::move(load)),
      meter_(meter),
      values_(plan.steps.size()),
      users_(plan.steps.size()),
      awaited_(plan.steps.size()),
      uses_left_(plan.uses()),
      rounds_(plan.steps.size()) {
  for (Slot slot = 0; slot < plan.steps.size(); ++slot) {
    const Step& step = plan.steps[slot];
    for (const Slot input : step.inputs) users_[input].push_back(slot);
    awaited_[slot] = step.inputs.size() + (step.phase == Phase::opening && plan.verdict ? 1 : 0);
    if (awaited_[slot] == 0 && step.phase != Phase::clear) ready_.push(slot);
  }
}

void Executor::run_clear() {
  for (Slot slot = 0; slot < plan_->steps.size(); ++slot) {
    if (plan_->steps[slot].phase == Phase::clear) run_locally(slot);
  }
}

u64 Executor::run_secret(const ProtocolSuite& suite, Scheduler& scheduler) {
  start_ready(scheduler);
  scheduler.run();
  suite.verify(scheduler);
  if (!plan_->verdict) return 0;
  const auto& failed = std::get<Buffer<u64>>(values_[*plan_->verdict]);
  if (const u64 verdict = std::reduce(failed.begin(), failed.end()); verdict != 0) return verdict;

  for (Slot slot = 0; slot < plan_->steps.size(); ++slot) {
    if (plan_->steps[slot].phase == Phase::opening) ready_.push(slot);
  }
  start_ready(scheduler);
  scheduler.run();
  suite.verify(scheduler);
  return 0;
}

std::vector<Value> Executor::take_inputs(Slot slot) {
  std::vector<Value> inputs;
  for (const Slot input : plan_->steps[slot].inputs) {
    inputs.push_back(--uses_left_[input] == 0 ? std::exchange(values_[input], {}) : values_[input]);
  }
  return inputs;
}

void Executor::charge(const Step& step) const {
  if (meter_ != nullptr)
    meter_->switch_to(step.node.value_or(Accounts(plan_->safety.size()).checks));
}

void Executor::run_locally(Slot slot) {
  Interruptible::check();
  const Step& step = plan_->steps[slot];
  charge(step);
  Value value =
      step.loads ? load_(step.node.value()) : run_local_step(step, context_, take_inputs(slot));
  finish(slot, std::move(value));
}

void Executor::finish(Slot slot, Value value) {
  values_[slot] = std::move(value);
  for (const Slot user : users_[slot]) {
    rounds_[user] = std::max(rounds_[user], rounds_[slot]);
    if (--awaited_[user] == 0 && plan_->steps[user].phase != Phase::clear) ready_.push(user);
  }
}

void Executor::start_ready(Scheduler& scheduler) {
  while (!ready_.empty()) {
    const Slot slot = ready_.top();
    ready_.pop();
    const Step& step = plan_->steps[slot];
    if (!step.protocol && !step.movement) {
      run_locally(slot);
      continue;
    }
    charge(step);
    scheduler.spawn(
        [&](Channel channel) {
          return run_protocol(&scheduler, slot, run_in_chunks(channel, step, take_inputs(slot)));
        },
        rounds_[slot]);
  }
}

Task<void> Executor::run_protocol(Scheduler* scheduler, Slot slot, Task<Value> task) {
  Value value = co_await task;
  {
    const Task<Value> finished = std::move(task);  // Frees its inputs before the next steps run.
  }
  rounds_[slot] = scheduler->rounds_so_far();
  finish(slot, std::move(value));
  start_ready(*scheduler);
}

}  // namespace mpc
