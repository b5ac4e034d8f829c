#include "mpc/graph/source.h"

#include "mpc/graph/op_def.h"

namespace mpc {

std::optional<Party> owner_of(const Node& node) {
  if (node.op->source != Source::input || !node.type.secret) return std::nullopt;
  return static_cast<int>(node.attribute<std::int64_t>("owner"));
}

bool is_anonymous(const Node& node) {
  return node.op->source == Source::state && node.attribute<bool>("anonymous");
}

bool same_variable(const Node& left, const Node& right) {
  if (&left == &right) return true;
  const bool named = left.op->source == Source::input || left.op->source == Source::state;
  return named && left.op == right.op && left.name == right.name && !is_anonymous(left) &&
         !is_anonymous(right) && owner_of(left) == owner_of(right);
}

}  // namespace mpc
