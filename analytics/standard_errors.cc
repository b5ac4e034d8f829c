#include "analytics/standard_errors.h"

#include <cmath>

#include "analytics/precision.h"
#include "tercet/math.h"

// With T the product of the transforms and G the Gram matrix of the whitened columns, C is
// T G^-1 T', over the directions in which G is near 1. In the others it is near 0.
namespace mpc::analytics {
namespace {

// A coefficient is open if its row of the projector onto collinear directions has more than this
// for each column. Rounding makes about a tenth of it.
constexpr double collinear_share = 2e-7;

Tensor row_totals(const Tensor& x) { return sum(x, {.axes = {1}, .keepdims = true}); }

}  // namespace

Tensor error_factors(Ledger& ledger, const Whitened& whitened, const Tensor& means) {
  const auto keep = [&](const Tensor& value) { return ledger.keep("errors", value, working_bits); };
  const Tensor x = ledger.store("errors/columns", whitened.columns, working_bits);
  const Tensor unit = identity(x.shape()[1]);
  const Tensor shortfall = keep(unit - matmul(transpose(x), x));

  // A power of I - G keeps the collinear directions, and 3N^2 - 2N^3 brings it closer to 0 or 1.
  Tensor collinear = shortfall;
  for (int i = 0; i < 4; ++i) collinear = keep(matmul(collinear, collinear));
  for (int i = 0; i < 4; ++i) {
    collinear = keep(matmul(matmul(collinear, collinear), 3 * unit - 2 * collinear));
  }
  const Tensor rank = round(x.shape()[1] - sum(collinear * unit));

  Tensor determined = unit - collinear;
  for (std::size_t k = whitened.transforms.size(); k-- > 0;) {
    const Tensor transform = keep(whitened.transforms[k]);
    determined = keep(matmul(transform, determined));
    collinear = keep(matmul(transform / whitened.gains[k], collinear));
  }
  const Tensor offsets =
      keep(reshape(means, {1, -1}) * std::sqrt(static_cast<double>(x.shape()[0])));
  const auto with_intercept = [&](const Tensor& rows) {
    return keep(concat({rows, matmul(offsets, rows)}));
  };
  const Tensor open = row_totals(abs(with_intercept(collinear))) >
                      collinear_share * static_cast<double>(x.shape()[1]);

  // The rows may be too large to square. G is within 1e-3 of I, so three terms invert it.
  const Tensor rows = with_intercept(determined);
  const Tensor sizes = keep(maximum(row_totals(abs(rows)), 1e-6));
  const Tensor small = keep(rows / sizes);
  const Tensor inverse = keep(unit + shortfall + matmul(shortfall, shortfall));
  const Tensor roots = sizes * sqrt(relu(row_totals(matmul(small, inverse) * small)));
  return concat({reshape(where(open, -1.0, roots), {-1}), reshape(rank, {1})});
}

}  // namespace mpc::analytics
