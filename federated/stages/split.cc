#include "federated/stages/split.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "federated/privacy/accounting.h"
#include "federated/stages/padding.h"
#include "mpc/engine/state_table.h"
#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/random/draws.h"
#include "mpc/passes/pipeline.h"
#include "mpc/passes/placeholders.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc::federated {
namespace {

// Copies the part of a graph that one stage computes.
class Cutter {
 public:
  // Gives what stands in for a tensor, or nothing if the stage computes it. `user` is the op that
  // reads it, in words.
  using Edge = std::function<std::optional<Tensor>(const Tensor&, const std::string& user)>;

  explicit Cutter(Edge edge) : edge_(std::move(edge)) {}

  Tensor copy(const Tensor& root, const std::string& user) {
    std::vector<std::pair<Tensor, std::size_t>> stack;
    const auto enter = [&](const Tensor& tensor, const std::string& reader) {
      if (copies_.contains(tensor.node().get())) return;
      std::optional<Tensor> stand_in = edge_(tensor, reader);
      // Each round draws afresh.
      if (is_unbound_draw(*tensor.node())) stand_in = bound_draw(*tensor.node(), 0);
      if (!stand_in && tensor.node()->op->source != Source::none) stand_in = tensor;
      stand_in ? void(copies_.emplace(tensor.node().get(), *stand_in))
               : void(stack.emplace_back(tensor, 0));
    };
    for (enter(root, user); !stack.empty();) {
      const Node& node = *stack.back().first.node();
      if (const std::size_t next = stack.back().second++; next < node.inputs.size()) {
        enter(node.inputs[next], node.describe());
        continue;
      }
      std::vector<Tensor> inputs;
      inputs.reserve(node.inputs.size());
      for (const Tensor& input : node.inputs) inputs.push_back(copies_.at(input.node().get()));
      // Nothing is rounded in the clear, so weights need no check there.
      if (node.op == &ops::to_fixed() && !(inputs[0].type().secret && inputs.back().type().secret))
        inputs.erase(inputs.begin() + 1, inputs.end());
      copies_.emplace(&node, with_operands(node, std::move(inputs)));
      stack.pop_back();
    }
    return copies_.at(root.node().get());
  }

 private:
  Edge edge_;
  std::unordered_map<const Node*, Tensor> copies_;
};

class Splitter {
 public:
  Splitter(const std::string& name, const Program& round, const FederatedOptions& options)
      : round_(round),
        options_(options),
        stages_{.name = name,
                .initialize = Program(name + "/initialize"),
                .prepare = Program(name + "/prepare"),
                .work = Program(name + "/work"),
                .update = Program(name + "/update"),
                .min_contributors = options.min_contributors,
                .max_contributors = options.max_contributors,
                .rho = options.privacy ? rho_of(*options.privacy) : 0,
                .delta = options.privacy ? options.privacy->delta : 0} {}

  Split run() {
    const std::vector<Tensor> tensors = topological_order(roots_of(round_));
    has_masks_ = std::ranges::any_of(
        tensors, [](const Tensor& tensor) { return tensor.node()->op == &markers::presence(); });
    for (const Tensor& tensor : tensors) {
      if (tensor.node()->op == &markers::total()) add_aggregate(tensor);
    }
    if (stages_.aggregates.empty()) cut_update();  // For the name of an op that reads data.
    stages_.require_sound();
    cut_update();
    require_padding_told_apart();
    require_padding_ignored(stages_);
    Stages portable = stages_;
    portable.work = stages_.work = Pipeline::run(stages_.work).program;
    portable.prepare = with_named_states(stages_.prepare);
    portable.update = with_named_states(stages_.update);
    for (const auto& [name, state] : states_)
      portable.initialize.update(named_state(name, state.type()), state.node()->inputs.at(0));
    portable.initialize = Pipeline::run(portable.initialize).program;
    return {stages_, portable};
  }

 private:
  enum class Place : std::uint8_t { prepare, work, update };

