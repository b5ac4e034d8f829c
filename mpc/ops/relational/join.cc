#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "mpc/core/text_key.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/cleartext.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/relational/merge.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/relational.h"

namespace mpc {
namespace {

constexpr std::int64_t most_key_columns = 32;
constexpr std::string_view repeated_key =
    "a key is in more than one row of the right table: swap the tables, or total its rows by key";

void check_join_keys(const Node& node) {
  const Shape& left = node.operand(0).shape;
  const Shape& right = node.operand(1).shape;
  if (node.operand(0).kind == Kind::real || node.operand(1).kind == Kind::real) {
    throw InputError(
        "the keys are reals, but must be integers: share them as such, or use text_keys");
  }
  if (left.rank() != right.rank() || left.rank() < 1 || left.rank() > 2 ||
      (left.rank() == 2 && (left[1] != right[1] || left[1] < 1 || left[1] > most_key_columns))) {
    throw ShapeError(
        fmt::format("the keys are {} and {}, but must be two vectors, or matrices with the same 1 "
                    "to {} columns",
                    to_string(left), to_string(right), most_key_columns));
  }
}

// For each left row, the last right row with its key, or -1. It takes a word for each row.
Ints partners_of(const Node& node, std::span<const Array> keys) {
  const std::int64_t width = keys[0].shape().rank() == 1 ? 1 : keys[0].shape()[1];
  using Key = std::span<const std::int64_t>;
  const auto key = [&](const Array& table, std::int64_t row) {
    return Key(table.integers()).subspan(row * width, width);
  };
  const auto right_key = [&](std::int64_t row) { return key(keys[1], row); };
  const auto before = [](Key x, Key y) { return std::ranges::lexicographical_compare(x, y); };
  const auto same = [](Key x, Key y) { return std::ranges::equal(x, y); };

  Ints rows(keys[1].shape()[0]);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, before, right_key);
  if (node.attribute<bool>("distinct")) {
    require_in_domain(std::ranges::adjacent_find(rows, same, right_key) == rows.end(), node,
                      repeated_key);
  }
  Ints partners(keys[0].shape()[0]);
  for (std::int64_t row = 0; row < std::ssize(partners); ++row) {
    const auto equal = std::ranges::equal_range(rows, key(keys[0], row), before, right_key);
    partners[row] = equal.empty() ? -1 : equal.back();
  }
  return partners;
}

// Nothing if the right table is empty.
std::optional<Merge> merged(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  if (node.operand(1).shape[0] == 0) return std::nullopt;
  const Merge merge(plan, node, operands);
  if (node.attribute<bool>("distinct")) merge.require_distinct(repeated_key);
  return merge;
}

Wire no_partners(Lowering& plan, const Node& node) {
  return plan.settle(plan.number(0, node.type.shape.size()), node.type.fraction_bits);
}

std::int64_t joined_width(const Node& node) { return with_extent(node.type.shape, 0, 1).size(); }

Type infer_joined(const Node& node) {
  check_join_keys(node);
  const bool adjoint = node.attribute<bool>("adjoint");
  const std::int64_t from = node.operand(adjoint ? 0 : 1).shape[0];
  Type type = node.operand(2);
  if (type.shape.rank() == 0 || type.shape[0] != from) {
    throw ShapeError(fmt::format("x is {}, but must have a row for each of the {} {} keys",
                                 to_string(type.shape), from, adjoint ? "left" : "right"));
  }
  if (!type.secret && (node.operand(0).secret || node.operand(1).secret)) {
    type.secret = true;
    if (type.kind == Kind::real) type.fraction_bits = bits_without_reals(node);
  }
  type.bounds =
      hull(held_bounds(type) * exactly(adjoint ? static_cast<double>(from) : 1), exactly(0));
  type.shape = with_extent(type.shape, 0, node.operand(adjoint ? 1 : 0).shape[0]);
  type.wraps = false;
  if (adjoint && type.kind == Kind::bit) type.kind = Kind::integer;
  return type;
}

Array joined_reference(const Node& node, std::span<const Array> operands) {
  std::vector<Array> rows{operands[2]};
  if (node.type.secret && !node.operand(2).secret && node.type.kind == Kind::real) {
    std::vector<double> values = rows[0].values();
    const int bits = node.type.fraction_bits;
    for (double& value : values) value = std::ldexp(std::round(std::ldexp(value, bits)), -bits);
    rows[0] = Array(rows[0].shape(), std::move(values));
  }
  const Ints partners = partners_of(node, operands);
  const bool adjoint = node.attribute<bool>("adjoint");
  const std::int64_t width = joined_width(node);
  return in_the_clear(node, rows, [&]<class T>(const std::vector<Buffer<T>>& x) {
    Buffer<T> result(node.type.shape.size());
    std::ranges::fill(result, T{0});
    for (std::int64_t left = 0; left < std::ssize(partners); ++left) {
      const std::int64_t right = partners[left];
      for (std::int64_t i = 0; right >= 0 && i < width; ++i) {
        result[(adjoint ? right : left) * width + i] += x[0][(adjoint ? left : right) * width + i];
      }
    }
    return result;
  });
}

}  // namespace

