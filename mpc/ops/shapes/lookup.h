#pragma once

#include <cstdint>

#include "tercet/tensor.h"

namespace mpc {

/// A secret id chooses among at most so many.
inline constexpr std::int64_t most_secret_ids = 1 << 24;

/// The adjoint of `take`: `count` rows of zeros, with each row of x added to the one that its id
/// names.
Tensor add_rows(const Tensor& x, const Tensor& ids, std::int64_t count);
/// The same for ids that are an input, which its owner feeds in the clear and within bounds. The
/// owner then orders the rows, so the cost does not grow with `count` for each of them.
Tensor add_rows_by_owner(const Tensor& x, const Tensor& ids, std::int64_t count);
/// The table plus `add_rows`, with a range check of only those rows. The ids must be public, and
/// the other two of one fixed point that does not wrap.
Tensor add_rows_onto(const Tensor& table, const Tensor& x, const Tensor& ids);
bool can_add_rows_onto(const Tensor& table, const Tensor& x, const Tensor& ids);

}  // namespace mpc
