#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tables/plan/plan.h"
#include "tercet/column.h"

// Columns that are computed cell by cell. At least one operand must be a column, and the result has
// the first one's name and the rows that they all have.
namespace mpc::tables {

/// Works element by element on each operand's numbers: a vector, or a scalar.
using CellFunction = std::function<Tensor(const std::vector<Tensor>&)>;

/// The result is missing wherever an operand is. So that no gap is what divides by zero or
/// overflows, the function is given 1 there.
Column map_cells(const std::vector<ColumnOperand>& operands, const CellFunction& function);
/// For a function that gives bits. The result is false wherever an operand is missing.
Column test_cells(const std::vector<ColumnOperand>& operands, const CellFunction& function);

/// `where`, for a condition that need not be a column.
Column choose_cells(const ColumnOperand& condition, const ColumnOperand& x, const ColumnOperand& y);
/// Whether each cell of text is that time, however it is spelled.
Column equals_time(const Column& column, const std::string& time);

/// The expression of each.
std::vector<ExpressionPtr> cells_of(const std::vector<Column>& columns);
/// A column's `Form::values`. Throws InputError if it holds text.
const Tensor& numbers_of(const Column& column);
/// The same with booleans as 0 and 1, in which the missing cells count as dropped rows.
Tensor counted_numbers(const Column& column);
/// Bits: the place holds one of the column's rows, whose cell is not missing.
Mask counted_places(const Column& column);

}  // namespace mpc::tables
