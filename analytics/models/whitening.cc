#include "analytics/models/whitening.h"

#include <ranges>
#include <utility>

#include "analytics/disclosures.h"
#include "analytics/precision.h"
#include "tercet/compare.h"
#include "tercet/ops.h"
#include "tercet/sources.h"

// A Newton-Schulz step X <- X M, with M = 1.5 c I - 0.5 c^3 X'X, takes each singular value s to
// 1.5 cs - 0.5 (cs)^3. With c = 1.5, small values grow by 2.25 and [0.56, 1] maps into itself; with
// c = 1, that interval closes in on 1.
//
// The steps need only the Gram matrix X'X, which is small, so a pass runs several on it and touches
// the rows once. The Gram matrix squares the singular values and runs out of bits after a gain of
// about 2000, so each pass measures it afresh. Rounding in a transform does no harm: any invertible
// one keeps the span, as long as the rows and the coefficients get the same.
namespace mpc::analytics {
namespace {

constexpr int growing_steps = 7;
constexpr int settling_steps = 4;

Tensor gram_of(const Tensor& rough) { return matmul(transpose(rough), rough); }

// The product of one pass's steps, from the `rough_copy` for `norm`, and the Gram matrix that it
// leads to.
std::pair<Tensor, Tensor> find_transform(const Tensor& rough, double norm, int growing) {
  const Tensor unit = identity(rough.shape()[1]);
  Tensor gram = gram_of(rough);
  // The transform is gain * steps, and that product stays within 1.
  Tensor steps = unit;
  double gain = 1 / norm;
  for (int i = 0; i < growing + settling_steps; ++i) {
    const double c = i < growing ? 1.5 : 1;
    const Tensor step = unit - scale(gram, c * c / 3);  // M / 1.5c
    gram = scale(matmul(transpose(step), matmul(gram, step)), 2.25 * c * c);
    steps = i == 0 ? step : matmul(steps, step);
    gain *= 1.5 * c;
  }
  return {scale(steps, gain), gram};
}

}  // namespace

Tensor identity(std::int64_t size) {
  std::vector<double> entries(static_cast<std::size_t>(size * size));
  for (std::int64_t i = 0; i < size; ++i) entries[static_cast<std::size_t>(i * size + i)] = 1;
  return constant(Array({size, size}, std::move(entries)));
}

Tensor rough_copy(DisclosureLog& disclosure_log, const Tensor& x, double norm) {
  return disclosure_log.store("whitening/rough", x / std::ldexp(norm, word_shift), working_bits);
}

Whitening whiten(DisclosureLog& disclosure_log, const Tensor& x, double norm, int most_passes,
                 const std::optional<Tensor>& rough) {
  // The eigenvalues of the Gram matrix are then within 1/16 of 1.
  constexpr double tolerance = 1.0 / 256;
  const std::int64_t width = x.shape()[1];
  Whitening result{.columns = x};
  for (int pass = 0; pass < most_passes && !result.complete; ++pass) {
    if (pass > 0) {
      result.columns = whitened_columns(disclosure_log, result);
      norm = 1;
    }
    const auto [transform, gram] = find_transform(
        pass == 0 && rough ? *rough : rough_copy(disclosure_log, result.columns, norm), norm,
        growing_steps);
    const Tensor kept = blank_state("whitening/transform", {width, width}, Kind::real, fine_bits);
    const Tensor done = sum(square(identity(width) - gram)) < tolerance;
    const Program step =
        Program("whitening").update(kept, transform).reveal(passes_output, done, to_everyone());
    result.complete = disclosure_log.run(step).at(passes_output).item() != 0;
    result.transforms.push_back(bounded_by_construction(kept));
  }
  return result;
}

Tensor whitened_columns(DisclosureLog& disclosure_log, const Whitening& whitening) {
  return disclosure_log.store("whitening/columns",
                              matmul(whitening.columns, whitening.transforms.back()), fine_bits);
}

Tensor finishing_transform(DisclosureLog& disclosure_log, const Tensor& columns) {
  return disclosure_log.store("whitening/finish",
                              find_transform(rough_copy(disclosure_log, columns, 1), 1, 0).first,
                              fine_bits);
}

Long transformed(const std::vector<Tensor>& transforms, Long x) {
  for (const Tensor& transform : transforms | std::views::reverse) {
    x = product(transform, x, -gain_shift);
  }
  return x;
}

// I - X'X is near 1 in the missing directions and near 0 in the others, and 3N^2 - 2N^3 takes each
// eigenvalue of N to the nearer of those.
NullSpace null_space(DisclosureLog& disclosure_log, const Whitening& whitening) {
  constexpr int purifications = 16;
  const Tensor unit = identity(whitening.columns.shape()[1]);
  Tensor projector =
      unit - gram_of(rough_copy(disclosure_log, whitened_columns(disclosure_log, whitening), 1));
  for (int i = 0; i < purifications; ++i) {
    projector = matmul(matmul(projector, projector), 3 * unit - 2 * projector);
  }
  projector = disclosure_log.store("whitening/projector", projector, fine_bits);
  const Tensor dimension = round(sum(projector * to_integer(unit)));
  Tensor basis = shifted(projector * to_integer(dimension > 0), word_shift);
  for (const Tensor& transform : whitening.transforms | std::views::reverse) {
    basis = product_word(transform, basis, -gain_shift);
  }
  const std::vector<Tensor> kept =
      store_all(disclosure_log, "whitening/null space", {basis, dimension});
  return {kept[0], kept[1]};
}

Tensor involved_rows(const Tensor& basis, double share) {
  const Tensor sizes = max(abs(basis), {.axes = {1}});
  return sizes > max(sizes) * share;
}

}  // namespace mpc::analytics
