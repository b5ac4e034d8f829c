#include "mpc/runtime/coins.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "mpc/graph/op_def.h"

namespace mpc {
namespace {

bool is_coin(const Tensor& tensor) { return tensor.node()->op->source == Source::coin; }

Array draw_uniform(RandomStream& stream, const Type& type) {
  std::vector<double> values;
  for (const u64 word : stream.words<u64>(type.shape.size())) {
    const double t = static_cast<double>(word >> 11) * 0x1p-53;
    const double value = (1 - t) * type.bounds.low() + t * type.bounds.high();
    values.push_back(std::clamp(value, type.bounds.low(), type.bounds.high()));
  }
  return {type.shape, std::move(values)};
}

}  // namespace

bool has_coins(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Tensor& tensor) {
    return is_coin(tensor) || tensor.node()->op->source == Source::hidden_ranks;
  });
}

Coins draw_coins(const Graph& graph, RandomStream& stream) {
  Coins coins;
  for (const Tensor& tensor : graph.nodes()) {
    if (is_coin(tensor)) coins.emplace(graph.index(tensor), draw_uniform(stream, tensor.type()));
  }
  return coins;
}

}  // namespace mpc
