#include "mpc/passes/pipeline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "mpc/graph/source.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/passes/autograd.h"
#include "mpc/passes/common_subexpressions.h"
#include "mpc/passes/constant_folding.h"
#include "mpc/passes/fusions.h"
#include "mpc/passes/placeholders.h"
#include "mpc/passes/shared_selections.h"
#include "mpc/passes/updating.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr const char* merging_pass = "common_subexpressions";

std::vector<std::string> pass_names(const Passes& added) {
  std::vector<std::string> names;
  for (const Passes* passes : {&added, &forward_fusions(), &backward_fusions()}) {
    for (const auto& pass : *passes) names.push_back(pass->name());
  }
  // The patterns of one fusion share its name.
  names.erase(std::unique(names.begin(), names.end()), names.end());
  names.insert(names.end(), {ConstantFolding().name(), merging_pass});
  return names;
}

std::vector<Tensor> outputs_then_updates(const Program& program) {
  std::vector<Tensor> roots;
  for (const Output& output : program.outputs()) roots.push_back(output.value);
  for (const Update& update : program.updates()) {
    roots.insert(roots.end(), {update.state, update.value});
  }
  for (const Tensor& root : roots) require_no_dropped_rows(root, program.name());
  return roots;
}

// All of a type that the users of a tensor may rely on. Their bounds are inferred anew.
Type interface_of(const Tensor& tensor) {
  Type type = tensor.type();
  type.bounds = {};
  return type;
}

class Visit final : public PassContext {
 public:
  explicit Visit(const Rewriter& graph) : graph_(graph) {}

  std::size_t uses(const Tensor& tensor) const override { return graph_.uses(tensor); }
  void skip(std::string reason) override { reason_ = std::move(reason); }

  const std::optional<std::string>& reason() const { return reason_; }

 private:
  const Rewriter& graph_;
  std::optional<std::string> reason_;
};

}  // namespace

Program& Program::add_pass(std::shared_ptr<const Pass> pass) {
  if (!pass || pass->name().empty()) {
    throw InputError(
        fmt::format("program '{}' cannot add a pass that is null or has no name", name_));
  }
  if (std::ranges::count(pass_names(passes_), pass->name()) > 0) {
    throw InputError(fmt::format("program '{}' already has a pass '{}': choose another name", name_,
                                 pass->name()));
  }
  passes_.push_back(std::move(pass));
  revision_ = std::make_shared<char>();
  return *this;
}

Program& Program::disable_pass(const std::string& name) {
  const std::vector<std::string> names = pass_names(passes_);
  if (std::ranges::count(names, name) == 0) {
    throw InputError(fmt::format("program '{}' has no pass '{}': its passes are {}", name_, name,
                                 fmt::join(names, ", ")));
  }
  disabled_passes_.push_back(name);
  revision_ = std::make_shared<char>();
  return *this;
}

Pipeline::Pipeline(const Program& program)
    : program_(program), graph_(outputs_then_updates(program)) {}

Optimized Pipeline::run(const Program& program) {
  // A module's `forward` may run a program.
  const OperandConversion as_written(nullptr);
  Pipeline pipeline(program);
  hoist_updates(pipeline.graph_);
  for (const auto& pass : program.passes_) {
    pipeline.run_pass(*pass);
    hoist_updates(pipeline.graph_);  // A replacement may bring its own.
  }
  for (const auto& pass : forward_fusions()) pipeline.run_pass(*pass);
  expand_gradients(pipeline.graph_);
  for (const auto& pass : backward_fusions()) pipeline.run_pass(*pass);
  pipeline.clean_up();
  return {pipeline.assemble(), std::move(pipeline.rewrites_)};
}

bool Pipeline::is_on(const std::string& pass) const {
  return std::ranges::count(program_.disabled_passes_, pass) == 0;
}

void Pipeline::run_pass(const Pass& pass) {
  if (!is_on(pass.name())) return;
  graph_.rewrite([&](const Tensor& root) -> std::optional<Tensor> {
    if (placeholders::includes(root.node()->op)) return std::nullopt;
    const auto skip = [&](const std::string& reason) {
      rewrites_.push_back({pass.name(), root.node()->describe(), true, reason});
      return std::nullopt;
    };
    Visit visit(graph_);
    std::optional<Tensor> replacement = pass.rewrite(root, visit);
    if (visit.reason()) return skip(*visit.reason());
    if (!replacement || replacement->node() == root.node()) return std::nullopt;
    if (interface_of(*replacement) != interface_of(root)) {
      return skip(fmt::format("the replacement is a {}, but must be a {}",
                              to_string(interface_of(*replacement)),
                              to_string(interface_of(root))));
    }

    const Node& node = *replacement->node();
    const bool is_new = node.op->source == Source::none && graph_.uses(*replacement) == 0;
    if (is_new && node.name.empty() && !root.name().empty()) {
      replacement = apply_as_written(*node.op, node.inputs, node.attributes, root.name());
    }
    rewrites_.push_back({pass.name(), root.node()->describe(), false,
                         "replaced by " + replacement->node()->describe()});
    return replacement;
  });
}

// Dead code needs no pass: a graph is what its roots reach.
void Pipeline::clean_up() {
  run_pass(ConstantFolding());
  if (!is_on(merging_pass)) return;
  for (const std::string_view op : merge_common_subexpressions(graph_)) {
    rewrites_.push_back({merging_pass, std::string(op), false, "merged with an equal op"});
  }
  share_selections(graph_);
}

Program Pipeline::assemble() const {
  Program result(program_.name());
  auto root = graph_.roots().begin();
  for (const Output& output : program_.outputs()) {
    result.outputs_.push_back({output.name, *root++, output.to});
  }
  for (; root != graph_.roots().end(); root += 2) {
    const Update update{root[0], root[1]};
    const auto earlier = std::ranges::find_if(result.updates(), [&](const Update& other) {
      return same_variable(*other.state.node(), *update.state.node());
    });
    if (earlier == result.updates().end()) {
      result.update(update.state, update.value);
    } else if (earlier->value.node() != update.value.node()) {
      throw InputError(fmt::format(
          "program '{}' gives {} two different values, at least one through mpc::updating. If a "
          "module such as BatchNorm is called twice, give each call a program of its own, or make "
          "one in eval mode",
          program_.name(), update.state.node()->describe()));
    }
  }
  return result;
}

}  // namespace mpc
