#include "mpc/engine/batch_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpc/engine/batch_order.h"
#include "mpc/graph/op_def.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr const char* batch_advice =
    "run or reveal inside the loop, and keep a running total in an mpc::state";

}  // namespace

std::shared_ptr<const std::string> BatchRows::new_name() {
  for (int number = 1;; ++number) {
    std::string name = fmt::format("{}{}", batch_rows_prefix, number);
    Input& input = inputs_[name];
    if (!input.name.expired()) continue;
    auto held = std::make_shared<const std::string>(std::move(name));
    input.name = held;
    input.loop = Loop::none;
    return held;
  }
}

void BatchRows::enter(const Tensor& rows, const std::string& other) {
  Input& input = inputs_.at(rows.name());
  input.latest = rows.node();
  input.loop = Loop::at_this_size;
  inputs_.at(other).loop = Loop::at_other_size;
}

void BatchRows::leave(const std::string& name) { inputs_.at(name).loop = Loop::none; }

std::vector<Tensor> BatchRows::among(const std::vector<Tensor>& nodes, const Program& program) {
  std::vector<Tensor> found;
  for (const Tensor& tensor : nodes) {
    const Node& node = *tensor.node();
    if (node.op->source != Source::input || !node.name.starts_with(batch_rows_prefix)) continue;
    if (std::ranges::count(found, node.name, &Tensor::name) > 0) {
      throw InputError(fmt::format(
          "program '{}' uses tensors of two batches, but only the latest batch has its rows: {}",
          program.name(), batch_advice));
    }
    found.push_back(tensor);
  }
  return found;
}

// Rows that no `Batches` of this session fed are an input like any other.
void BatchRows::require_held(const Tensor& rows) const {
  const auto found = inputs_.find(rows.name());
  if (found == inputs_.end() || found->second.latest.lock() == rows.node()) return;
  throw InputError(fmt::format(
      "a tensor of an earlier batch is used, but only the latest batch has its rows: {}",
      batch_advice));
}

void BatchRows::require_served(const Tensor& rows, const Program& program) const {
  const auto found = inputs_.find(rows.name());
  const bool in_use = found != inputs_.end() && !found->second.name.expired();
  const Loop loop = in_use ? found->second.loop : Loop::none;
  if (loop == Loop::none) require_held(rows);
  if (loop != Loop::at_other_size) return;
  throw InputError(
      fmt::format("program '{}' was built from a batch of {} rows, but the loop is at a batch of "
                  "another size: build a program for each size, or for each batch",
                  program.name(), rows.shape()[0]));
}

}  // namespace mpc
