#include "tercet/column.h"

#include <fmt/format.h>

#include <ostream>

#include "mpc/io/printable.h"
#include "tables/plan/cells.h"
#include "tables/plan/pairwise.h"
#include "tables/results/type_names.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/statistics.h"
#include "tercet/table.h"

namespace mpc {

using tables::counted_numbers;

ColumnType Column::type() const { return cells_->type(); }

Column Column::operator[](const Column& condition) const {
  return Table(rows_, {*this})[condition].all()[0];
}

Column Column::notna() const {
  const Tensor present = tables::bits_of(cells_->present(), rows_->places());
  return {name_, rows_, tables::computed(present)};
}

Column Column::isna() const { return !notna(); }

Column Column::isin(const std::vector<ColumnOperand>& values) const {
  if (values.empty()) return notna() & false;
  std::vector<Column> tests;
  tests.reserve(values.size());
  for (const ColumnOperand& value : values) tests.push_back(*this == value);
  return tables::pairwise(tests, std::bit_or());
}

Tensor Column::count() const { return mpc::count(mask()); }
Tensor Column::sum() const { return mpc::sum(counted_numbers(*this)); }
Tensor Column::mean() const { return mpc::mean(counted_numbers(*this)); }
Tensor Column::var(std::int64_t ddof) const {
  return mpc::var(counted_numbers(*this), {.ddof = ddof});
}
Tensor Column::stddev(std::int64_t ddof) const {
  return mpc::stddev(counted_numbers(*this), {.ddof = ddof});
}
Tensor Column::quantile(double q) const { return mpc::quantile(counted_numbers(*this), q); }

Tensor Column::min() const {
  const Tensor least = mpc::min(counted_numbers(*this));
  return type() == ColumnType::boolean ? to_bit(least) : least;
}

Tensor Column::max() const {
  const Tensor greatest = mpc::max(counted_numbers(*this));
  return type() == ColumnType::boolean ? to_bit(greatest) : greatest;
}

Tensor Column::cov(const Column& other, std::int64_t ddof) const {
  const Column own(name_, tables::common_rows(rows_, other.rows_), cells_);
  return covariance(counted_numbers(own), counted_numbers(other), {.ddof = ddof});
}

Tensor Column::corr(const Column& other) const {
  const Column own(name_, tables::common_rows(rows_, other.rows_), cells_);
  return correlation(counted_numbers(own), counted_numbers(other));
}

Tensor Column::values() const { return reshape(Table(rows_, {*this}).to_tensor(), {-1}); }

Tensor Column::mask() const {
  return tables::bits_of(tables::counted_places(*this), rows_->places());
}

std::ostream& operator<<(std::ostream& out, const Column& column) {
  return out << fmt::format("<Column '{}' of type {}>", printable(column.name()),
                            tables::name_of(column.type()));
}

}  // namespace mpc
