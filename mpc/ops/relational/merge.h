#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "mpc/ops/expression.h"

namespace mpc {

/// A join on shares. The rows of both tables are sorted together, the right table's first among
/// equal keys. So if a left row has a partner, it is the last right row before it, and a running
/// total of the differences between successive right rows carries that row to it.
class Merge {
 public:
  /// The node's first two operands are the left and the right keys. There must be a right row. All
  /// merges of the same keys share their work.
  Merge(Lowering& plan, const Node& node, std::span<const Wire> operands);

  /// 1 for each left row that has a partner, and 0 for the others.
  Expr matched() const { return {*plan_, matched_}; }
  /// Ends the run if two right rows have the same key.
  void require_distinct(std::string_view complaint) const;
  /// For each left row, its partner's row of the settled x, or zeros. Rows have `width` elements.
  Expr fetch(Expr x, std::int64_t width) const;
  /// The adjoint: for each right row, the total of the rows of x whose partner it is.
  Expr totals(Expr x, std::int64_t width) const;

 private:
  std::vector<Wire> prepare(Expr left, Expr right);
  Expr permute(Wire order, Expr x, bool reverse) const;
  Expr carry(Expr sorted, std::int64_t width) const;
  Expr all_columns(Expr bits, std::int64_t rows) const;
  Expr if_matched(Expr x, std::int64_t width) const;

  Lowering* plan_;
  std::int64_t left_rows_;
  std::int64_t right_rows_;
  std::int64_t key_width_;
  // The order of all rows, right and then left. Where each row of that order goes if the right
  // ones are taken out first. The order of the right rows alone, and their keys in it.
  Wire order_{};
  Wire places_{};
  Wire right_order_{};
  Wire right_keys_{};
  Wire matched_{};
};

}  // namespace mpc
