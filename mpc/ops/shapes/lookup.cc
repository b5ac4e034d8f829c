#include "mpc/ops/shapes/lookup.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "mpc/core/encoding.h"
#include "mpc/graph/source.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/nn.h"

// The ops that are indexed by ids.
namespace mpc {
namespace {

std::string out_of_range(std::int64_t count) {
  return fmt::format("an id is outside 0 to {}: number them from 0, or allow for more", count - 1);
}

void require_ids(const Type& ids, std::int64_t count) {
  if (ids.kind == Kind::real) {
    throw InputError(
        "the ids are reals, but must be integers: share them as such, or use to_integer, or "
        "astype(int) in Python");
  }
  if (count < 1 || (ids.secret && count > most_secret_ids)) {
    throw InputError(fmt::format("there are {} ids to choose from, but must be 1 to {}", count,
                                 most_secret_ids));
  }
}

Buffer<u64> positions_of(const Node& node, const Array& ids, std::int64_t count) {
  const Buffer<u64> positions(ids.size());
  u64* next = positions.data();
  for (const std::int64_t id : ids.integers()) {
    if (id < 0 || id >= count) require_in_domain(false, node, out_of_range(count));
    *next++ = id;
  }
  return positions;
}

// [id = k] is [id < k + 1] - [id < k].
Expr lower_one_hot(Expr ids, std::int64_t depth) {
  const auto count = static_cast<std::int64_t>(ids.size());
  const Shape table{count, depth + 1};
  ids = comparable(ids).require({0, static_cast<double>(depth - 1)}, out_of_range(depth));
  const Expr limits(ids.plan(), ids.plan().count_to(depth));
  const Expr below = less(ids.gather(broadcast_view({count, 1}, table)),
                          limits.gather(broadcast_view({depth + 1}, table)));
  const Expr next = below.gather(sliced_view(table, 1, 1, 1, depth));
  return (next - below.gather(sliced_view(table, 1, 0, 1, depth))).assume({0, 1});
}

std::size_t row_length(const Shape& table) { return table.size() / table[0]; }

// A lookup and its gradient share these.
Expr choices_of(Expr ids, std::int64_t count) {
  const auto compute = [&] { return std::vector<Wire>{lower_one_hot(ids, count)}; };
  return {ids.plan(), ids.plan().once(ids, fmt::format("one of {}", count), compute)[0]};
}

Expr checked_public_ids(const Node& node, Expr ids, std::int64_t count) {
  const std::string complaint = fmt::format("{}: {}", node.describe(), out_of_range(count));
  const auto last = static_cast<double>(count - 1);
  const auto checked = [=](double row) {
    if (row < 0 || row > last) throw RangeError(complaint);
    return row;
  };
  return {ids.plan(), ids.plan().map_public(ids, checked, {0, last})};
}

Wire lower_take(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Shape& table = node.operand(1).shape;
  const std::int64_t count = table[0];
  const Expr ids(plan, operands[0]);
  if (!ids.secret())
    return plan.take(operands[1], checked_public_ids(node, ids, count), row_length(table));
  return plan.matmul(choices_of(ids, count), operands[1],
                     {1, {ids.size(), static_cast<std::size_t>(count), row_length(table)}});
}

std::optional<Party> owner_of_ids(const Node& node) {
  const Node& ids = *node.inputs[0].node();
  return ids.op == &ops::input() ? owner_of(ids) : std::nullopt;
}

Type added_rows_type(const Node& node) {
  const Shape& ids = node.operand(0).shape;
  const Ints& given = node.operand(1).shape.extents();
  Ints extents{node.attribute<std::int64_t>("count")};
  require_ids(node.operand(0), extents[0]);
  if (std::ssize(given) < ids.rank() ||
      !std::ranges::equal(ids.extents(), std::span(given).first(ids.rank()))) {
    throw ShapeError(fmt::format("y is {}, but must have a row for each of the {} ids",
                                 to_string(node.operand(1).shape), to_string(ids)));
  }
  if (node.attribute<bool>("by_owner") &&
      (!owner_of_ids(node) ||
       !contains({0, static_cast<double>(extents[0] - 1)}, node.operand(0).bounds))) {
    throw InputError("the ids must be an owner's input, whose bounds keep them below `count`");
  }
  extents.insert(extents.end(), given.begin() + ids.rank(), given.end());
  const Bounds totals = operand_bounds(node, 1) * Bounds(0, static_cast<double>(ids.size()));
  if (node.inputs.size() == 2) return result_type(node, extents, totals);
  if (node.operand(2).shape != extents ||
      !can_add_rows_onto(node.inputs[2], node.inputs[1], node.inputs[0]))
    throw InputError("z must have the result's shape and y's fixed point, under public ids");
  return result_type(node, extents, totals + operand_bounds(node, 2));
}

Wire lower_totals(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Shape& table = node.type.shape;
  const std::int64_t count = table[0];
  const std::int64_t terms = node.operand(0).shape.size();
  const Expr ids(plan, operands[0]);
  if (node.operand(1).shape.size() == 0) return plan.number(0, table.size());
  if (node.attribute<bool>("by_owner")) {
    return plan.add_rows(plan.settle(operands[1], node.type.fraction_bits), ids, row_length(table),
                         table.size(), owner_of_ids(node));
  }
  if (ids.secret()) {
    return plan.matmul(choices_of(ids, count).gather(transposed_view({terms, count}, {1, 0})),
                       operands[1],
                       {1, {static_cast<std::size_t>(count), ids.size(), row_length(table)}});
  }
  const Expr rows = checked_public_ids(node, ids, count);
  if (!is_point(rows.bounds()))
    return plan.add_rows(operands[1], rows, row_length(table), table.size(), std::nullopt);
  const View only = sliced_view(table, 0, static_cast<std::int64_t>(rows.bounds().low()), 1, 1);
  return plan.pad(plan.sum(operands[1], {terms, only.shape.size()}, {0}), only, table.size());
}

// The other rows stay as they were, so only those of the ids need a range check.
Wire lower_add_rows(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Expr totals(plan, lower_totals(plan, node, operands));
  if (operands.size() == 2) return totals;
  if (!totals.secret()) return operands[2];
  const int bits = node.type.fraction_bits;
  const Expr start = Expr::operand(plan, operands, 2);
  const Expr added = totals.settle();
  const Bounds bounds = start.bounds() + added.bounds();
  const Expr words = start.words() + added.words();
  const Expr ids = checked_public_ids(node, {plan, operands[0]}, node.type.shape[0]);
  Expr(plan, plan.take(words, ids, row_length(node.type.shape))).from_words(bits, bounds).settle();
  return words.from_words(bits, clamped(bounds, representable(bits)));
}

}  // namespace

const OpDef& ops::one_hot() {
  static const OpDef op{
      .name = "mpc_one_hot",
      .summary = "For each id, `depth` bits of which the one at that id is set",
      .arity = {1},
      .defaults = {{"depth", std::int64_t{1}}},
      .infer =
          [](const Node& node) {
            const Type& ids = node.operand(0);
            Ints extents = ids.shape.extents();
            require_ids(ids, extents.emplace_back(node.attribute<std::int64_t>("depth")));
            return Type{
                .shape = extents, .secret = ids.secret, .kind = Kind::bit, .bounds = {0, 1}};
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            const std::int64_t depth = node.type.shape[-1];
            Ints bits(node.type.shape.size());
            std::size_t row = 0;
            for (const u64 id : positions_of(node, operands[0], depth))
              bits[row++ * depth + id] = 1;
            return Array(node.type.shape, std::move(bits));
          },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> x) -> Wire {
        return lower_one_hot({plan, x[0]}, node.type.shape[-1]);
      },
      .domain = "0 <= id < `depth`",
      .sample_domain = {0, 4},
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{{{{a, b}}, {{"depth", 5 + c}}, {Kind::integer}},
                                          {{Shape{}}, {{"depth", 5 + a}}, {Kind::integer}}};
          },
  };
  return op;
}

