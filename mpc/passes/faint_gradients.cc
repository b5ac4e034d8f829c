#include "mpc/passes/faint_gradients.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "mpc/graph/node.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "tercet/compare.h"
#include "tercet/ops.h"

namespace mpc {
namespace {

Tensor count_of(const Tensor& bits) { return sum(to_integer(bits)); }

// The axes of all but the features of a batch of vectors, or of images.
Ints batch_axes(const Tensor& x) {
  Ints axes(x.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  if (axes.size() > 1) axes.erase(axes.size() == 4 ? axes.begin() + 1 : axes.end() - 1);
  return axes;
}

}  // namespace

void FaintGradients::reaches(std::size_t variable, const Tensor& gradient) {
  const int bits = gradient.type().fraction_bits;
  if (bits == 0 || bits == precise || gradient.shape().size() == 0) return;
  const Tensor flat = reshape(gradient, {-1});
  const Squares own{scale(matmul(flat, flat), std::ldexp(1.0, 2 * bits - usual_fraction_bits)),
                    static_cast<double>(flat.shape().size())};
  const auto [entry, is_first] = squares_.try_emplace(variable, own);
  if (!is_first)
    entry->second = {entry->second.total + own.total,
                     std::max(entry->second.elements, own.elements)};
}

// Each output of a network has weights of its own, which a larger one beside it does not help.
void FaintGradients::rounds(const Tensor& sizes, const Tensor& unit, int fraction_bits) {
  const Tensor columns = mean(sizes, {.axes = batch_axes(sizes)});
  if (columns.shape().size() < 2) return;
  const Tensor least = scale(unit, std::ldexp(least_data_ulps, -fraction_bits));
  columns_.push_back(count_of((columns > 0) & (columns < least)));
}

// A unit that is saturated in every row leaves its own weights a faint gradient, or none.
void FaintGradients::passes(const Tensor& slopes) {
  constexpr double least_ulps = 16 * least_data_ulps;
  if (slopes.shape().size() == 0) return;
  columns_.push_back(count_of(mean(slopes, {.axes = batch_axes(slopes)}) <
                              std::ldexp(least_ulps, -slopes.type().fraction_bits)));
}

// Weights that start from 0 pass exact zeros back, so zeros count only if there is nothing else.
std::optional<Tensor> FaintGradients::count() const {
  if (squares_.empty()) return std::nullopt;
  std::vector<Tensor> totals;
  std::vector<double> least;
  for (const auto& [variable, squares] : squares_) {
    totals.push_back(reshape(squares.total, {1}));
    least.push_back(
        std::ldexp(least_data_ulps * least_data_ulps * squares.elements, -usual_fraction_bits));
  }
  const Tensor all = concat(totals);
  const Tensor nonzero = all > 0;
  Tensor faint = count_of(nonzero & (all < constant(least))) + to_integer(count_of(nonzero) == 0);
  for (const Tensor& columns : columns_) faint = faint + columns;
  return to_real(faint, {.fraction_bits = usual_fraction_bits});
}

}  // namespace mpc