const OpDef& ops::join_matches() {
  static const OpDef op{
      .name = "mpc_join_matches",
      .summary = "For each left key, whether it is among the right keys",
      .arity = {2},
      .defaults = {{"distinct", false}},
      .infer =
          [](const Node& node) {
            check_join_keys(node);
            return Type{.shape = {node.operand(0).shape[0]},
                        .secret = node.operand(0).secret || node.operand(1).secret,
                        .kind = Kind::bit,
                        .bounds = {0, 1}};
          },
      .reference =
          [](const Node& node, std::span<const Array> keys) {
            Ints bits = partners_of(node, keys);
            for (std::int64_t& partner : bits) partner = partner >= 0 ? 1 : 0;
            return Array(node.type.shape, std::move(bits));
          },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> keys) -> Wire {
        const std::optional<Merge> merge = merged(plan, node, keys);
        return merge ? Wire(merge->matched()) : no_partners(plan, node);
      },
      .domain = "with `distinct`, no right key repeats",
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t) {
            const std::vector kinds{Kind::integer, Kind::integer};
            return std::vector<OpExample>{{{{a}, {b}}, {}, kinds},
                                          {{{b, 2}, {1, 2}}, {{"distinct", true}}, kinds}};
          },
  };
  return op;
}

const OpDef& ops::join_rows() {
  static const OpDef op{
      .name = "mpc_join_rows",
      .summary =
          "For each left key, the row of x at the last equal right key, or zeros; the `adjoint` "
          "totals x's rows by right key. A public x is first rounded as if it had been shared",
      .arity = {3},
      .defaults = {{"distinct", false}, {"adjoint", false}},
      .infer = infer_joined,
      .reference = joined_reference,
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> operands) -> Wire {
        const std::optional<Merge> merge = merged(plan, node, operands);
        if (!merge) return no_partners(plan, node);
        const Expr x = Expr(plan, operands[2]).settle(node.type.fraction_bits);
        return node.attribute<bool>("adjoint") ? merge->totals(x, joined_width(node))
                                               : merge->fetch(x, joined_width(node));
      },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            const Node& node = *result.node();
            return apply(ops::join_rows(), {node.inputs[0], node.inputs[1], upstream},
                         {{"distinct", node.attribute<bool>("distinct")},
                          {"adjoint", !node.attribute<bool>("adjoint")}});
          },
      .domain = "with `distinct`, no right key repeats; the adjoint's running totals fit",
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            const std::vector kinds{Kind::integer, Kind::integer};
            return std::vector<OpExample>{{{{a}, {b}, {b, c}}, {}, kinds},
                                          {{{b, 2}, {a, 2}, {b}}, {{"adjoint", true}}, kinds}};
          },
  };
  return op;
}

MaskedRows join_rows(const Tensor& left_keys, const Tensor& right_keys, const Tensor& x,
                     const NameOptions& options) {
  const Attributes distinct{{"distinct", true}};
  return {apply(ops::join_rows(), {left_keys, right_keys, x}, distinct, options.name),
          apply(ops::join_matches(), {left_keys, right_keys}, distinct)};
}

Array text_keys(const std::vector<std::string>& texts) {
  Ints keys;
  keys.reserve(2 * texts.size());
  for (const std::string& text : texts) std::ranges::copy(text_key(text), std::back_inserter(keys));
  return {{std::ssize(texts), 2}, std::move(keys)};
}

Bounds text_key_bounds() { return {0, std::ldexp(1.0, text_key_bits) - 1}; }

}  // namespace mpc
