#include "mpc/ops/relational/merge.h"

#include <fmt/format.h>

#include <array>
#include <vector>

#include "mpc/graph/intervals.h"
#include "mpc/ops/exact.h"

namespace mpc {
namespace {

View row_range(std::int64_t start, std::int64_t count, std::int64_t width) {
  return sliced_view({start + count, width}, 0, start, 1, count);
}

View one_column(std::int64_t column, std::int64_t rows, std::int64_t width) {
  return sliced_view({rows, width}, 1, column, 1, 1);
}

}  // namespace

Merge::Merge(Lowering& plan, const Node& node, std::span<const Wire> operands)
    : plan_(&plan),
      left_rows_(node.operand(0).shape[0]),
      right_rows_(node.operand(1).shape[0]),
      key_width_(node.operand(1).shape.size() / right_rows_) {
  // Tensors of different shapes may share a wire, so the wires alone do not tell two joins apart.
  const std::string name =
      fmt::format("merge {} by {}", static_cast<std::uint32_t>(operands[1]), key_width_);
  const std::vector<Wire> shared = plan.once(operands[0], name, [&] {
    const Expr left = comparable(Expr(plan, operands[0]).settle(0));
    return prepare(left, comparable(Expr(plan, operands[1]).settle(0)));
  });
  order_ = shared[0];
  places_ = shared[1];
  right_order_ = shared[2];
  right_keys_ = shared[3];
  matched_ = shared[4];
}

std::vector<Wire> Merge::prepare(Expr left, Expr right) {
  std::vector<Wire> columns;
  for (std::int64_t column = 0; column < key_width_; ++column) {
    const std::array<Wire, 2> parts{right.gather(one_column(column, right_rows_, key_width_)),
                                    left.gather(one_column(column, left_rows_, key_width_))};
    columns.push_back(plan_->interleave(parts, 1));
  }
  order_ = plan_->sorted_order(columns, Ints(columns.size(), 0));
  const Expr order(*plan_, order_);
  places_ = plan_->places_by_sign(order - static_cast<double>(right_rows_));
  right_order_ = permute(places_, order, true).gather(row_range(0, right_rows_, 1)).settle();

  const Expr sorted = permute(right_order_, right, false);
  const Expr found = carry(sorted, key_width_);
  const Expr same = (1 - less(found, left) - less(left, found)).assume({0, 1});
  return {order_, places_, right_order_, sorted, all_columns(same, left_rows_)};
}

// Sorted keys are distinct just if each has a column that is greater than in the key before it.
void Merge::require_distinct(std::string_view complaint) const {
  const std::int64_t pairs = right_rows_ - 1;
  if (pairs == 0) return;
  plan_->once(right_keys_, "distinct", [&] {
    const Expr keys(*plan_, right_keys_);
    const Expr last = keys.gather(row_range(0, pairs, key_width_));
    const Expr rises = less(last, keys.gather(row_range(1, pairs, key_width_)));
    const Expr repeats = all_columns(1 - rises, pairs).sum({pairs}, {0});
    return std::vector<Wire>{repeats.require({0, 0}, complaint)};
  });
}

Expr Merge::fetch(Expr x, std::int64_t width) const {
  return if_matched(carry(permute(right_order_, x, false), width), width);
}

Expr Merge::totals(Expr x, std::int64_t width) const {
  const Shape all{right_rows_ + left_rows_, width};
  const Expr padded(*plan_, plan_->pad(if_matched(x, width),
                                       row_range(right_rows_, left_rows_, width), all.size()));
  const Expr running(*plan_, plan_->prefix_sums(permute(order_, padded, false), all, 0, true));
  const Expr from_here = permute(places_, running, true);
  const View all_but_last = row_range(0, right_rows_ - 1, width);
  const Expr from_next(*plan_, plan_->pad(from_here.gather(row_range(1, right_rows_ - 1, width)),
                                          all_but_last, right_rows_ * width));
  return permute(right_order_, from_here.gather(row_range(0, right_rows_, width)) - from_next,
                 true);
}

Expr Merge::permute(Wire order, Expr x, bool reverse) const {
  return {*plan_, plan_->permute(order, x, reverse)};
}

// For each left row, the last of the `sorted` right rows before it, or else the first. The
// differences may wrap, but each total is a row again.
Expr Merge::carry(Expr sorted, std::int64_t width) const {
  const Shape all{right_rows_ + left_rows_, width};
  const Expr words = sorted.words();
  const View all_but_first = row_range(1, right_rows_ - 1, width);
  const Expr steps =
      words.gather(all_but_first) - words.gather(row_range(0, right_rows_ - 1, width));
  const Expr padded(*plan_, plan_->pad(steps, all_but_first, all.size()));
  const Expr running(*plan_, plan_->prefix_sums(permute(places_, padded, false), all, 0, false));
  const Expr left =
      permute(order_, running, true).gather(row_range(right_rows_, left_rows_, width));
  return (left + words.gather(broadcast_view({1, width}, {left_rows_, width})))
      .from_words(sorted.fraction_bits(), sorted.bounds());
}

Expr Merge::all_columns(Expr bits, std::int64_t rows) const {
  Expr all = bits.gather(one_column(0, rows, key_width_));
  for (std::int64_t column = 1; column < key_width_; ++column) {
    all = all * bits.gather(one_column(column, rows, key_width_));
  }
  return all.settle();
}

Expr Merge::if_matched(Expr x, std::int64_t width) const {
  return select(matched().gather(broadcast_view({left_rows_, 1}, {left_rows_, width})), x,
                x.number(0), x.fraction_bits());
}

}  // namespace mpc
