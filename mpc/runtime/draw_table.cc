#include "mpc/runtime/draw_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "mpc/graph/walk.h"
#include "mpc/ops/draws.h"
#include "tercet/error.h"

namespace mpc {
namespace {

std::string signature_of(const Program& program) {
  std::string signature = program.name();
  for (const Update& update : program.updates()) signature += '\n' + update.state.name();
  for (const Output& output : program.outputs()) signature += '\t' + output.name;
  return signature;
}

}  // namespace

// For each `uniform`: the secret nodes, outputs and updates that take it, or a public function of
// it. A step and a later look at its loss have the same ones, and the two sides of a split do not.
std::map<std::shared_ptr<const Node>, DrawTable::Nodes> DrawTable::exits_of(
    const Program& program, const std::vector<Tensor>& nodes) {
  std::map<std::shared_ptr<const Node>, Nodes> exits;
  std::unordered_map<const Node*, std::set<std::shared_ptr<const Node>>> drawn_from;
  const auto for_draws_in = [&](const Tensor& tensor, const auto& visit) {
    const auto found = drawn_from.find(tensor.node().get());
    if (found != drawn_from.end()) std::ranges::for_each(found->second, visit);
  };
  for (const Tensor& tensor : nodes) {
    const Node& node = *tensor.node();
    if (node.op == &ops::unbound_uniform()) drawn_from[&node] = {tensor.node()};
    if (drawn_from.empty() || node.op->source != Source::none) continue;
    for (const Tensor& operand : node.inputs) {
      for_draws_in(operand, [&](const std::shared_ptr<const Node>& draw) {
        if (node.type.secret) {
          exits[draw].insert(tensor.node());
        } else {
          drawn_from[&node].insert(draw);
        }
      });
    }
  }
  for (const Tensor& root : roots_of(program)) {
    for_draws_in(root, [&](const auto& draw) { exits[draw].insert(root.node()); });
  }
  return exits;
}

void DrawTable::note_uses(const Program& program, const std::vector<Tensor>& nodes,
                          Occasion occasion) {
  const auto same_node = [](const auto& a, const auto& b) {
    return !a.owner_before(b) && !b.owner_before(a);
  };
  for (const auto& [node, exits] : exits_of(program, nodes)) {
    const Use use{occasion == Occasion::run ? signature_of(program) : "", exits};
    Draw& draw = edit(node);
    if (!draw.first_use) draw.first_use = use;
    const bool is_same_step = !use.signature.empty() && use.signature == draw.first_use->signature;
    if (!is_same_step && !std::ranges::equal(exits, draw.first_use->exits, same_node)) {
      draw.has_other_use = true;
    }
    if (occasion == Occasion::run) draw.is_redrawn = true;
    if (!draw.has_other_use || !draw.is_redrawn) continue;
    throw InputError(fmt::format(
        "program '{}' uses a uniform of shape {} that an earlier run used in another way, but each "
        "run of a Program draws it afresh, so the two would not agree. For one draw, as for a "
        "split, make it the initial value of a public_state. For fresh ones, use "
        "uniform_each_run, or each_run=True in Python",
        program.name(), to_string(node->type.shape)));
  }
}

Tensor DrawTable::bind(const Tensor& unbound, Occasion occasion) {
  const Node& node = *unbound.node();
  if (node.op->source == Source::coin && occasion == Occasion::run) return bound_draw(node, 0);
  Draw& draw = edit(unbound.node());
  if (draw.number == 0) draw.number = ++record_.numbers_given;
  return bound_draw(node, draw.number);
}

bool DrawTable::roll_back() {
  if (!before_) return false;
  record_ = *std::exchange(before_, std::nullopt);
  return true;
}

DrawTable::Draw& DrawTable::edit(const std::shared_ptr<const Node>& node) {
  if (!before_) {
    std::erase_if(record_.draws, [](const auto& entry) { return entry.first.expired(); });
    before_ = record_;
  }
  return record_.draws[node];
}

}  // namespace mpc
