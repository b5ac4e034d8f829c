#include "mpc/planner/fusion.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "mpc/core/kernels/workers.h"
#include "mpc/protocols/scheduler/chunks.h"

namespace mpc {
namespace {

// A step keeps all its inputs until it ends. Without a limit, a long sum would hold every term.
constexpr std::size_t most_fused_inputs = 6;
// It also keeps a chunk of each moved step's result, and planning copies a group to extend it.
constexpr std::size_t most_fused_steps = 32;

bool takes_chunks(const Step& step) {
  return step.phase == Phase::secret &&
         (step.reach != Reach::any || (step.protocol && !step.movement));
}

bool gives_chunks(const Step& step) {
  return step.phase == Phase::secret && (step.reach == Reach::same_element || step.part);
}

// A step, with those that move into it.
struct FusedGroup {
  std::set<Slot> moved;
  std::set<Slot> inputs;
};

// By the step that they move into. A step moves if all that use it are there, and take chunks.
// One with no inputs can be in several places.
std::map<Slot, FusedGroup> find_groups(const Plan& plan) {
  std::vector<std::vector<Slot>> users(plan.steps.size());
  for (Slot slot = 0; slot < plan.steps.size(); ++slot) {
    for (const Slot input : plan.steps[slot].inputs) users[input].push_back(slot);
  }
  for (const Slot slot : plan.updates) users[slot].clear();
  for (const Slot slot : plan.outputs) users[slot].clear();

  std::map<Slot, FusedGroup> groups;
  std::vector<Slot> home(plan.steps.size());
  for (Slot slot = plan.steps.size(); slot-- > 0;) {
    const Step& step = plan.steps[slot];
    home[slot] = slot;
    if (!gives_chunks(step) || step.result.size <= chunk_elements || users[slot].empty()) continue;
    const auto with_step = [&](Slot head) {
      const std::vector<Slot>& own = plan.steps[head].inputs;
      FusedGroup group =
          groups.contains(head) ? groups.at(head) : FusedGroup{{}, {own.begin(), own.end()}};
      group.moved.insert(slot);
      group.inputs.erase(slot);
      group.inputs.insert(step.inputs.begin(), step.inputs.end());
      return group;
    };
    if (step.inputs.empty()) {
      // Or a long program would make all its constants as it starts.
      std::map<Slot, bool> can_move;
      for (const Slot user : users[slot]) {
        can_move.try_emplace(home[user], true).first->second &= takes_chunks(plan.steps[user]);
      }
      for (const auto& [head, possible] : can_move) {
        if (possible) groups.insert_or_assign(head, with_step(head));
      }
      continue;
    }
    const Slot head = home[users[slot].front()];
    const auto is_there = [&](Slot user) {
      return home[user] == head && takes_chunks(plan.steps[user]);
    };
    if (!std::ranges::all_of(users[slot], is_there)) continue;
    FusedGroup group = with_step(head);
    if (group.inputs.size() > most_fused_inputs || group.moved.size() > most_fused_steps) continue;
    groups[head] = std::move(group);
    home[slot] = head;
  }
  return groups;
}

void add_prelude(Plan& plan, Slot head, const FusedGroup& group) {
  std::map<Slot, std::size_t> positions;
  for (const Slot slot : group.inputs) positions.emplace(slot, positions.size());
  for (const Slot slot : group.moved) positions.emplace(slot, positions.size());

  Step& step = plan.steps[head];
  Prelude prelude{.steps = {}, .operands = {}, .storage = operand_storage(plan, step)};
  for (const Slot slot : group.moved) {
    for (Slot& input : prelude.steps.emplace_back(plan.steps[slot]).inputs) {
      input = positions.at(input);
    }
  }
  for (const Slot input : step.inputs) prelude.operands.push_back(positions.at(input));
  step.inputs.assign(group.inputs.begin(), group.inputs.end());
  step.prelude = std::make_shared<const Prelude>(std::move(prelude));
}

Value chunk_of(const Value& whole, std::size_t start, std::size_t count) {
  return std::visit(
      [&](const auto& held) -> Value {
        if constexpr (requires { held.slice(start, count); }) {
          if (held.size() > count) return held.slice(start, count);
        }
        return held;
      },
      whole);
}

}  // namespace

bool fuse_steps(Plan& plan) {
  const std::map<Slot, FusedGroup> groups = find_groups(plan);
  for (const auto& [head, group] : groups) add_prelude(plan, head, group);
  return !groups.empty();
}

std::vector<Storage> operand_storage(const Plan& plan, const Step& step) {
  if (step.prelude) return step.prelude->storage;
  std::vector<Storage> storage;
  storage.reserve(step.inputs.size());
  for (const Slot input : step.inputs) storage.push_back(plan.steps[input].result);
  return storage;
}

std::vector<Value> operand_chunks(const Step& step, Party self, std::span<const Value> inputs,
                                  std::size_t start, std::size_t count) {
  std::vector<Value> results;
  if (!step.prelude) {
    results.reserve(inputs.size());
    for (const Value& input : inputs) results.push_back(chunk_of(input, start, count));
    return results;
  }
  const auto chunks_at = [&](const std::vector<std::size_t>& positions) {
    std::vector<Value> chunks;
    chunks.reserve(positions.size());
    for (const std::size_t position : positions) {
      chunks.push_back(position < inputs.size() ? chunk_of(inputs[position], start, count)
                                                : results[position - inputs.size()]);
    }
    return chunks;
  };
  for (const Step& moved : step.prelude->steps) {
    results.push_back(moved.part
                          ? moved.part(self,
                                       inputs.subspan(moved.inputs.empty() ? 0 : moved.inputs[0],
                                                      moved.inputs.size()),
                                       start, count)
                          : moved.local({self, nullptr}, chunks_at(moved.inputs)));
  }
  return chunks_at(step.prelude->operands);
}

Value run_local_step(const Step& step, LocalContext context, std::span<const Value> inputs) {
  if (!step.prelude) return step.local(context, inputs);
  const std::size_t size = step.prelude->storage.front().size;
  const std::size_t chunks = (size + chunk_elements - 1) / chunk_elements;
  const bool totals = step.reach != Reach::same_element;
  Value whole;
  const auto run_chunk = [&](std::size_t i) {
    const std::size_t start = i * chunk_elements;
    const std::size_t count = std::min(chunk_elements, size - start);
    const Value chunk =
        step.local(context, operand_chunks(step, context.self, inputs, start, count));
    place_chunk(chunk, whole, totals ? i : start, totals ? chunks : size);
  };
  run_chunk(0);  // Which allocates the whole.
  Workers::in_parallel(chunks - 1, [&](std::size_t i) { run_chunk(i + 1); });
  return step.reach == Reach::total ? step.local(context, {&whole, 1}) : whole;
}

}  // namespace mpc
