#include "mpc/ops/builtin.h"
#include "mpc/ops/cleartext.h"
#include "mpc/ops/typing.h"
#include "tercet/ops.h"

namespace mpc {

const OpDef& ops::cumsum() {
  static const OpDef op{
      .name = "mpc_cumsum",
      .summary = "The running totals along `axis`, from its start or in `reverse`",
      .arity = {1},
      .defaults = {{"axis", std::int64_t{0}}, {"reverse", false}},
      .infer =
          [](const Node& node) {
            const Shape& shape = node.operand(0).shape;
            const auto terms = static_cast<double>(shape[node.attribute<std::int64_t>("axis")]);
            const Bounds each = operand_bounds(node, 0);
            return result_type(node, shape, hull(each, each * exactly(terms)));
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return in_the_clear(node, operands, [&](const auto& x) {
              return running_totals(x[0], node.type.shape, node.attribute<std::int64_t>("axis"),
                                    node.attribute<bool>("reverse"));
            });
          },
      .lower =
          [](Lowering& plan, const Node& node, std::span<const Wire> x) {
            return plan.prefix_sums(x[0], node.type.shape, node.attribute<std::int64_t>("axis"),
                                    node.attribute<bool>("reverse"));
          },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            const Node& node = *result.node();
            return mpc::cumsum(upstream, {.axis = node.attribute<std::int64_t>("axis"),
                                          .reverse = !node.attribute<bool>("reverse")});
          },
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{
                {{{a}}}, {{{a, b, c}}, {{"axis", std::int64_t{-2}}, {"reverse", true}}}};
          },
  };
  return op;
}

Tensor cumsum(const Tensor& x, const CumsumOptions& options) {
  return apply(ops::cumsum(), {x}, {{"axis", options.axis}, {"reverse", options.reverse}},
               options.name);
}

}  // namespace mpc
