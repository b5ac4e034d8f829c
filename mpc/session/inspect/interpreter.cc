#include "mpc/session/inspect/interpreter.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <numeric>

#include "mpc/core/interruption.h"
#include "mpc/engine/accounts.h"
#include "mpc/engine/coins.h"
#include "mpc/engine/inputs.h"
#include "mpc/engine/memory_room.h"
#include "mpc/engine/state_table.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/ops/random/draws.h"
#include "mpc/protocols/scheduler/meter.h"
#include "tercet/error.h"

namespace mpc {
namespace {

Array ranks_in_the_clear(RandomStream& stream, const Shape& shape) {
  const Buffer<u64> keys = stream.words<u64>(shape.size());
  std::vector<std::int64_t> ranks(keys.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::sort(ranks, {}, [&](std::int64_t i) { return keys[i]; });
  return {shape, std::move(ranks)};
}

// A value is held from its node to its last read.
void require_room(const Graph& graph) {
  const auto bytes_of = [](const Tensor& x) { return 8 * static_cast<double>(x.shape().size()); };
  std::vector<std::size_t> reads = count_reads(graph);
  double held = 0;
  double peak = 0;
  for (const Tensor& tensor : graph.nodes()) {
    peak = std::max(peak, held += bytes_of(tensor));
    for (const Tensor& input : tensor.node()->inputs) {
      if (--reads[graph.index(input)] == 0) held -= bytes_of(input);
    }
  }
  if (peak < negligible_memory) return;
  const std::int64_t room = memory_room({});
  if (peak <= static_cast<double>(room)) return;
  throw LimitError(fmt::format(
      "program '{}' needs {} of memory in the clear, and there is {}: work in batches",
      graph.program().name(), memory_text(static_cast<std::int64_t>(std::min(peak, 0x1p62))),
      memory_text(room)));
}

}  // namespace

std::vector<std::size_t> count_reads(const Graph& graph) {
  std::vector<std::size_t> reads(graph.nodes().size());
  for (const Tensor& tensor : graph.nodes()) {
    for (const Tensor& input : tensor.node()->inputs) ++reads[graph.index(input)];
  }
  for (const Update& update : graph.program().updates()) ++reads[graph.index(update.value)];
  for (const Output& output : graph.program().outputs()) ++reads[graph.index(output.value)];
  return reads;
}

void Interpreter::feed(Party party, const Feed& feed) {
  const std::optional<Party> owner = feed.type.secret ? std::optional(party) : std::nullopt;
  const Array values = checked_values(feed);
  inputs_[{feed.name, owner}] = {feed.type, values};
}

void Interpreter::release(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    states_.erase(name);
    for (const Party owner : all_parties) inputs_.erase({name, owner});
  }
}

Array Interpreter::load(const Graph& graph, const Node& node) const {
  if (node.op->source == Source::state) {
    const auto found = states_.find(node.name);
    if (found == states_.end()) throw InputError(fmt::format("state '{}' has no value", node.name));
    return found->second.values;
  }
  const std::optional<Party> owner = owner_of(node);
  const auto found = inputs_.find({node.name, owner});
  if (found == inputs_.end() || found->second.type != node.type) {
    refuse_unfed(graph, node, fmt::format("party {}", owner.value_or(0).number()));
  }
  return found->second.values;
}

RunReport Interpreter::run(const RunRequest& request, const Review& review) {
  const Graph& graph = *request.graph;
  const Accounts accounts(graph.nodes().size());
  std::optional<Meter> meter;
  if (request.profile) meter.emplace(accounts.count);
  for (const Tensor& tensor : graph.nodes()) {
    const auto found = states_.find(tensor.name());
    if (found != states_.end()) require_state_type(tensor, found->second.type);
  }
  const std::unique_ptr<RandomStream> draws = request.draws ? aes_stream(*request.draws) : nullptr;
  require_room(graph);
  const std::optional<StreamKey> lasting =
      lasting_key_ || !has_kept_draws(graph) ? lasting_key_ : request.draws;
  const Coins coins = draws ? draw_coins(graph, *draws, lasting.value_or(StreamKey())) : Coins();

  std::vector<std::size_t> reads = count_reads(graph);
  std::vector<Array> values(graph.nodes().size());
  const auto take = [&](const Tensor& tensor) {
    const std::size_t index = graph.index(tensor);
    return --reads[index] == 0 ? std::exchange(values[index], {}) : values[index];
  };
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (reads[i] == 0) continue;
    Interruptible::check();
    if (meter) meter->switch_to(i);
    const Node& node = *graph.nodes()[i].node();
    std::vector<Array> operands;
    operands.reserve(node.inputs.size());
    for (const Tensor& input : node.inputs) operands.push_back(take(input));
    if (node.op->source == Source::none) {
      values[i] = node.op->reference(node, operands);
    } else if (node.op->source == Source::hidden_ranks) {
      const std::unique_ptr<RandomStream> own =
          draw_of(node) != 0 ? aes_stream(key_of_draw(lasting.value(), node)) : nullptr;
      values[i] = ranks_in_the_clear(own ? *own : *draws, node.type.shape);
    } else {
      values[i] = node.op->source == Source::coin ? coins.at(i) : load(graph, node);
    }
    if (review) values[i] = review(graph.nodes()[i], operands, values[i]);
  }

  if (meter) meter->switch_to(accounts.overhead);
  RunReport report;
  for (const Output& output : graph.program().outputs()) {
    report.opened.emplace(output.name, take(output.value));
  }
  for (const auto& [state, value] : graph.program().updates()) {
    states_[state.name()] = {state.type(), as_kind(take(value), state.type().kind)};
  }
  lasting_key_ = lasting;
  if (meter) report.profile = meter->read();
  return report;
}

}  // namespace mpc
