#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tercet/tensor.h"

namespace mpc {

/// Watches a backward sweep for gradients that are hardly above their rounding, as those of a deep
/// or saturated network are. It sums squares, and so sends nothing for each element.
class FaintGradients {
 public:
  /// A gradient in fixed point, from which one term of that variable's is made.
  void reaches(std::size_t variable, const Tensor& gradient);
  /// The sizes of a precise gradient that is about to be rounded, in units of `unit`.
  void rounds(const Tensor& sizes, const Tensor& unit, int fraction_bits);
  /// The slopes, in fixed point, of a function that levels off on both sides.
  void passes(const Tensor& slopes);

  /// A secret real that is positive if some were faint. Nothing if it saw none.
  std::optional<Tensor> count() const;

 private:
  struct Squares {
    /// In ulps squared, over 2^16.
    Tensor total;
    double elements;
  };

  std::map<std::size_t, Squares> squares_;
  std::vector<Tensor> columns_;
};

}  // namespace mpc