const OpDef& ops::take() {
  static const OpDef op{
      .name = "mpc_take",
      .summary = "The rows of y that the ids x name",
      .arity = {2},
      .infer =
          [](const Node& node) {
            const Type& rows = node.operand(0);
            const Type& table = node.operand(1);
            if (table.shape.rank() == 0) throw ShapeError("a scalar has no rows");
            require_ids(rows, table.shape[0]);
            Ints extents = rows.shape.extents();
            extents.insert(extents.end(), table.shape.extents().begin() + 1,
                           table.shape.extents().end());
            Type type = result_type(node, extents, table.bounds);
            if (table.kind == Kind::bit) type.kind = Kind::bit;
            type.wraps = table.wraps;
            return type;
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            const Shape& table = operands[1].shape();
            const Buffer<u64> rows = positions_of(node, operands[0], table[0]);
            const auto taken = [&]<class T>(std::span<const T> values) {
              std::vector<T> result;
              for (const u64 row : rows) {
                const auto run = values.subspan(row * row_length(table), row_length(table));
                result.insert(result.end(), run.begin(), run.end());
              }
              return Array(node.type.shape, std::move(result));
            };
            return node.type.kind == Kind::real ? taken(operands[1].reals())
                                                : taken(operands[1].integers());
          },
      .lower = lower_take,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            const Node& node = *result.node();
            return mpc::add_rows(upstream, node.inputs[0], node.operand(1).shape[0]);
          },
      .error_ulps = 1,  // Of a public y under secret ids.
      .domain = "0 <= id < the number of rows",
      .sample_domain = {0, 4},
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{{{{a}, {5 + c, b}}, {}, {Kind::integer}},
                                          {{{b, c}, {5}}, {}, {Kind::integer}}};
          },
  };
  return op;
}

