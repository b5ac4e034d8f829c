#include "mpc/engine/coins.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "mpc/graph/op_def.h"
#include "mpc/ops/random/draws.h"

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

bool has_kept_draws(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(),
                             [](const Tensor& tensor) { return draw_of(*tensor.node()) != 0; });
}

StreamKey key_of_draw(std::span<const std::byte> lasting, const Node& node) {
  return key_from(
      Hasher("tercet.v1 kept draw").bytes(lasting).integer(draw_of(node)).type(node.type).finish());
}

Coins draw_coins(const Graph& graph, RandomStream& stream, std::span<const std::byte> lasting) {
  Coins coins;
  for (const Tensor& tensor : graph.nodes()) {
    if (!is_coin(tensor)) continue;
    const std::unique_ptr<RandomStream> own =
        draw_of(*tensor.node()) != 0 ? aes_stream(key_of_draw(lasting, *tensor.node())) : nullptr;
    coins.emplace(graph.index(tensor), draw_uniform(own ? *own : stream, tensor.type()));
  }
  return coins;
}

}  // namespace mpc
