#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mpc/planner/plan.h"

// A tensor that is larger than the cache costs a trip to memory for each pass over it. So a local
// step that works element by element moves into the step that uses it, and runs there a chunk at a
// time. Its result then never exists whole.
namespace mpc {

/// The local steps that have moved into a step. They name values by position: first the step's
/// `inputs`, and then their own results in turn.
struct Prelude {
  std::vector<Step> steps;
  /// What the step itself works on, and how each is held.
  std::vector<std::size_t> operands;
  std::vector<Storage> storage;
};

/// Gives steps their preludes. Those that moved remain in the plan, with no users. Returns whether
/// any did.
bool fuse_steps(Plan& plan);

/// How the values that a step itself works on are held.
std::vector<Storage> operand_storage(const Plan& plan, const Step& step);

/// A chunk of each of those, from the step's whole inputs.
std::vector<Value> operand_chunks(const Step& step, Party self, std::span<const Value> inputs,
                                  std::size_t start, std::size_t count);

/// The result of a local step, with or without a prelude.
Value run_local_step(const Step& step, LocalContext context, std::span<const Value> inputs);

}  // namespace mpc
