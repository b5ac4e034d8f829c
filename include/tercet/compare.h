#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>

#include "tercet/ops.h"

// Comparisons, and what is built on them. Operands broadcast and results are typed as in ops.h.
// Declared bounds make all of these cheaper, since only the bits that they leave open are compared.
namespace mpc {
namespace detail {

// A tensor, or a plain number that stands for a public constant.
struct Operand {
  Operand(const Tensor& value) : tensor(value) {}
  Operand(Number auto value) : tensor(constant(value)) {}

  Tensor tensor;
};

template <class X, class Y>
concept Comparable = (std::same_as<X, Tensor> && (std::same_as<Y, Tensor> || Number<Y>)) ||
                     (Number<X> && std::same_as<Y, Tensor>);

}  // namespace detail

/// Exact comparisons of tensors or plain numbers of any kinds. The results are bits, secret if an
/// operand is. Beside a secret, a public real is first rounded as if it had been shared: to that
/// secret's fraction bits, or to 16 beside integers. So share(0.1) == 0.1, and share(3) > 2.5.
Tensor less(const detail::Operand& x, const detail::Operand& y, const NameOptions& options = {});
Tensor less_equal(const detail::Operand& x, const detail::Operand& y,
                  const NameOptions& options = {});
Tensor greater(const detail::Operand& x, const detail::Operand& y, const NameOptions& options = {});
Tensor greater_equal(const detail::Operand& x, const detail::Operand& y,
                     const NameOptions& options = {});
Tensor equal(const detail::Operand& x, const detail::Operand& y, const NameOptions& options = {});
Tensor not_equal(const detail::Operand& x, const detail::Operand& y,
                 const NameOptions& options = {});

/// Logic on bits. Numbers are refused: compare them, or use `to_bit`.
Tensor logical_and(const Tensor& x, const Tensor& y, const NameOptions& options = {});
Tensor logical_or(const Tensor& x, const Tensor& y, const NameOptions& options = {});
Tensor logical_xor(const Tensor& x, const Tensor& y, const NameOptions& options = {});
Tensor logical_not(const Tensor& x, const NameOptions& options = {});

/// x where the bits of `condition` are 1, and y elsewhere. It takes the place of `if`, which cannot
/// look at a tensor. Both x and y are computed, so a RangeError in either ends the run.
Tensor where(const Tensor& condition, const detail::Operand& x, const detail::Operand& y,
             const NameOptions& options = {});

/// max(x, 0). Its gradient at 0 is 0.
Tensor relu(const Tensor& x, const NameOptions& options = {});
/// |x|. Its gradient at 0 is 0. The smallest 64-bit integer gives RangeError.
Tensor abs(const Tensor& x, const NameOptions& options = {});
/// -1, 0 or 1, as a real if x is real.
Tensor sign(const Tensor& x, const NameOptions& options = {});
/// The smaller or larger of each pair of elements. On a tie each gets half of the gradient.
Tensor minimum(const detail::Operand& x, const detail::Operand& y, const NameOptions& options = {});
Tensor maximum(const detail::Operand& x, const detail::Operand& y, const NameOptions& options = {});
/// minimum(maximum(x, low), high), except that x keeps its whole gradient at the two ends.
Tensor clip(const Tensor& x, const detail::Operand& low, const detail::Operand& high,
            const NameOptions& options = {});

/// The least or greatest element; of none, a ShapeError. The gradient goes to the element that
/// argmin or argmax names, as with PyTorch's max(x, dim).
Tensor min(const Tensor& x, const ReduceOptions& options = {});
Tensor max(const Tensor& x, const ReduceOptions& options = {});
/// The index of the first such element, counted in row-major order over the reduced axes.
Tensor argmin(const Tensor& x, const ReduceOptions& options = {});
Tensor argmax(const Tensor& x, const ReduceOptions& options = {});

/// Exactly the whole number below, above or nearest (the even one on a tie), as a real.
Tensor floor(const Tensor& x, const NameOptions& options = {});
Tensor ceil(const Tensor& x, const NameOptions& options = {});
Tensor round(const Tensor& x, const NameOptions& options = {});

struct ToRealOptions {
  /// For a secret: `precise`, or from 1 to 40. By default a real keeps its own. Other kinds become
  /// precise, or get 16 if they come from fixed point alone.
  std::optional<int> fraction_bits{};
  std::string name{};
};
/// x as a real, rounded up or down if it loses fraction bits. RangeError if it does not fit.
Tensor to_real(const Tensor& x, const ToRealOptions& options = {});
/// x as an integer, rounded towards zero.
Tensor to_integer(const Tensor& x, const NameOptions& options = {});
/// The bits x != 0.
Tensor to_bit(const Tensor& x, const NameOptions& options = {});

/// Python's x // divisor and x % divisor, exact for all 64-bit integers x: the remainder has the
/// sign of the divisor, which is not zero and at most 2^53 in size.
Tensor floor_divide(const Tensor& x, std::int64_t divisor, const NameOptions& options = {});
Tensor remainder(const Tensor& x, std::int64_t divisor, const NameOptions& options = {});
/// A real divisor would be cut to an integer without a word.
Tensor floor_divide(const Tensor&, std::floating_point auto, const NameOptions& = {}) = delete;
Tensor remainder(const Tensor&, std::floating_point auto, const NameOptions& = {}) = delete;

/// The comparisons as operators, between tensors or with a plain number on either side.
template <class X, detail::Comparable<X> Y>
Tensor operator<(const X& x, const Y& y) {
  return less(x, y);
}
template <class X, detail::Comparable<X> Y>
Tensor operator<=(const X& x, const Y& y) {
  return less_equal(x, y);
}
template <class X, detail::Comparable<X> Y>
Tensor operator>(const X& x, const Y& y) {
  return greater(x, y);
}
template <class X, detail::Comparable<X> Y>
Tensor operator>=(const X& x, const Y& y) {
  return greater_equal(x, y);
}
template <class X, detail::Comparable<X> Y>
Tensor operator==(const X& x, const Y& y) {
  return equal(x, y);
}
template <class X, detail::Comparable<X> Y>
Tensor operator!=(const X& x, const Y& y) {
  return not_equal(x, y);
}

/// The logical ops as operators.
Tensor operator&(const Tensor& x, const Tensor& y);
Tensor operator|(const Tensor& x, const Tensor& y);
Tensor operator^(const Tensor& x, const Tensor& y);
Tensor operator!(const Tensor& x);

}  // namespace mpc
