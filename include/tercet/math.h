#pragma once

#include <cstdint>
#include <string>

#include "tercet/compare.h"
#include "tercet/ops.h"

// Real functions of reals or integers. Each is within 3 ulp plus 1e-6 of its result, wherever the
// argument and the result can be represented. An argument outside the domain, or a result that is
// too large, ends the run with RangeError; a result that underflows is exactly 0. Declared bounds
// make all of them cheaper.
//
// The argument must be secret unless stated, since hosts differ in the last bit of such functions
// and the parties must agree on every public value.
namespace mpc {

/// e^x.
Tensor exp(const Tensor& x, const NameOptions& options = {});
/// The natural logarithm of x > 0, with at most 20 fraction bits.
Tensor log(const Tensor& x, const NameOptions& options = {});

/// 1 / x for x other than 0, secret or public.
Tensor reciprocal(const Tensor& x, const NameOptions& options = {});
/// The square root of x >= 0, secret or public. Its gradient at 0 is a RangeError.
Tensor sqrt(const Tensor& x, const NameOptions& options = {});
/// 1 / sqrt(x) for x > 0, secret or public.
Tensor rsqrt(const Tensor& x, const NameOptions& options = {});
/// x^exponent as a real, for an exponent from -32 to 32. x may be negative if the exponent is
/// whole, and 0 unless it is negative. The exponents 0, 1 and 2 give exactly 1, x and x * x.
Tensor pow(const Tensor& x, double exponent, const NameOptions& options = {});
/// The exact power of integers, for an exponent from 0 to 64.
Tensor integer_power(const Tensor& x, std::int64_t exponent);
/// The product of the elements. Of reals, each partial product is rounded.
Tensor prod(const Tensor& x, const ReduceOptions& options = {});

/// x / y as a real, for y other than 0. Either may be secret, public or a plain number. A public
/// divisor that is a constant, or whose bounds exclude 0, costs no more than `scale`.
Tensor divide(const detail::Operand& x, const detail::Operand& y, const NameOptions& options = {});
Tensor operator/(const Tensor& x, const Tensor& y);
Tensor operator/(detail::Number auto x, const Tensor& y) { return divide(x, y); }

/// 1 / (1 + e^-x), never outside [0, 1]. These four give at most 20 fraction bits.
Tensor sigmoid(const Tensor& x, const NameOptions& options = {});
/// The hyperbolic tangent, never outside [-1, 1].
Tensor tanh(const Tensor& x, const NameOptions& options = {});
/// The error function, never outside [-1, 1].
Tensor erf(const Tensor& x, const NameOptions& options = {});
/// x times the standard normal distribution function of x.
Tensor gelu(const Tensor& x, const NameOptions& options = {});

struct SoftmaxOptions {
  std::int64_t axis = -1;
  std::string name{};
};
/// e^x over its sum along one axis, never outside [0, 1], with at most 20 fraction bits.
Tensor softmax(const Tensor& x, const SoftmaxOptions& options = {});
/// The logarithm of that, which does not underflow with it. It is never positive.
Tensor log_softmax(const Tensor& x, const SoftmaxOptions& options = {});

}  // namespace mpc
