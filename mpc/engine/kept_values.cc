#include "mpc/engine/kept_values.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "mpc/engine/inputs.h"
#include "mpc/engine/state_table.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/op_classes.h"
#include "mpc/passes/placeholders.h"

namespace mpc {
namespace {

// A tensor refers to all that it was computed from, so a long loop would keep every turn's shares.
// A value is therefore dropped once this many bytes have been kept since it was last read.
constexpr std::int64_t most_kept_bytes = std::int64_t{256} << 20;

bool is_constant_source(const Node& node) {
  return node.supply.supplier || (is_anonymous(node) && node.inputs.empty());
}

// Its result is then some of its operands' elements, which a precise state can hold.
bool moves_elements(const Node& node) {
  if (is_one_of(node, " sort_by order_statistics ")) return true;
  if (is_one_of(node, " join_rows ")) return !node.attribute<bool>("adjoint");
  const auto fits = [](const Tensor& x) {
    return x.type().fraction_bits >= usual_fraction_bits ||
           x.type().bounds.magnitude() <= largest_stored_precise;
  };
  return is_one_of(node, " reshape broadcast transpose slice pad concat take where to_real ") &&
         std::ranges::all_of(node.inputs, fits);
}

}  // namespace

KeptValues::Reveal KeptValues::plan(const Program& program, bool keeps_outputs) {
  const auto is_kept = [&](const Tensor& tensor) { return kept_.contains(tensor.node()); };
  const std::vector<Tensor> order = topological_order(roots_of(program), is_kept);
  // A gradient needs the ops as they were written.
  const auto is_placeholder = [](const Tensor& x) { return placeholders::includes(x.node()->op); };
  if (std::ranges::any_of(order, is_placeholder)) return {program};

  std::unordered_set<const Node*> outputs;
  for (const Output& output : program.outputs()) outputs.insert(output.value.node().get());
  Reveal reveal{Program(program.name())};
  std::unordered_map<const Node*, Tensor> now;
  std::unordered_set<const Node*> varying;
  // What a later op may make of the errors of these precise reals depends on how they were
  // computed.
  std::unordered_set<const Node*> inexact;
  std::int64_t bytes = 0;
  for (const Tensor& tensor : order) {
    const Node& node = *tensor.node();
    if (const auto found = kept_.find(tensor.node()); found != kept_.end()) {
      found->second.last_use = bytes_kept_;
      now.emplace(&node, found->second.state);
      continue;
    }
    if (node.op->source != Source::none) {
      if (!is_constant_source(node)) varying.insert(&node);
      now.emplace(&node, tensor);
      continue;
    }
    std::vector<Tensor> operands;
    for (const Tensor& input : node.inputs) {
      operands.push_back(now.at(input.node().get()));
      if (varying.contains(input.node().get())) varying.insert(&node);
      if (is_precise(node.type.fraction_bits) &&
          (inexact.contains(input.node().get()) || !moves_elements(node)))
        inexact.insert(&node);
    }
    const bool same = std::ranges::equal(operands, node.inputs, {}, &Tensor::node, &Tensor::node);
    const Tensor value = same ? tensor : with_operands(node, operands);
    now.emplace(&node, value);

    const bool wanted = node.worth_keeping || (keeps_outputs && outputs.contains(&node));
    if (!wanted || !node.type.secret || inexact.contains(&node) || varying.contains(&node) ||
        bytes + memory_of(node.type) > most_kept_bytes)
      continue;
    bytes += memory_of(node.type);
    reveal.written.push_back(tensor);
    reveal.values.push_back(value);
    reveal.states.push_back(anonymous_state("kept", node.type));
  }
  for (const auto& [name, value, to] : program.outputs())
    reveal.program.reveal(name, now.at(value.node().get()), {to});
  return reveal;
}

void KeptValues::note(const Reveal& reveal) {
  for (const Tensor& state : reveal.states) bytes_kept_ += memory_of(state.type());
  for (std::size_t i = 0; i < reveal.states.size(); ++i)
    kept_.emplace(reveal.written[i].node(), Kept{reveal.states[i], bytes_kept_});
}

void KeptValues::forget_unused() {
  std::erase_if(kept_, [&](const auto& entry) {
    return entry.first.expired() || bytes_kept_ - entry.second.last_use > most_kept_bytes;
  });
}

}  // namespace mpc