const OpDef& ops::add_rows() {
  static const OpDef op{
      .name = "mpc_add_rows",
      .summary = "`count` rows, each the total of the rows of y whose id in x names it, plus z's",
      .arity = {2, 3},
      .defaults = {{"count", std::int64_t{1}}, {"by_owner", false}},
      .infer = added_rows_type,
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            const Shape& table = node.type.shape;
            const Buffer<u64> rows = positions_of(node, operands[0], table[0]);
            return in_the_clear(node, operands.subspan(1), [&](const auto& y) {
              const auto totals = add_runs(y[0], rows, row_length(table), table.size());
              return y.size() == 1 ? totals : map(std::plus(), totals, y[1]);
            });
          },
      .lower = lower_add_rows,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            return operand == 2 ? upstream : mpc::take(upstream, result.node()->inputs[0]);
          },
      .error_ulps = 1,  // Of a public y under secret ids.
      .domain = "0 <= id < `count`",
      .sample_domain = {0, 4},
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{
                {{{a}, {a, b}}, {{"count", 5 + c}}, {Kind::integer}},
                {{{b, c}, {b, c}}, {{"count", std::int64_t{5}}}, {Kind::integer}}};
          },
  };
  return op;
}

Tensor add_rows(const Tensor& x, const Tensor& ids, std::int64_t count) {
  return apply(ops::add_rows(), {ids, x}, {{"count", count}});
}

bool can_add_rows_onto(const Tensor& table, const Tensor& x, const Tensor& ids) {
  return !ids.type().secret && is_fixed(table) &&
         x.type().fraction_bits == table.type().fraction_bits && !table.type().wraps &&
         !x.type().wraps;
}

Tensor add_rows_onto(const Tensor& table, const Tensor& x, const Tensor& ids) {
  return apply(ops::add_rows(), {ids, x, table}, {{"count", table.shape()[0]}});
}

Tensor add_rows_by_owner(const Tensor& x, const Tensor& ids, std::int64_t count) {
  return apply(ops::add_rows(), {ids, x}, {{"count", count}, {"by_owner", true}});
}

Tensor one_hot(const Tensor& ids, std::int64_t depth, const NameOptions& options) {
  return apply(ops::one_hot(), {ids}, {{"depth", depth}}, options.name);
}

Tensor take(const Tensor& x, const Tensor& rows, const NameOptions& options) {
  return apply(ops::take(), {rows, x}, {}, options.name);
}

}  // namespace mpc
