#include "mpc/ops/random/draws.h"

#include "mpc/ops/builtin.h"

namespace mpc {

const OpDef& ops::unbound_uniform() {
  static const OpDef op = uniform();
  return op;
}

const OpDef& ops::unbound_ranks() {
  static const OpDef op = random_ranks();
  return op;
}

bool is_unbound_draw(const Node& node) {
  return node.op == &ops::unbound_uniform() || node.op == &ops::unbound_ranks();
}

Tensor bound_draw(const Node& unbound, std::int64_t draw) {
  Attributes attributes = unbound.attributes;
  attributes.at("draw") = draw;
  return apply(unbound.op->source == Source::coin ? ops::uniform() : ops::random_ranks(), {},
               attributes, unbound.name);
}

std::int64_t draw_of(const Node& node) {
  const bool random = node.op->source == Source::coin || node.op->source == Source::hidden_ranks;
  return random ? node.attribute<std::int64_t>("draw") : 0;
}

}  // namespace mpc
