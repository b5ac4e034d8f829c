#include <fmt/format.h>

#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"

// A domain that no other op would check, such as that of a loss's labels.
namespace mpc {
namespace {

Bounds checked_range(const Node& node) {
  return {node.attribute<double>("low"), node.attribute<double>("high")};
}

std::string outside_range(const Bounds& range) {
  return fmt::format("a value is outside {:g} to {:g}", range.low(), range.high());
}

}  // namespace

const OpDef& ops::check_range() {
  static const OpDef op{
      .name = "mpc_check_range",
      .summary = "x, which is checked to lie from `low` to `high`",
      .arity = {1},
      .defaults = {{"low", 0.0}, {"high", 1.0}},
      .infer =
          [](const Node& node) {
            // Not the part of the operand's bounds that passes: if that were a single number, a
            // public result would be taken as known, and never be checked.
            Type type = result_type(node, node.operand(0).shape, checked_range(node));
            type.wraps = false;
            return type;
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            const Bounds range = checked_range(node);
            const std::string complaint = outside_range(range);
            return exact_map(node, operands, [&](std::span<const Exact> x) {
              require_in_domain(x[0] >= range.low() && x[0] <= range.high(), node, complaint);
              return x[0];
            });
          },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> operands) -> Wire {
        const Bounds range = checked_range(node);
        return comparable({plan, operands[0]}).require(range, outside_range(range));
      },
      .gradient = [](const Tensor&, const Tensor& upstream, std::size_t) { return upstream; },
      .domain = "`low` <= x <= `high`",
      .sample_domain = {-1, 2},
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t) {
            return std::vector<OpExample>{{{{a, b}}, {{"low", -2.0}, {"high", 3.0}}},
                                          {{Shape{}}, {{"low", -1.0}, {"high", 100.0}}}};
          },
  };
  return op;
}

}  // namespace mpc
