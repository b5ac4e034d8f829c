#include "mpc/passes/placeholders.h"

namespace mpc::placeholders {
namespace {

Type first_operand_type(const Node& node) { return node.operand(0); }

}  // namespace

const OpDef& updating() {
  static const OpDef op{
      .name = "mpc_updating", .summary = {}, .arity = one_or_more, .infer = first_operand_type};
  return op;
}

const OpDef& backward() {
  static const OpDef op{.name = "mpc_backward",
                        .summary = {},
                        .arity = one_or_more,
                        .defaults = {{"gain", 1.0}, {"sweep", std::int64_t{0}}},
                        .infer = first_operand_type};
  return op;
}

const OpDef& gradient() {
  static const OpDef op{
      .name = "mpc_gradient",
      .summary = {},
      .arity = {1},
      .defaults = {{"index", std::int64_t{0}}, {"type", Type{}}, {"reached", true}},
      .infer = [](const Node& node) { return node.attribute<Type>("type"); }};
  return op;
}

}  // namespace mpc::placeholders
