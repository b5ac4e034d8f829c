#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "analytics/ledger.h"
#include "tercet/tensor.h"

namespace mpc::analytics {

/// How many times `whiten` transforms the data.
inline constexpr int whitening_passes = 3;
/// No one pass stretches any direction by more than this.
inline constexpr double largest_gain = 2048;

/// The public identity matrix.
Tensor identity(std::int64_t size);

/// Matrices with `fine_bits`.
struct Whitened {
  /// The input times each of `transforms` in turn.
  Tensor columns;
  /// One for each pass.
  std::vector<Tensor> transforms{};
  /// How much each of them stretches a direction in which the input is zero.
  std::vector<double> gains{};
};

/// Mixes the columns of `x` so that they span the same space and are orthonormal, after which
/// gradient descent converges at one known rate whatever the data. It opens nothing.
///
/// `x` is a matrix with `fine_bits` whose singular values are at most `norm`. Those down to
/// 2e-9 * norm become 1. Smaller ones grow by about 1e9 / norm, which leaves the rounding noise of
/// an exactly collinear column too small to pass for a feature.
Whitened whiten(Ledger& ledger, const Tensor& x, double norm,
                const std::function<void()>& after_pass);

/// The coefficients of the input's columns, with `working_bits`, that do what `weights` do with the
/// whitened ones. Where columns are collinear they are the smallest such, so that a new row which
/// breaks the collinearity still gets a sensible value.
Tensor coefficients_of(Ledger& ledger, const Whitened& whitened, const Tensor& weights);

}  // namespace mpc::analytics
