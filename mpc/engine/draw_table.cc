#include "mpc/engine/draw_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "mpc/graph/walk.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/random/draws.h"
#include "tercet/error.h"

namespace mpc {
namespace {

std::string signature_of(const Program& program) {
  std::string signature = program.name();
  for (const Update& update : program.updates()) signature += '\n' + update.state.name();
  for (const Output& output : program.outputs()) signature += '\t' + output.name;
  return signature;
}

// As in take(x, to_integer(uniform(...))).
bool picks_rows(const Node& node) {
  return node.op == &ops::take() && node.inputs[0].node()->op == &ops::to_integer();
}

}  // namespace

// Any sample is as good as another for a later look at a step's loss. Other uses may be the two
// sides of a split, however alike they begin, unless they compute the very same things.
bool DrawTable::Use::agrees_with(const Use& other) const {
  const auto same = [](const Nodes& left, const Nodes& right) {
    return std::ranges::equal(left, right, [](const auto& a, const auto& b) {
      return !a.owner_before(b) && !b.owner_before(a);
    });
  };
  if (!picks_rows || !other.picks_rows) return same(results, other.results);
  return same(exits, other.exits) || (!signature.empty() && signature == other.signature);
}

std::map<std::shared_ptr<const Node>, DrawTable::Use> DrawTable::uses_in(
    const Program& program, const std::vector<Tensor>& nodes) {
  std::map<std::shared_ptr<const Node>, Use> uses;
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
        drawn_from[&node].insert(draw);
        if (!node.type.secret || operand.type().secret) return;
        uses[draw].exits.insert(tensor.node());
        if (!picks_rows(node)) uses[draw].picks_rows = false;
      });
    }
  }
  for (const Tensor& root : roots_of(program)) {
    for_draws_in(root, [&](const auto& draw) {
      uses[draw].results.insert(root.node());
      if (!root.type().secret) uses[draw].exits.insert(root.node());
    });
  }
  for (auto& [draw, use] : uses) {
    const auto is_secret = [](const auto& exit) { return exit.lock()->type.secret; };
    if (std::ranges::none_of(use.exits, is_secret)) use.picks_rows = false;
  }
  return uses;
}

void DrawTable::note_uses(const Program& program, const std::vector<Tensor>& nodes,
                          Occasion occasion) {
  for (auto& [node, use] : uses_in(program, nodes)) {
    if (occasion == Occasion::run) use.signature = signature_of(program);
    Draw& draw = edit(node);
    if (!draw.first_use) draw.first_use = use;
    if (!use.agrees_with(*draw.first_use)) draw.has_other_use = true;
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
