#include "mpc/engine/supplied_inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "mpc/graph/walk.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc {

Program SuppliedInputs::feed(const Program& program, const std::vector<Tensor>& written) {
  bool any = false;
  for (const Tensor& tensor : written) {
    const std::shared_ptr<const Supplier>& supplier = tensor.node()->supply.supplier;
    any = any || supplier;
    if (!supplier || supplier->session.lock() == session_) continue;
    throw InputError(fmt::format(
        "'{}' is of a table of another session: open the table in this one", tensor.name()));
  }
  if (!any) return program;

  std::vector<std::vector<Tensor>> groups;
  for (const Tensor& tensor : topological_order(roots_of(program))) {
    const Node& node = *tensor.node();
    if (!node.supply.supplier || fed_.contains(tensor.node())) continue;
    const auto group = std::ranges::find_if(groups, [&](const std::vector<Tensor>& others) {
      return others[0].node()->supply.supplier == node.supply.supplier &&
             others[0].type() == node.type;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(tensor);
  }
  for (const std::vector<Tensor>& group : groups) feed_together(group);
  return replace_sources(program, [&](const Tensor& source) {
    return source.node()->supply.supplier ? fed_.at(source.node()).columns : source;
  });
}

// Each is fed once, so the name of the first is one that no other input has.
void SuppliedInputs::feed_together(const std::vector<Tensor>& inputs) {
  const Node& first = *inputs[0].node();
  const std::int64_t width = first.type.shape[1];
  const auto name = std::make_shared<const std::string>(
      inputs.size() == 1 ? first.name
                         : fmt::format("{} and {} more", first.name, inputs.size() - 1));
  Type type = first.type;
  type.shape = {type.shape[0], width * std::ssize(inputs)};
  Attributes attributes = first.attributes;
  attributes["type"] = type;
  const Tensor all = apply(*first.op, {}, attributes, *name);

  std::vector<std::size_t> parts;
  parts.reserve(inputs.size());
  for (const Tensor& input : inputs) parts.push_back(input.node()->supply.part);
  first.supply.supplier->feed(all, parts);
  for (std::int64_t i = 0; i < std::ssize(inputs); ++i) {
    const SliceOptions own{.axis = 1, .start = i * width, .stop = (i + 1) * width};
    fed_.emplace(inputs[i].node(), Fed{inputs.size() == 1 ? all : slice(all, own), name});
  }
}

std::vector<std::string> SuppliedInputs::take_unused() {
  std::vector<std::string> names;
  std::erase_if(fed_, [&](const auto& entry) {
    if (!entry.first.expired()) return false;
    if (entry.second.input.use_count() == 1) names.push_back(*entry.second.input);
    return true;
  });
  std::erase_if(passing_, [&](const auto& entry) {
    if (entry.first.expired()) names.push_back(entry.second);
    return entry.first.expired();
  });
  return names;
}

}  // namespace mpc
