#include "mpc/planner/schedule.h"

#include <algorithm>

#include "mpc/planner/fusion.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// Loading a secret only refers to shares that the party keeps anyway.
std::int64_t new_memory(const Step& step) {
  return step.loads && step.phase == Phase::secret ? 0 : memory_for(step.result);
}

// No step sends or holds 2^14 bytes for each element, so below this no total overflows.
void require_countable(const Plan& plan) {
  double elements = 0;
  for (const Step& step : plan.steps) {
    elements += static_cast<double>(step.result.size);
    if (!step.prelude) continue;
    for (const Step& moved : step.prelude->steps)
      elements += static_cast<double>(moved.result.size);
  }
  if (elements > 0x1p48) {
    throw LimitError(
        "the program computes more than 2^48 elements in all, the limit: work in batches");
  }
}

}  // namespace

Schedule schedule_of(const Plan& plan, const GraphLimits& limits, std::size_t in_flight) {
  require_countable(plan);
  CostEstimator estimator(plan, limits.estimated);
  Schedule schedule{.steps = std::vector<Schedule::Entry>(plan.steps.size())};
  const auto place = [&](bool openings, std::int64_t earliest) {
    for (Slot slot = 0; slot < plan.steps.size(); ++slot) {
      const Step& step = plan.steps[slot];
      if ((step.phase == Phase::opening) != openings) continue;
      Schedule::Entry& entry =
          schedule.steps[slot] = {estimator.estimate(step, in_flight), earliest};
      for (const Slot input : step.inputs) {
        entry.start = std::max(entry.start, schedule.steps[input].end());
      }
      schedule.whole.rounds = std::max(schedule.whole.rounds, entry.end());
      schedule.whole.bytes += entry.cost.bytes;
    }
  };
  place(false, 0);
  schedule.until_verdict = schedule.whole;
  place(true, plan.verdict ? schedule.whole.rounds : 0);
  return schedule;
}

std::int64_t memory_for(const Storage& storage) {
  const std::size_t word_bytes =
      storage.precise ? sizeof(u248) : sizeof(u64) * (storage.wide ? 2 : 1);
  const std::size_t component = BufferPool::block_size(storage.size * word_bytes);
  return static_cast<std::int64_t>(component) * (storage.form == Form::replicated ? 2 : 1);
}

std::int64_t peak_memory(const Plan& plan, const Schedule& schedule) {
  const auto moments = static_cast<std::size_t>(schedule.whole.rounds) + 1;
  std::vector<std::vector<Slot>> ending(moments);
  std::vector<std::int64_t> scratch(moments);  // During the round that follows each moment.
  for (Slot slot = 0; slot < plan.steps.size(); ++slot) {
    const Schedule::Entry& entry = schedule.steps[slot];
    ending[entry.end()].push_back(slot);
    for (std::int64_t i = 0; i < entry.cost.rounds(); ++i) {
      scratch[entry.start + i] += entry.cost.held[i];
    }
  }

  std::vector<std::size_t> uses = plan.uses();
  std::int64_t values = 0;
  std::int64_t peak = 0;
  for (std::size_t moment = 0; moment < moments; ++moment) {
    std::int64_t waiting = moment > 0 ? scratch[moment - 1] : 0;
    for (const Slot slot : ending[moment]) {
      // A result is allocated when its first chunk ends, while the others still hold their scratch.
      values += new_memory(plan.steps[slot]);
      peak = std::max(peak, values + waiting);
      const std::vector<std::int64_t>& held = schedule.steps[slot].cost.held;
      if (!held.empty()) waiting -= held.back();
      for (const Slot input : plan.steps[slot].inputs) {
        if (--uses[input] == 0) values -= new_memory(plan.steps[input]);
      }
    }
    peak = std::max(peak, values + scratch[moment]);
  }
  return peak;
}

std::int64_t link_memory(const Schedule& schedule) {
  // gRPC's buffers for reading and writing grow to about this on a busy link.
  constexpr std::int64_t buffers = std::int64_t{14} << 20;
  // Two passes are under way, in both directions, as plain and as encrypted bytes.
  constexpr std::int64_t copies = 8;
  std::vector<std::int64_t> bursts(static_cast<std::size_t>(schedule.whole.rounds) + 1);
  for (const Schedule::Entry& entry : schedule.steps) {
    for (std::int64_t round = entry.start; round < entry.end(); ++round) {
      bursts[round] += entry.cost.burst;
    }
  }
  return std::min(buffers + copies * std::ranges::max(bursts), 2 * schedule.whole.bytes);
}

}  // namespace mpc
