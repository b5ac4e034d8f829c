#include "analytics/whitening.h"

#include <array>
#include <cstdint>
#include <ranges>
#include <utility>

#include "analytics/precision.h"
#include "tercet/ops.h"
#include "tercet/sources.h"

// A Newton-Schulz step X <- X M, with M = 1.5 c I - 0.5 c^3 X'X, takes each singular value s to
// 1.5 cs - 0.5 (cs)^3. With c = 1.5, small values grow by 2.25 and [0.56, 1] maps into itself; with
// c = 1, that interval closes in on 1.
//
// The steps need only the Gram matrix X'X, which is small, so a pass runs several on it and touches
// the rows once. The Gram matrix squares the singular values and runs out of bits after a gain of
// about 2000, so each pass measures it afresh. Rounding in a transform does no harm: any invertible
// one keeps the span.
namespace mpc::analytics {
namespace {

struct Pass {
  int growing_steps;
  int settling_steps;
};
constexpr std::array<Pass, whitening_passes> passes{{{9, 0}, {8, 0}, {7, 4}}};

// The product of one pass's steps, starting from x / norm, and its gain.
std::pair<Tensor, double> find_transform(Ledger& ledger, const Tensor& x, double norm, Pass pass) {
  const Tensor coarse = ledger.store("whitening/coarse", x / norm, working_bits);
  const Tensor unit = identity(x.shape()[1]);
  Tensor gram = matmul(transpose(coarse), coarse);
  // The transform is gain * product, and the product stays within 1.
  Tensor product = unit;
  double gain = 1 / norm;
  for (int i = 0; i < pass.growing_steps + pass.settling_steps; ++i) {
    const double c = i < pass.growing_steps ? 1.5 : 1;
    const Tensor step = unit - scale(gram, c * c / 3);  // M / 1.5c
    gram = scale(matmul(transpose(step), matmul(gram, step)), 2.25 * c * c);
    product = i == 0 ? step : matmul(product, step);
    gain *= 1.5 * c;
  }
  return {ledger.store("whitening/transform", scale(product, gain), fine_bits), gain};
}

}  // namespace

Tensor identity(std::int64_t size) {
  std::vector<double> entries(static_cast<std::size_t>(size * size));
  for (std::int64_t i = 0; i < size; ++i) entries[static_cast<std::size_t>(i * size + i)] = 1;
  return constant(Array({size, size}, std::move(entries)));
}

Whitened whiten(Ledger& ledger, const Tensor& x, double norm,
                const std::function<void()>& after_pass) {
  Whitened result{.columns = x};
  for (const Pass pass : passes) {
    const bool first = result.transforms.empty();
    const auto [transform, gain] = find_transform(ledger, result.columns, first ? norm : 1, pass);
    result.transforms.push_back(transform);
    result.gains.push_back(gain);
    result.columns = ledger.store("whitening/columns",
                                  matmul(result.columns, result.transforms.back()), fine_bits);
    after_pass();
  }
  return result;
}

// With T the product of the transforms, the coefficients are T w. But T magnifies the rounding
// noise that w has fitted in collinear directions by its whole gain g. A power N of I - X'X, for
// the whitened X, keeps just those directions, so (T/g) N (T/g)' projects onto them.
Tensor coefficients_of(Ledger& ledger, const Whitened& whitened, const Tensor& weights) {
  constexpr int squarings = 4;
  constexpr int projections = 4;
  const Tensor x = ledger.store("coefficients/columns", whitened.columns, working_bits);
  Tensor collinear = identity(x.shape()[1]) - matmul(transpose(x), x);
  for (int i = 0; i < squarings; ++i) collinear = matmul(collinear, collinear);
  collinear = ledger.keep("coefficients/collinear", collinear, working_bits);

  std::vector<Tensor> transforms;
  transforms.reserve(whitened.transforms.size());
  for (const Tensor& transform : whitened.transforms) {
    transforms.push_back(ledger.keep("coefficients/transform", transform, working_bits));
  }
  Tensor result = weights;
  for (const Tensor& transform : transforms | std::views::reverse)
    result = matmul(transform, result);
  result = ledger.keep("coefficients", result, working_bits);

  // Dividing first keeps every value as small as the coefficients.
  Tensor excess = result;
  for (std::size_t k = 0; k < transforms.size(); ++k) {
    excess = matmul(transpose(transforms[k]), excess / whitened.gains[k]);
  }
  excess = matmul(collinear, excess);
  for (std::size_t k = transforms.size(); k-- > 0;) {
    excess = matmul(transforms[k], excess / whitened.gains[k]);
  }
  const auto project =
      ledger.routine(Program("coefficients/project").update(result, result - excess));
  for (int i = 0; i < projections; ++i) project();
  return result;
}

}  // namespace mpc::analytics
