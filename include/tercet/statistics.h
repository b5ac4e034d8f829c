#pragma once

#include <vector>

#include "tercet/ops.h"

// Statistics of a secret vector's order.
namespace mpc {

/// The value that the fraction q of x lies below, interpolated between its two neighbours as NumPy
/// does by default, to one ulp. Within a program, all quantiles of x share one sort.
Tensor quantile(const Tensor& x, double q, const NameOptions& options = {});
Tensor median(const Tensor& x, const NameOptions& options = {});

/// How many elements lie from each of the rising `edges` up to the next. The last bin includes its
/// upper edge, and no bin has what lies outside. Edges are rounded as in a comparison.
Tensor histogram(const Tensor& x, const std::vector<double>& edges,
                 const NameOptions& options = {});

}  // namespace mpc
