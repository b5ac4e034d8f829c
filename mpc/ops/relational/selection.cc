// The elements at some ranks of a sort, which cost far less than the whole sort.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/relational/unsorting.h"
#include "mpc/ops/shapes/lookup.h"
#include "tercet/error.h"
#include "tercet/nn.h"

namespace mpc {
namespace {

// Up to so many, marking each one's position costs less than a sort.
constexpr std::int64_t most_marked_ranks = 16;

const Ints& ranks_of(const Node& node) { return node.attribute<Ints>("ranks"); }
std::int64_t lane_length(const Node& node) { return node.operand(0).shape[-1]; }

Type selected_type(const Node& node) {
  Type type = node.operand(0);
  if (type.shape.rank() == 0) throw ShapeError("a scalar has no order: reshape it");
  const Ints& ranks = ranks_of(node);
  const auto exists = [&](std::int64_t rank) { return rank >= 0 && rank < lane_length(node); };
  if (!std::ranges::all_of(ranks, exists) ||
      std::ranges::adjacent_find(ranks, std::greater_equal()) != ranks.end()) {
    throw InputError(fmt::format("its ranks must rise, from 0 to below {}", lane_length(node)));
  }
  type.shape = with_extent(type.shape, -1, std::ssize(ranks));
  return type;
}

// pick(lane, position) for each rank of each lane.
template <class Pick>
Array selected_in_the_clear(const Node& node, const Array& x, Pick pick) {
  const bool down = node.attribute<bool>("descending");
  const auto of = [&]<class T>(std::span<const T> all) {
    std::vector<decltype(pick(all, 0))> result;
    for (; std::ssize(result) < node.type.shape.size(); all = all.subspan(lane_length(node))) {
      Ints order(lane_length(node));
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(
          order, [&](auto a, auto b) { return down ? all[b] < all[a] : all[a] < all[b]; });
      for (const std::int64_t rank : ranks_of(node)) result.push_back(pick(all, order[rank]));
    }
    return Array(node.type.shape, std::move(result));
  };
  return x.kind() == Kind::real ? of(x.reals()) : of(x.integers());
}

// The two ops share one selection.
Lowering::Selection lower_selection(Lowering& plan, const Node& node, Wire x) {
  if (node.type.shape.size() == 0) return {plan.number(0, 0), plan.number(0, 0)};
  const bool down = node.attribute<bool>("descending");
  const std::string name = fmt::format("ranks {} of {} down {}", fmt::join(ranks_of(node), " "),
                                       lane_length(node), down);
  const std::vector<Wire> both = plan.once(x, name, [&] {
    const auto [values, positions] = plan.select_ranks(x, lane_length(node), ranks_of(node), down);
    return std::vector{values, positions};
  });
  return {both[0], both[1]};
}

// The last axis as the first, or the reverse.
Tensor rolled(const Tensor& x, bool to_front) {
  Ints axes(x.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::rotate(axes, to_front ? axes.end() - 1 : axes.begin() + 1);
  return transpose(x, {axes});
}

Tensor selection_gradient(const Tensor& result, const Tensor& upstream, std::size_t /*operand*/) {
  const Node& node = *result.node();
  const Tensor& x = node.inputs[0];
  if (result.shape().size() == 0) return broadcast_to(constant(0.0), x.shape());
  const Tensor by_rank = rolled(upstream, true);
  if (result.shape()[-1] > most_marked_ranks || lane_length(node) > most_secret_ids) {
    const Tensor sorted = add_rows(by_rank, constant(ranks_of(node)), lane_length(node));
    return unsorted_lanes(rolled(sorted, false), x, {node.attribute<bool>("descending")});
  }
  const Tensor positions = apply(ops::order_positions(), {x}, node.attributes);
  Ints column = by_rank.shape().extents();
  column.push_back(1);
  return masked_gradient(result, reshape(by_rank, column),
                         one_hot(rolled(positions, true), lane_length(node)), 0);
}

std::vector<OpExample> selection_examples(std::int64_t a, std::int64_t b, std::int64_t c) {
  return {{{{a * b + 1}}, {{"ranks", Ints{a * b / 2}}}},
          {{{c, b + 3}}, {{"ranks", Ints{0, 2}}, {"descending", true}}},
          {{{a}}}};
}

}  // namespace

const OpDef& ops::order_statistics() {
  static const OpDef op{
      .name = "mpc_order_statistics",
      .summary = "The elements that a sort along the last axis would put at `ranks`",
      .arity = {1},
      .defaults = {{"ranks", Ints()}, {"descending", false}},
      .infer = selected_type,
      .reference =
          [](const Node& node, std::span<const Array> x) {
            return selected_in_the_clear(node, x[0],
                                         [](auto lane, std::int64_t i) { return lane[i]; });
          },
      .lower = [](Lowering& plan, const Node& node,
                  std::span<const Wire> x) { return lower_selection(plan, node, x[0]).values; },
      .gradient = selection_gradient,
      .examples = selection_examples,
  };
  return op;
}

const OpDef& ops::order_positions() {
  static const OpDef op{
      .name = "mpc_order_positions",
      .summary = "Where along the last axis the elements at `ranks` of its stable order are",
      .arity = {1},
      .defaults = order_statistics().defaults,
      .infer =
          [](const Node& node) {
            const Type values = selected_type(node);
            const std::int64_t last = std::max<std::int64_t>(lane_length(node) - 1, 0);
            return Type{.shape = values.shape,
                        .secret = values.secret,
                        .kind = Kind::integer,
                        .bounds = {0, static_cast<double>(last)}};
          },
      .reference =
          [](const Node& node, std::span<const Array> x) {
            return selected_in_the_clear(node, x[0], [](auto, std::int64_t i) { return i; });
          },
      .lower = [](Lowering& plan, const Node& node,
                  std::span<const Wire> x) { return lower_selection(plan, node, x[0]).positions; },
      .examples = selection_examples,
  };
  return op;
}

TopK top_k(const Tensor& x, std::int64_t k, const TopKOptions& options) {
  if (x.shape().rank() == 0 || k < 0 || k > x.shape().extents().back()) {
    throw ShapeError(fmt::format("top_k: k is {}, but x is {}", k, to_string(x.shape())));
  }
  Ints ranks(k);
  std::iota(ranks.begin(), ranks.end(), 0);
  const Attributes first{{"ranks", ranks}, {"descending", options.largest}};
  return {apply(ops::order_statistics(), {x}, first), apply(ops::order_positions(), {x}, first)};
}

}  // namespace mpc
