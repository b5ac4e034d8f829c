#include "mpc/session/inspect/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "mpc/engine/state_table.h"
#include "mpc/graph/intervals.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "mpc/passes/pipeline.h"
#include "mpc/planner/planner.h"
#include "mpc/protocols/semi_honest/semi_honest_suite.h"
#include "mpc/session/inspect/explain_graph.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using Opening = Explanation::Opening;

// Stands in for a session: it names the states, and notes the runs that would initialise them.
class Binder {
 public:
  Graph graph_of(const Program& program) {
    return Graph(replace_sources(program, [this](const Tensor& source) { return bind(source); }));
  }

  std::optional<Graph> next_initializer() {
    if (initializers_.empty()) return std::nullopt;
    const Program program = Pipeline::run(initializers_.back()).program;
    initializers_.pop_back();
    return graph_of(program);
  }

 private:
  Tensor bind(const Tensor& source) {
    const Node& node = *source.node();
    if (node.op->source != Source::state) return source;
    std::string name = node.name;
    if (is_anonymous(node)) {
      name += fmt::format("#{}", numbers_.try_emplace(&node, numbers_.size()).first->second);
    }
    const Tensor bound = named_state(name, node.type);
    if (!node.inputs.empty() && initialized_.insert(name).second) {
      initializers_.push_back(initializer(bound, node.inputs[0]));
    }
    return bound;
  }

  std::map<const Node*, std::size_t> numbers_;
  std::set<std::string> initialized_;
  std::vector<Program> initializers_;
};

// Those of the graph, and of the runs that would initialise its states.
std::vector<Opening> all_openings(const Graph& graph, Binder& binder) {
  bool guarded = false;
  bool has_verdict = false;
  bool sorts = false;
  for (std::optional<Graph> next = graph; next; next = binder.next_initializer()) {
    const Plan plan = make_plan(*next, semi_honest_suite(), Strategy::fast);
    guarded = guarded || plan.guarded;
    has_verdict = has_verdict || plan.verdict;
    sorts = sorts || plan.sorts();
  }
  return openings_of(graph.program(), guarded, has_verdict, sorts);
}

// What a run would take if the secret sources had other types. None unless it sends less.
std::optional<Explanation::Forecast> forecast_if(
    const Graph& graph, const Explanation& now,
    const std::function<Type(const Tensor&)>& retype) try {
  bool changed = false;
  const Program program = replace_sources(graph.program(), [&](const Tensor& source) {
    const Node& node = *source.node();
    if (!node.type.secret || node.op->source == Source::hidden_ranks) return source;
    Attributes attributes = node.attributes;
    const Type type = retype(source);
    changed = changed || type != node.type;
    attributes["type"] = type;
    return apply(*node.op, {}, attributes, node.name);
  });
  if (!changed) return std::nullopt;
  const Explanation::Forecast other = explain(Graph(program)).fast;
  return other.bytes < now.fast.bytes ? std::optional(other) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // The program could not be declared so.
}

Type in_fixed_point(const Tensor& source) {
  Type type = source.type();
  if (type.fraction_bits == precise) type.fraction_bits = usual_fraction_bits;
  return type;
}

}  // namespace

std::vector<Opening> explain_openings(const Program& program) {
  Binder binder;
  return all_openings(binder.graph_of(Pipeline::run(program).program), binder);
}

Explanation Program::explain() const {
  Binder binder;
  const auto [optimized, rewrites] = Pipeline::run(*this);
  const Graph graph = binder.graph_of(optimized);
  Explanation explanation = mpc::explain(graph);
  // States appear under the names that the user gave them, without the binder's numbers.
  auto op = explanation.ops.begin();
  for (const Tensor& tensor : topological_order(roots_of(optimized))) {
    (op++)->name = tensor.node()->describe();
  }
  explanation.openings = all_openings(graph, binder);
  explanation.rewrites = rewrites;
  explanation.in_fixed_point = forecast_if(graph, explanation, in_fixed_point);
  explanation.with_bounds = forecast_if(graph, explanation, [&](const Tensor& source) {
    const auto writes = [&](const Update& update) { return update.state.name() == source.name(); };
    Type type = source.type();
    if (!type.bounds.known() && !type.wraps &&
        std::ranges::none_of(graph.program().updates(), writes))
      type.bounds = clamped(within(1000), type.bounds);
    return type;
  });
  return explanation;
}

}  // namespace mpc
