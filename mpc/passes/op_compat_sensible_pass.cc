#include <fmt/format.h>

#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "mpc/graph/node.h"
#include "tercet/error.h"
#include "tercet/passes.h"

namespace mpc {
namespace {

// An inner value that something else needs would be computed twice.
std::optional<std::string> other_user(const std::vector<Tensor>& ops, const PassContext& context) {
  std::unordered_set<const Node*> counted;
  std::unordered_map<const Node*, std::size_t> uses_inside;
  for (const Tensor& op : ops) {
    if (!counted.insert(op.node().get()).second) continue;
    const OpView view(op);
    for (const Tensor& operand : view.operands()) ++uses_inside[operand.node().get()];
  }
  for (const Tensor& inner : std::span(ops).subspan(1)) {
    if (context.uses(inner) > uses_inside[inner.node().get()]) {
      return inner.node()->describe() + " has another user";
    }
  }
  return std::nullopt;
}

}  // namespace

OpCompat& OpCompatSensiblePass::add_op_compat(OpCompat contract) {
  const std::string op = contract.name();
  const auto [entry, is_new] = contracts_.emplace(op, std::move(contract));
  if (!is_new) {
    throw InputError(
        fmt::format("pass '{}' declares a contract for {} twice: merge the two", name(), op));
  }
  return entry->second;
}

std::optional<Tensor> OpCompatSensiblePass::rewrite(const Tensor& root,
                                                    PassContext& context) const {
  if (contracts_.empty()) {
    throw InputError(fmt::format(
        "pass '{}' has no contracts: call add_op_compat for each op that it matches or builds",
        name()));
  }
  const std::vector<Tensor> ops = match(root);
  if (ops.empty()) return std::nullopt;
  if (ops[0].node() != root.node()) {
    throw InputError(fmt::format("pass '{}' matched {}, but did not put it first in the match",
                                 name(), root.node()->describe()));
  }

  const auto skip = [&](std::string reason) {
    context.skip(std::move(reason));
    return std::nullopt;
  };
  for (const Tensor& op : ops) {
    if (const auto reason = violation(op)) return skip(*reason);
  }
  if (const auto reason = other_user(ops, context)) return skip(*reason);
  std::optional<Tensor> replacement;
  try {
    replacement = replace(ops);
  } catch (const InputError& error) {
    return skip(error.what());
  } catch (const ShapeError& error) {
    return skip(error.what());
  }
  if (const auto reason = replacement_violation(ops, *replacement)) {
    return skip("in the replacement, " + *reason);
  }
  return replacement;
}

std::optional<std::string> OpCompatSensiblePass::violation(const Tensor& op) const {
  const auto found = contracts_.find(OpView(op).name());
  if (found == contracts_.end()) return op.node()->describe() + " has no contract";
  return found->second.violation(op);
}

// The replacement reaches back as far as the operands of the match. A pass that looked further
// than it said therefore meets an op without a contract.
std::optional<std::string> OpCompatSensiblePass::replacement_violation(
    const std::vector<Tensor>& ops, const Tensor& replacement) const {
  std::unordered_set<const Node*> seen;
  for (const Tensor& op : ops) {
    const OpView view(op);
    for (const Tensor& operand : view.operands()) seen.insert(operand.node().get());
  }
  for (std::vector<Tensor> waiting{replacement}; !waiting.empty();) {
    const Tensor op = waiting.back();
    waiting.pop_back();
    if (!seen.insert(op.node().get()).second) continue;
    if (auto reason = violation(op)) return reason;
    const OpView view(op);
    waiting.insert(waiting.end(), view.operands().begin(), view.operands().end());
  }
  return std::nullopt;
}

}  // namespace mpc
