#pragma once

#include <string>

#include "tercet/tensor.h"

// Scaling by secret powers of two, which loses no digits. Exponents are secret integers, so no
// gradient passes through them. Each costs a few kilobytes an element.
namespace mpc {

/// The least e from `least` on at which x <= 2^e, or else `most`. x must hold those powers.
Tensor exponent_above(const Tensor& x, int least, int most);

/// Exactly 2^clip(exponent, least, most), with `fraction_bits`, or as an integer if those are 0.
Tensor power_of_two(const Tensor& exponent, int least, int most, int fraction_bits);

/// x * 2^exponent with `fraction_bits`, within 2 ulp plus 1e-6 of the result, for a real x of at
/// most 2^21 in size. If the result does not fit, the RangeError gives `name`.
Tensor times_power_of_two(const Tensor& x, const Tensor& exponent, int fraction_bits,
                          const std::string& name);

}  // namespace mpc
