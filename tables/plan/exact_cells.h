#pragma once

#include "tables/plan/plan.h"
#include "tercet/column.h"

// A column's numbers without rounding, for statistics and fits that hold more than a word does. An
// owner's reals have all the digits that it gave. Any other cell is the number that its share
// holds.
namespace mpc::tables {

/// Each cell as three signed digits, from the lowest, each of which is worth 2^digit_bits of the
/// one before. No digit is larger than its cell needs.
struct Digits {
  /// [places, 3]: reals with 40 fraction bits, each of whose ulps is a 1. Zeros where not counted.
  Tensor words;
  /// The first digit counts in units of 2^exponent.
  int exponent = 0;
  /// Whether the cells are reals that were rounded to that unit after their owners had shared them.
  bool rounded = false;
};
Digits digits_of(const Column& column, const Mask& counted);

/// [places, sums_words]: the `ExactSums` of each cell by itself, or zeros where it does not count.
Tensor exact_sums_of(const Column& column);

/// Integers that sort as the cells do.
struct OrderCodes {
  Tensor codes;
  /// None for `order_code`. Otherwise a code is its cell `in_ulps`, with these fraction bits.
  std::optional<int> fraction_bits{};
};
/// As a vector. They are equal just where the cells are.
OrderCodes group_codes_of(const Column& column);
/// As [places, 2]: twice the code, or where the cell does not count, one above all and one below
/// all.
OrderCodes order_codes_of(const Column& column);

}  // namespace mpc::tables