  [[noreturn]] void refuse(const std::string& problem) const {
    throw InputError(
        fmt::format("'{}' does not split into a round: {}", stages_.name.substr(0, 200), problem));
  }

  void add_aggregate(const Tensor& total) {
    const std::string name = aggregate_prefix + std::to_string(totals_.size());
    totals_.emplace(total.node().get(), totals_.size());
    Aggregate& aggregate = stages_.aggregates.emplace_back(aggregate_of(*total.node()));
    // The noise is of several ulps, and so drowns what they round away.
    if (options_.privacy) aggregate.type.fraction_bits = aggregate.bits();
    stages_.work.reveal(name, work_.copy(total.node()->inputs[0], total.node()->describe()));
  }

  void cut_update() {
    for (const auto& [state, value] : round_.updates())
      stages_.update.update(state,
                            update_.copy(value, "the update of " + state.node()->describe()));
    for (const auto& [name, value, to] : round_.outputs())
      stages_.update.reveal(name, update_.copy(value, "the output '" + name + "'"), {.to = to});
  }

  void require_padding_told_apart() const {
    for (const DataInput& input : stages_.inputs) {
      if (!input.dictionary || input.rows == Rows::exactly ||
          input.dictionary->reverse_lookup(0).empty() ||
          given_.contains(presence_prefix + input.name))
        continue;
      refuse(
          fmt::format("the padding of '{}' would count as its dictionary's first word; give the "
                      "dictionary an unk of 0, or mask the rows with rows_present",
                      input.name));
    }
  }

  // What holds in every stage.
  void check(const Node& node, const std::string& user, Place place) {
    if (node.op->source == Source::input) {
      refuse(fmt::format("{} reads {}, but a round has only states and contributor inputs", user,
                         node.describe()));
    }
    const bool is_random =
        node.op->source == Source::coin || node.op->source == Source::hidden_ranks;
    if (is_random && draws_.try_emplace(&node, place).first->second != place) {
      refuse(fmt::format("{} reads {}, which another stage draws too; keep it in a state", user,
                         node.describe()));
    }
    if (node.op == &placeholders::updating() && place != Place::update) {
      refuse(
          fmt::format("{} updates a state, which only the parties can do, after the totals; put "
                      "a module such as BatchNorm in eval mode",
                      node.describe()));
    }
    const bool is_later = node.op == &markers::total() || node.op == &markers::count();
    if (is_later && place != Place::update) {
      refuse(
          fmt::format("{} needs {} before the contributors have finished; keep that in a state, "
                      "and use it in the next round",
                      user, node.describe()));
    }
    const bool is_data = node.op == &markers::data() || node.op == &markers::presence();
    if (is_data && place != Place::work) {
      refuse(
          fmt::format("{} reads one contributor's {} at the parties; pass it through "
                      "federated_sum or federated_mean",
                      user, node.describe()));
    }
  }

  std::optional<Tensor> in_prepare(const Tensor& tensor, const std::string& user) {
    check(*tensor.node(), user, Place::prepare);
    return std::nullopt;
  }

  std::optional<Tensor> in_work(const Tensor& tensor, const std::string& user) {
    const Node& node = *tensor.node();
    for (const auto& [key, value] : options_.broadcast) {
      if (!same_variable(*value.node(), node)) continue;
      const std::string name = broadcast_prefix + key;
      const Tensor prepared = prepare_.copy(value, "the broadcast of '" + key + "'");
      if (!given_.contains(name)) stages_.prepare.reveal(name, prepared, {.to = {0, 1, 2}});
      return give(name, broadcast_type(prepared.type()));
    }
    check(node, user, Place::work);
    if (node.op->source == Source::state) {
      refuse(fmt::format("{} needs {} at the contributors; list it in .broadcast, which reveals it",
                         user, node.describe()));
    }
    if (node.op == &markers::data()) return give(declare(node).name, node.type);
    if (node.op == &ops::one_hot()) return one_hot_of_present_rows(node);
    if (node.op != &markers::presence()) return std::nullopt;
    return give(presence_prefix + declare(*node.inputs[0].node()).name, node.type);
  }

