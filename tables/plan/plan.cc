#include "tables/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc::tables {
namespace {

// A public vector would tell that it is constant, and statistics take only secrets.
Tensor as_secret(const Tensor& x) {
  if (x.type().secret) return x;
  const Tensor set = bits_of({}, x.shape()[0]);
  return x.type().kind == Kind::bit ? set & x : where(set, x, x);
}

ColumnType type_for(Kind kind) {
  if (kind == Kind::real) return ColumnType::real;
  return kind == Kind::bit ? ColumnType::boolean : ColumnType::integer;
}

class Computed final : public Expression {
 public:
  Computed(const Tensor& values, Mask present)
      : Expression(type_for(values.type().kind)),
        values_(as_secret(values)),
        present_(std::move(present)) {}

 private:
  std::optional<Tensor> lower(Form form) const override {
    if (form == Form::values) return values_;
    return form == Form::present ? present_ : std::nullopt;
  }

  Tensor values_;
  Mask present_;
};

class Restricted final : public Expression {
 public:
  Restricted(const Tensor& mask, ExpressionPtr cells)
      : Expression(cells->type(), cells->depth() + 1), mask_(mask), cells_(std::move(cells)) {}

  std::vector<Tensor> labels() const override { return cells_->labels(); }

 private:
  std::optional<Tensor> lower(Form form) const override {
    const std::optional<Tensor>& whole = cells_->form(form);
    const bool flags = form == Form::has_text || form == Form::has_canonical;
    return form == Form::present || (flags && whole) ? both(mask_, whole) : whole;
  }

  Tensor mask_;
  ExpressionPtr cells_;
};

}  // namespace

Mask both(const Mask& a, const Mask& b) {
  if (!a || !b) return a ? a : b;
  return a->node() == b->node() ? *a : *a & *b;
}

Tensor bits_of(const Mask& mask, std::int64_t places) {
  if (mask) return *mask;
  return broadcast_to(state("one", to_bit(constant(1)), {.anonymous = true}), {places});
}

Tensor or_else(const Mask& mask, const Tensor& x, std::int64_t filler) {
  if (!mask) return x;
  const Tensor bits = x.shape().rank() == 1 ? *mask : reshape(*mask, {-1, 1});
  if (x.type().kind != Kind::bit) return where(bits, x, filler);
  return filler == 0 ? bits & x : (!bits) | x;
}

Tensor numbered_from(std::int64_t first, std::int64_t places) {
  return cumsum(broadcast_to(constant(1), {places})) + (first - 1);
}

// Lowering recurses, and so does freeing.
Expression::Expression(ColumnType type, int depth, std::optional<Origin> origin)
    : type_(type), depth_(depth), origin_(std::move(origin)) {
  constexpr int most = 1000;
  if (depth <= most) return;
  throw LimitError(
      fmt::format("a column goes through more than {} stacks, joins and groupings, the limit; give "
                  "all the tables to one concat or join",
                  most));
}

void require_open_order(const Rows& rows, const std::vector<ExpressionPtr>& columns) {
  for (const ExpressionPtr& key : rows.order) {
    if (std::ranges::count(columns, key) > 0) continue;
    throw InputError(
        "groups of text have an order only once they are revealed beside their keys; keep those, "
        "or join the groups to a table");
  }
}

const std::optional<Tensor>& Expression::form(Form form) const {
  Lowered& lowered = lowered_.at(static_cast<std::size_t>(form));
  std::call_once(lowered.once, [&] { lowered.tensor = lower(form); });
  return lowered.tensor;
}

ExpressionPtr computed(const Tensor& values, const Mask& present) {
  return std::make_shared<Computed>(values, present);
}

ExpressionPtr only_where(const Mask& mask, const ExpressionPtr& cells) {
  return mask ? std::make_shared<Restricted>(*mask, cells) : cells;
}

RowsPtr rows_of(const Relation& relation) { return rows_in(relation, {}); }

RowsPtr rows_in(const Relation& relation, Rows rows) {
  rows.relation = std::make_shared<Relation>(relation);
  return std::make_shared<Rows>(std::move(rows));
}

RowsPtr rows_where(const RowsPtr& rows, const ExpressionPtr& condition) {
  if (std::ranges::count(rows->conditions, condition) > 0) return rows;
  Rows fewer = *rows;
  fewer.conditions.push_back(condition);
  fewer.kept = both(rows->kept, both(condition->present(), condition->form(Form::values)));
  fewer.filtered = true;
  return std::make_shared<Rows>(std::move(fewer));
}

RowsPtr rows_left(Rows rows, const Tensor& bits) {
  rows.conditions.push_back(computed(bits));
  rows.kept = rows.conditions.back()->form(Form::values);
  return std::make_shared<Rows>(std::move(rows));
}

RowsPtr common_rows(const RowsPtr& a, const RowsPtr& b) {
  if (a->relation != b->relation)
    throw InputError("the columns are of different tables; use join or concat first");
  RowsPtr common = a;
  for (const ExpressionPtr& condition : b->conditions) common = rows_where(common, condition);
  return common;
}

std::optional<Origin> origin_among(const Rows& rows, const Expression& cells) {
  return rows.filtered ? std::nullopt : cells.origin();
}

}  // namespace mpc::tables
