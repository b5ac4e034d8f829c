#include "tables/plan/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpc/io/columns/canonical_text.h"
#include "mpc/io/names.h"
#include "mpc/io/printable.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "tables/plan/keys.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/relational.h"

namespace mpc {
namespace tables {
namespace {

Tensor as_number(const Tensor& x) { return x.type().kind == Kind::bit ? to_integer(x) : x; }

// The operands of one call, lined up.
class Call {
 public:
  explicit Call(const std::vector<ColumnOperand>& operands) {
    for (const ColumnOperand& operand : operands) add(operand);
    if (!rows_) throw InputError("a function of cells needs a column");
  }

  const std::vector<Tensor>& values() const { return values_; }
  const Mask& present(std::size_t operand) const { return present_[operand]; }
  Mask all_present() const {
    Mask all;
    for (const Mask& one : present_) all = both(all, one);
    return all;
  }
  const Mask& kept() const { return rows_->kept; }

  // Of a boolean operand: where it is known to be `truth`.
  Tensor is(std::size_t operand, bool truth) const {
    const Tensor& bits = values_[operand];
    if (bits.type().kind != Kind::bit)
      throw InputError("a condition holds booleans; put each comparison in parentheses");
    return both(present_[operand], truth ? bits : !bits).value();
  }

  Column result(const Tensor& values, const Mask& present) const {
    const Shape shape{rows_->places()};
    const auto whole = [&](const Tensor& x) {
      return x.shape() == shape ? x : broadcast_to(x, shape);
    };
    return {name_, rows_, computed(whole(values), present ? Mask(whole(*present)) : Mask())};
  }

 private:
  void add(const ColumnOperand& operand) {
    if (const auto* column = std::get_if<Column>(&operand.value)) {
      if (!rows_) name_ = column->name();
      rows_ = rows_ ? common_rows(rows_, column->rows()) : column->rows();
      values_.push_back(numbers_of(*column));
      present_.push_back(column->cells()->present());
      return;
    }
    const auto* scalar = std::get_if<Tensor>(&operand.value);
    if (scalar == nullptr)
      throw InputError("a text can only be tested for equality with a column of text");
    if (scalar->shape().rank() > 0 || kept_rows(*scalar))
      throw InputError(
          "a column goes with another of its table, or with one number; to add data of your own, "
          "make it a table, and use concat or join");
    values_.push_back(*scalar);
    present_.emplace_back();
  }

