#include "analytics/whitening.h"

#include <array>
#include <cstdint>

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

Tensor identity(std::int64_t size) {
  std::vector<double> entries(static_cast<std::size_t>(size * size));
  for (std::int64_t i = 0; i < size; ++i) entries[static_cast<std::size_t>(i * size + i)] = 1;
  return constant(Array({size, size}, std::move(entries)));
}

// The product of one pass's steps, starting from x / norm.
Tensor find_transform(Ledger& ledger, const Tensor& x, double norm, Pass pass) {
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
  return ledger.store("whitening/transform", scale(product, gain), fine_bits);
}

}  // namespace

Whitened whiten(Ledger& ledger, const Tensor& x, double norm,
                const std::function<void()>& after_pass) {
  Whitened result{.columns = x, .transforms = {}};
  for (const Pass pass : passes) {
    const bool first = result.transforms.empty();
    result.transforms.push_back(find_transform(ledger, result.columns, first ? norm : 1, pass));
    result.columns = ledger.store("whitening/columns",
                                  matmul(result.columns, result.transforms.back()), fine_bits);
    after_pass();
  }
  return result;
}

}  // namespace mpc::analytics
