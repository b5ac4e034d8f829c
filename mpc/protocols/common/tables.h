#pragma once

#include <array>
#include <cstdint>

#include "mpc/protocols/common/function_forms.h"

// Numbers that scripts/fit_series.py computes. They ship as integers because A and B must get the
// same bits from them, and libm differs between hosts.
namespace mpc::function_tables {

/// Entry i is a function's value at i / 64, with 62 fraction bits.
inline constexpr int index_bits = 6;
using Table = std::array<std::int64_t, 1 << index_bits>;
inline constexpr std::int64_t one = std::int64_t{1} << 62;

/// The product of two numbers with 62 fraction bits, or of one such and any other.
inline std::int64_t times(std::int64_t x, std::int64_t y) {
  return static_cast<std::int64_t>(i128{x} * y >> 62);
}

/// 2^x.
extern const Table powers_of_two;
/// sin(2 pi x).
extern const Table sines;

/// Each is within one ulp at 16 or 20 fraction bits, on an interval outside which the function is
/// within half an ulp of its asymptote. Sigmoid stays inside [0, 1], and tanh and erf in [-1, 1].
extern const FourierSeries sigmoid_16, sigmoid_20, tanh_16, tanh_20, erf_16, erf_20, gelu_16,
    gelu_20;
/// log2(1 + x) on [0, 1], within 8e-9.
extern const FourierSeries log2_of_one_plus;

}  // namespace mpc::function_tables