  std::string name_;
  RowsPtr rows_;
  std::vector<Tensor> values_;
  std::vector<Mask> present_;
};

Tensor same_hashes(const Tensor& a, const Tensor& b) {
  const Tensor same = a == b;
  return reshape(slice(same, {.axis = 1, .stop = 1}) & slice(same, {.axis = 1, .start = 1}), {-1});
}

Column has_key(const Column& column, const std::string& text, bool canonical) {
  const Keys keys = keys_of(column, canonical ? Spelling::canonical : Spelling::as_written);
  const Tensor same = same_hashes(keys.words, constant(text_keys({text})));
  return {column.name(), column.rows(), computed(*both(keys.present, same))};
}

Column equals_text(const Column& column, const std::string& given) {
  const std::string text = composed(trimmed(given));
  if (column.type() == ColumnType::text) return has_key(column, text, false);
  if (column.type() == ColumnType::time && canonical_time(text)) return equals_time(column, text);
  throw InputError(printable(fmt::format(
      "the column '{}' holds {}, and cannot be compared with '{}'{}", column.name(),
      column.type() == ColumnType::time ? "times" : "numbers", text,
      column.type() == ColumnType::time ? "; write it as 2020-01-31 08:30:00, or 1 day, 0:30:00"
                                        : "")));
}

Column equals_column(const Column& x, const Column& y) {
  const RowsPtr rows = common_rows(x.rows(), y.rows());
  const Spelling spelling = spelling_for({x, y});
  const Keys left = keys_of(x, spelling);
  const Keys right = keys_of(y, spelling);
  const Mask same = both(both(left.present, right.present), same_hashes(left.words, right.words));
  return {x.name(), rows, computed(same.value())};
}

// Kleene's logic: one cell that is `deciding` makes the result so, whatever the other is.
Column logic(const ColumnOperand& x, const ColumnOperand& y, bool deciding) {
  const Call call({x, y});
  const Tensor decided = call.is(0, deciding) | call.is(1, deciding);
  const Mask known = call.all_present();
  return call.result(deciding ? decided : !decided, known ? Mask(*known | decided) : Mask());
}

template <class Function>
Column map_numbers(const ColumnOperand& x, const ColumnOperand& y, Function function) {
  return map_cells({x, y}, [&](const std::vector<Tensor>& all) {
    return function(as_number(all[0]), as_number(all[1]));
  });
}

template <class Function>
Column map_numbers(const Column& x, Function function) {
  return map_cells({x},
                   [&](const std::vector<Tensor>& all) { return function(as_number(all[0])); });
}

template <class Function>
Column test_numbers(const ColumnOperand& x, const ColumnOperand& y, Function function) {
  return test_cells({x, y}, [&](const std::vector<Tensor>& all) {
    return function(as_number(all[0]), as_number(all[1]));
  });
}

}  // namespace

Column map_cells(const std::vector<ColumnOperand>& operands, const CellFunction& function) {
  const Call call(operands);
  const Mask present = call.all_present();
  const Mask counted = both(call.kept(), present);
  std::vector<Tensor> values = call.values();
  for (Tensor& each : values) {
    if (each.shape().rank() > 0 && each.type().kind != Kind::bit) each = or_else(counted, each, 1);
  }
  return call.result(function(values), present);
}

Column test_cells(const std::vector<ColumnOperand>& operands, const CellFunction& function) {
  const Call call(operands);
  return call.result(both(call.all_present(), function(call.values())).value(), {});
}

Column choose_cells(const ColumnOperand& condition, const ColumnOperand& x,
                    const ColumnOperand& y) {
  const Call call({condition, x, y});
  const Tensor first = call.is(0, true);
  Mask present = call.present(0);
  if (call.present(1)) present = both(present, (!first) | *call.present(1));
  if (call.present(2)) present = both(present, first | *call.present(2));
  return call.result(where(first, call.values()[1], call.values()[2]), present);
}

Column equals_time(const Column& column, const std::string& time) {
  if (holds_numbers(column.type())) return equals_text(column, time);
  return has_key(column, canonical_text(time), true);
}

std::vector<ExpressionPtr> cells_of(const std::vector<Column>& columns) {
  std::vector<ExpressionPtr> cells(columns.size());
  std::ranges::transform(columns, cells.begin(), &Column::cells);
  return cells;
}

const Tensor& numbers_of(const Column& column) {
  const std::optional<Tensor>& values = column.cells()->form(Form::values);
  if (values) return *values;
  throw InputError(
      fmt::format("the column '{}' holds text or times, which can only be tested for equality with "
                  "text, joined on or grouped by",
                  printable(column.name())));
}

Tensor counted_numbers(const Column& column) {
  return with_dropped_rows(as_number(numbers_of(column)), counted_places(column));
}

Mask counted_places(const Column& column) {
  return both(column.rows()->kept, column.cells()->present());
}

}  // namespace tables

using tables::map_numbers;
using tables::test_numbers;

Tensor ColumnOperand::scalar_of(const Array& number, bool boolean) {
  return boolean ? to_bit(constant(number)) : constant(number);
}

Column operator+(const ColumnOperand& x, const ColumnOperand& y) {
  return map_numbers(x, y, std::plus());
}
Column operator-(const ColumnOperand& x, const ColumnOperand& y) {
  return map_numbers(x, y, std::minus());
}
Column operator*(const ColumnOperand& x, const ColumnOperand& y) {
  return map_numbers(x, y, std::multiplies());
}
Column operator/(const ColumnOperand& x, const ColumnOperand& y) {
  return map_numbers(x, y, std::divides());
}
Column Column::operator-() const { return map_numbers(*this, std::negate()); }

Column operator==(const ColumnOperand& x, const ColumnOperand& y) {
  const auto* left = std::get_if<Column>(&x.value);
  const auto* right = std::get_if<Column>(&y.value);
  if (left == nullptr && right != nullptr) return y == x;
  if (const auto* text = std::get_if<std::string>(&y.value); text != nullptr && left != nullptr)
    return tables::equals_text(*left, *text);
  if (right != nullptr && !(holds_numbers(left->type()) && holds_numbers(right->type())))
    return tables::equals_column(*left, *right);
  return test_numbers(x, y, std::equal_to());
}
Column operator!=(const ColumnOperand& x, const ColumnOperand& y) { return !(x == y); }
Column operator<(const ColumnOperand& x, const ColumnOperand& y) {
  return test_numbers(x, y, std::less());
}
Column operator<=(const ColumnOperand& x, const ColumnOperand& y) {
  return test_numbers(x, y, std::less_equal());
}
Column operator>(const ColumnOperand& x, const ColumnOperand& y) {
  return test_numbers(x, y, std::greater());
}
Column operator>=(const ColumnOperand& x, const ColumnOperand& y) {
  return test_numbers(x, y, std::greater_equal());
}

Column operator&(const ColumnOperand& x, const ColumnOperand& y) {
  return tables::logic(x, y, false);
}
Column operator|(const ColumnOperand& x, const ColumnOperand& y) {
  return tables::logic(x, y, true);
}
Column operator^(const ColumnOperand& x, const ColumnOperand& y) {
  const tables::Call call({x, y});
  return call.result(call.is(0, true) ^ call.is(1, true), call.all_present());
}
Column Column::operator!() const {
  const tables::Call call({*this});
  return call.result(call.is(0, false), call.all_present());
}

Column Column::fillna(const ColumnOperand& value) const { return where(notna(), *this, value); }

Column abs(const Column& x) {
  return map_numbers(x, [](const Tensor& v) { return abs(v); });
}
Column sqrt(const Column& x) {
  return map_numbers(x, [](const Tensor& v) { return sqrt(v); });
}
Column exp(const Column& x) {
  return map_numbers(x, [](const Tensor& v) { return exp(v); });
}
Column log(const Column& x) {
  return map_numbers(x, [](const Tensor& v) { return log(v); });
}
Column floor(const Column& x) {
  return map_numbers(x, [](const Tensor& v) { return floor(v); });
}
Column ceil(const Column& x) {
  return map_numbers(x, [](const Tensor& v) { return ceil(v); });
}
Column round(const Column& x) {
  return map_numbers(x, [](const Tensor& v) { return round(v); });
}
Column pow(const Column& x, double exponent) {
  return map_numbers(x, [&](const Tensor& v) { return pow(v, exponent); });
}
Column floor_divide(const Column& x, std::int64_t divisor) {
  return map_numbers(x, [&](const Tensor& v) { return floor_divide(v, divisor); });
}
Column remainder(const Column& x, std::int64_t divisor) {
  return map_numbers(x, [&](const Tensor& v) { return remainder(v, divisor); });
}
Column minimum(const Column& x, const ColumnOperand& y) {
  return map_numbers(x, y, [](const Tensor& a, const Tensor& b) { return minimum(a, b); });
}
Column maximum(const Column& x, const ColumnOperand& y) {
  return map_numbers(x, y, [](const Tensor& a, const Tensor& b) { return maximum(a, b); });
}
Column clip(const Column& x, const ColumnOperand& low, const ColumnOperand& high) {
  const Column raised = maximum(x, low).fillna(x);
  return minimum(raised, high).fillna(raised);
}
Column where(const Column& condition, const ColumnOperand& x, const ColumnOperand& y) {
  return tables::choose_cells(condition, x, y);
}

}  // namespace mpc
