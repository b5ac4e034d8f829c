#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace mpc {

/// A long mantissa m is two reals with 40 fraction bits, which make 98 bits in all:
/// m * 2^high_word_shift = high + low * 2^-low_word_shift.
inline constexpr int high_word_shift = 10;
inline constexpr int low_word_shift = 48;
/// The high and the low word of each in turn.
std::vector<double> split_mantissas(std::span<const double> mantissas);

/// Turns each column of the row-major, finite `values` into mantissas in place, as `ColumnForm`
/// defines them, and returns the columns' exponents. Those have no upper limit here.
std::vector<int> to_block_float(std::span<double> values, std::size_t columns, bool centered);

}  // namespace mpc
