#include "mpc/passes/sparse_rows.h"

#include <algorithm>
#include <vector>

#include "mpc/ops/builtin.h"
#include "mpc/ops/op_classes.h"
#include "mpc/ops/relational/unsorting.h"
#include "mpc/ops/shapes/lookup.h"
#include "tercet/compare.h"

namespace mpc {
namespace {

// The operands of an `add_rows`, with the ids as a vector.
struct SparseTable {
  Tensor ids;
  Tensor rows;
};

std::optional<SparseTable> sparse_table(const Tensor& x) {
  const Node& node = *x.node();
  if (node.op != &ops::add_rows() || node.inputs.size() > 2 || node.operand(0).secret ||
      x.type().fraction_bits == 0)
    return std::nullopt;
  const std::int64_t ids = node.operand(0).shape.size();
  if (ids == 0 || ids >= x.shape()[0]) return std::nullopt;
  return SparseTable{to_integer(reshape(node.inputs[0], {ids})),
                     reshape(node.inputs[1], with_extent(x.shape(), 0, ids).extents())};
}

// With the rows of each id added up, so that they are rounded once. Zeros fill the other places.
SparseTable without_repeats(const SparseTable& table) {
  const std::int64_t count = table.ids.shape()[0];
  const Tensor sorted = sort_by(table.ids, {table.ids});
  const Tensor changes = slice(sorted, {.start = 1}) != slice(sorted, {.stop = -1});
  const Tensor starts = concat({constant(Ints{1}), to_integer(changes)});
  const Tensor groups = cumsum(starts) - 1;
  return {add_rows(sorted * starts, groups, count),
          add_rows(table.rows, unsorted(groups, {table.ids}), count)};
}

// Of two such tables, or of a state and one.
std::optional<Tensor> sparse_sum(const Node& node) {
  std::optional<SparseTable> y = sparse_table(node.inputs[1]);
  if (!y || node.operand(0).shape != node.operand(1).shape) return std::nullopt;
  if (node.op == &ops::sub()) y->rows = scale(y->rows, -1);
  const Tensor& first = node.inputs[0];
  if (const std::optional<SparseTable> x = sparse_table(first))
    return add_rows(concat({x->rows, y->rows}), concat({x->ids, y->ids}), node.type.shape[0]);
  if (first.node()->op != &ops::state() || !can_add_rows_onto(first, y->rows, y->ids))
    return std::nullopt;
  return add_rows_onto(first, y->rows, y->ids);
}

// Of a table and at most one scalar.
std::optional<Tensor> sparse_product(const Node& node) {
  std::vector<Tensor> operands = node.inputs;
  Tensor& whole = operands[0].shape().rank() == 0 ? operands.back() : operands[0];
  const auto is_scalar = [](const Tensor& x) { return x.shape().rank() == 0; };
  const std::optional<SparseTable> table = sparse_table(whole);
  if (!table || std::ranges::count_if(operands, is_scalar) + 1 != std::ssize(operands))
    return std::nullopt;
  const SparseTable distinct = without_repeats(*table);
  whole = distinct.rows;
  return add_rows(with_operands(node, operands), distinct.ids, node.type.shape[0]);
}

}  // namespace

std::optional<Tensor> SparseRows::rewrite(const Tensor& root, PassContext& /*context*/) const {
  const Node& node = *root.node();
  if (is_one_of(node, " elementwise_add elementwise_sub ")) return sparse_sum(node);
  if (is_one_of(node, " scale scale_by elementwise_mul ")) return sparse_product(node);
  return std::nullopt;
}

}  // namespace mpc