  // Padding is no id, and so sets no bit. A round that has masks of its own is left to them.
  std::optional<Tensor> one_hot_of_present_rows(const Node& node) {
    const Node& ids = *node.inputs[0].node();
    if (has_masks_ || ids.op != &markers::data()) return std::nullopt;
    const DataInput& input = declare(ids);
    if (input.rows == Rows::exactly || ids.type.shape[0] == 1) return std::nullopt;
    Ints column(node.type.shape.rank(), 1);
    column[0] = ids.type.shape[0];
    const Tensor present = give(presence_prefix + input.name, input.presence_type()) == 1;
    return with_operands(node, {give(input.name, ids.type)}) & reshape(present, column);
  }

  std::optional<Tensor> in_update(const Tensor& tensor, const std::string& user) {
    const Node& node = *tensor.node();
    check(node, user, Place::update);
    if (node.op == &markers::count())
      return stand_in(count_name, count_type(stages_.max_contributors));
    if (node.op != &markers::total()) return std::nullopt;
    const std::size_t index = totals_.at(&node);
    const Tensor total =
        stand_in(aggregate_prefix + std::to_string(index), stages_.total_type(index));
    const int bits = node.type.fraction_bits;
    return total.type().fraction_bits == bits ? total : to_real(total, {bits});
  }

  // One node for each name, since gradients are taken with respect to nodes.
  Tensor give(const std::string& name, const Type& type) {
    return given_.try_emplace(name, stand_in(name, type)).first->second;
  }

  const DataInput& declare(const Node& node) {
    const auto [first, is_new] = declared_.try_emplace(node.name, &node);
    if (first->second->attributes != node.attributes)
      refuse(fmt::format("{} is declared twice, in different ways", node.describe()));
    if (is_new) stages_.inputs.push_back(data_input_of(node));
    return *std::ranges::find(stages_.inputs, node.name, &DataInput::name);
  }

  // Its key in `.broadcast` if it has no name of its own, and failing that its label and a number.
  std::string name_of(const Tensor& state) {
    for (const auto& [name, known] : states_) {
      if (same_variable(*known.node(), *state.node())) return name;
    }
    std::string name = state.name();
    if (is_anonymous(*state.node())) {
      name += fmt::format(".{}", states_.size());
      for (const auto& [key, value] : options_.broadcast) {
        if (value.node() == state.node()) name = key;
      }
    }
    const auto is_variable = [](const Tensor& tensor) {
      const Node& node = *tensor.node();
      return node.op->source == Source::input || node.op->source == Source::state ||
             node.op == &markers::data() || node.op == &markers::count();
    };
    const std::vector<Tensor>& initial = state.node()->inputs;
    if (initial.empty() || std::ranges::any_of(topological_order(initial), is_variable))
      refuse(state.node()->describe() + " must start from constants or random values");
    if (!states_.emplace(name, state).second) refuse("two states are called '" + name + "'");
    return name;
  }

  Program with_named_states(const Program& stage) {
    return replace_sources(Pipeline::run(stage).program, [&](const Tensor& source) {
      if (source.node()->op->source != Source::state) return source;
      return named_state(name_of(source), source.type());
    });
  }

  const Program& round_;
  const FederatedOptions& options_;
  Stages stages_;
  Cutter prepare_{std::bind_front(&Splitter::in_prepare, this)};
  Cutter work_{std::bind_front(&Splitter::in_work, this)};
  Cutter update_{std::bind_front(&Splitter::in_update, this)};
  std::unordered_map<const Node*, std::size_t> totals_;
  std::unordered_map<const Node*, Place> draws_;
  std::map<std::string, const Node*> declared_;
  std::map<std::string, Tensor> given_;
  StateDict states_;
  bool has_masks_ = false;
};

}  // namespace

Split split_round(const std::string& name, const Program& round, const FederatedOptions& options) {
  return Splitter(name, round, options).run();
}

}  // namespace mpc::federated
