#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tercet/data_frame.h"
#include "tercet/sources.h"
#include "tercet/tensor.h"

namespace mpc {
namespace tables {
class Expression;
struct Rows;
}  // namespace tables

class ColumnOperand;

/// A lazy secret column of a `Table`. Building one computes nothing.
///
/// As in pandas, arithmetic on a missing cell gives a missing cell, a comparison with one is false
/// unless it is `!=`, and statistics skip them. Rows that a filter or a join dropped never count.
class Column {
 public:
  const std::string& name() const { return name_; }
  ColumnType type() const;

  /// The cells of the rows where `condition` holds.
  Column operator[](const Column& condition) const;

  Column isna() const;
  Column notna() const;
  /// Whether each cell equals one of `values`.
  Column isin(const std::vector<ColumnOperand>& values) const;
  /// With `value` in each missing cell. It may be a secret, such as a mean, or another column.
  Column fillna(const ColumnOperand& value) const;

  /// A statistic that has too few values ends the run with RangeError.
  Tensor count() const;
  Tensor sum() const;
  Tensor mean() const;
  Tensor var(std::int64_t ddof = 1) const;
  Tensor stddev(std::int64_t ddof = 1) const;
  /// These four give some row's own value, or lie between two. The last two cost a sort.
  Tensor min() const;
  Tensor max() const;
  Tensor quantile(double q) const;
  Tensor median() const { return quantile(0.5); }
  /// Over the rows that have both cells.
  Tensor cov(const Column& other, std::int64_t ddof = 1) const;
  Tensor corr(const Column& other) const;

  /// The cells as a vector, as `Table::to_tensor` gives them.
  Tensor values() const;
  /// A bit for each place of the table: it holds a row, whose cell is not missing.
  Tensor mask() const;

  friend Column operator+(const ColumnOperand& x, const ColumnOperand& y);
  friend Column operator-(const ColumnOperand& x, const ColumnOperand& y);
  friend Column operator*(const ColumnOperand& x, const ColumnOperand& y);
  friend Column operator/(const ColumnOperand& x, const ColumnOperand& y);
  /// Text and times take only `==` and `!=`.
  friend Column operator==(const ColumnOperand& x, const ColumnOperand& y);
  friend Column operator!=(const ColumnOperand& x, const ColumnOperand& y);
  friend Column operator<(const ColumnOperand& x, const ColumnOperand& y);
  friend Column operator<=(const ColumnOperand& x, const ColumnOperand& y);
  friend Column operator>(const ColumnOperand& x, const ColumnOperand& y);
  friend Column operator>=(const ColumnOperand& x, const ColumnOperand& y);
  /// Of booleans. The result is missing unless the cells that are there decide it.
  friend Column operator&(const ColumnOperand& x, const ColumnOperand& y);
  friend Column operator|(const ColumnOperand& x, const ColumnOperand& y);
  friend Column operator^(const ColumnOperand& x, const ColumnOperand& y);
  Column operator!() const;
  Column operator-() const;

  /// For the library's own use.
  Column(std::string name, std::shared_ptr<const tables::Rows> rows,
         std::shared_ptr<const tables::Expression> cells)
      : name_(std::move(name)), rows_(std::move(rows)), cells_(std::move(cells)) {}
  const std::shared_ptr<const tables::Rows>& rows() const { return rows_; }
  const std::shared_ptr<const tables::Expression>& cells() const { return cells_; }

 private:
  std::string name_;
  std::shared_ptr<const tables::Rows> rows_;
  std::shared_ptr<const tables::Expression> cells_;
};

/// A column, or one value for all the rows: a number, a boolean, a text, or a tensor without axes.
class ColumnOperand {
 public:
  ColumnOperand(Column column) : value(std::move(column)) {}
  ColumnOperand(const Tensor& scalar) : value(scalar) {}
  template <detail::Number T>
  ColumnOperand(T number) : value(scalar_of(number, std::same_as<T, bool>)) {}
  ColumnOperand(std::string text) : value(std::move(text)) {}
  ColumnOperand(const char* text) : value(std::string(text)) {}

  std::variant<Column, Tensor, std::string> value;

 private:
  static Tensor scalar_of(const Array& number, bool boolean);
};

/// The ops of these names, cell by cell.
Column abs(const Column& x);
Column sqrt(const Column& x);
Column exp(const Column& x);
Column log(const Column& x);
Column floor(const Column& x);
Column ceil(const Column& x);
Column round(const Column& x);
Column pow(const Column& x, double exponent);
Column floor_divide(const Column& x, std::int64_t divisor);
Column remainder(const Column& x, std::int64_t divisor);
Column floor_divide(const Column&, std::floating_point auto) = delete;
Column remainder(const Column&, std::floating_point auto) = delete;
Column minimum(const Column& x, const ColumnOperand& y);
Column maximum(const Column& x, const ColumnOperand& y);
/// A bound that is missing is no bound.
Column clip(const Column& x, const ColumnOperand& low, const ColumnOperand& high);
/// The number x where `condition` holds, and y elsewhere. A missing condition gives a missing cell.
Column where(const Column& condition, const ColumnOperand& x, const ColumnOperand& y);

/// Prints the name and the type. It never communicates, and shows no values.
std::ostream& operator<<(std::ostream& out, const Column& column);

}  // namespace mpc
