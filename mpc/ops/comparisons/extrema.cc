#include "mpc/ops/comparisons/extrema.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "mpc/core/encoding.h"
#include "mpc/core/precise.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/statistics/reduction.h"
#include "mpc/ops/typing.h"
#include "tercet/compare.h"

namespace mpc {
namespace {

// A knock-out among the rows of a matrix, with one column for each result. Neighbours meet, and an
// odd last row gets a bye, so the rows stay in order and a tie can go to the earlier one.
class Bracket {
 public:
  Bracket(const Shape& shape, const Ints& axes) {
    const std::vector<bool> reduced = axis_flags(shape, axes);
    Ints order(shape.rank());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order, [&](std::int64_t axis) { return reduced[axis]; });
    start_ = transposed_view(shape, order);
    for (const std::int64_t axis : order) (reduced[axis] ? rows_ : columns_) *= shape[axis];
  }

  /// The operand as the first matrix.
  const View& start() const { return start_; }
  bool decided() const { return rows_ <= 1; }
  Expr earlier(Expr x) const { return every_other(x, 0, rows_ / 2); }
  Expr later(Expr x) const { return every_other(x, 1, rows_ / 2); }
  /// The matrix that follows x.
  Expr with_bye(Expr winners, Expr x) const {
    if (rows_ % 2 == 0) return winners;
    const std::array<Wire, 2> parts{winners.settle(), every_other(x, rows_ - 1, 1)};
    return {x.plan(), x.plan().interleave(parts, 1)};
  }
  void advance() { rows_ -= rows_ / 2; }

  /// Whether so little is left that rounds cost more than comparing all pairs of several rows.
  bool is_small() const { return rows_ > 2 && rows_ * columns_ <= 2048; }
  /// Then x is cut into a few equal parts, of which the last may overlap the one before, and the
  /// greatest of those is the next matrix.
  Expr play_all_pairs(Expr x) {
    std::int64_t left = 1;
    while (left * Lowering::most_rivals < rows_) left *= Lowering::most_rivals;
    const std::int64_t rivals = (rows_ + left - 1) / left;
    left = (rows_ + rivals - 1) / rivals;
    std::vector<Wire> parts;
    for (std::int64_t first = 0; first < rows_; first += left) {
      parts.push_back(
          x.gather(sliced_view({rows_, columns_}, 0, std::min(first, rows_ - left), 1, left)));
    }
    rows_ = left;
    return {x.plan(), x.plan().greatest(parts)};
  }

 private:
  Expr every_other(Expr x, std::int64_t first, std::int64_t count) const {
    return x.gather(sliced_view({rows_, columns_}, 0, first, 2, count));
  }

  View start_;
  std::int64_t rows_ = 1;
  std::int64_t columns_ = 1;
};

Expr extreme_along(Extreme which, Expr x, const Shape& shape, const Ints& axes) {
  Bracket bracket(shape, axes);
  x = x.settle().gather(bracket.start());
  const bool gaps_fit = !is_precise(x.fraction_bits()) &&
                        in_ulps(x).bounds().magnitude() <= largest_encoded * (1 + 0x1p-21);
  for (; !bracket.decided() && !(gaps_fit && bracket.is_small()); bracket.advance()) {
    const Expr earlier = bracket.earlier(x);
    x = bracket.with_bye(extreme_of(which, earlier, bracket.later(x)), x);
  }
  if (bracket.decided()) return x;
  const double sign = which == Extreme::least ? -1 : 1;
  x = sign * comparable(x);
  while (!bracket.decided()) x = bracket.play_all_pairs(x);
  return sign * x;
}

// Each row stands for `span` of the first rows, and `index` is the winner's place among those.
Expr index_along(Extreme which, Expr x, const Shape& shape, const Ints& axes) {
  Bracket bracket(shape, axes);
  x = comparable(x).gather(bracket.start());
  Expr index = x.number(0).settle(0);
  for (std::int64_t span = 1; !bracket.decided(); bracket.advance(), span *= 2) {
    const Expr earlier = bracket.earlier(x);
    const Expr later = bracket.later(x);
    const Expr upset = which == Extreme::least ? less(later, earlier) : less(earlier, later);
    x = bracket.with_bye(select(upset, later, earlier, x.fraction_bits()), x);
    const Expr moved = bracket.later(index) + static_cast<double>(span);
    index = bracket.with_bye(span == 1 ? upset : select(upset, moved, bracket.earlier(index), 0),
                             index);
  }
  return index;
}

template <Extreme which, bool wants_index>
Array extremum_reference(const Node& node, std::span<const Array> operands) {
  const Bracket bracket(node.operand(0).shape, node.attribute<Ints>("axes"));
  const std::vector<Exact> x = exact_elements(operands[0], bracket.start());
  std::vector<Exact> results(node.type.shape.size());
  for (std::size_t column = 0; column < results.size(); ++column) {
    std::size_t best = column;
    for (std::size_t i = column; i < x.size(); i += results.size()) {
      if (which == Extreme::least ? x[i] < x[best] : x[i] > x[best]) best = i;
    }
    const std::size_t row = best / results.size();
    results[column] = wants_index ? static_cast<Exact>(row) : x[best];
  }
  return exact_result(node, results);
}

template <Extreme which>
Tensor extremum_gradient(const Tensor& result, const Tensor& upstream, std::size_t) {
  const Node& node = *result.node();
  const Reduction reduction(node);
  Ints extents = node.operand(0).shape.extents();
  for (std::int64_t axis = 0; axis < reduction.kept.rank(); ++axis) {
    if (reduction.kept[axis] != 1) extents[axis] = 1;
  }
  Ints places(reduction.count);
  std::iota(places.begin(), places.end(), 0);
  const Tensor winner = apply(which == Extreme::least ? ops::argmin() : ops::argmax(), node.inputs,
                              {{"axes", node.attribute<Ints>("axes")}, {"keepdims", true}});
  return masked_gradient(result, reduction.spread(upstream),
                         winner == constant(Array(extents, places)), 0);
}

std::vector<OpExample> extremum_examples(std::int64_t a, std::int64_t b, std::int64_t c) {
  std::vector<OpExample> all = Reduction::examples(a + 1, b + 1, c + 1);
  all.push_back({{{a, b + 1}}, {{"axes", Ints{1}}}});
  return all;
}

template <Extreme which>
OpDef value_op(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .summary = summary,
      .arity = {1},
      .defaults = Reduction::defaults(),
      .infer =
          [](const Node& node) {
            const Reduction reduction(node);
            reduction.require_elements();
            return result_type(node, reduction.shape, operand_bounds(node, 0), Kind::bit);
          },
      .reference = extremum_reference<which, false>,
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> x) -> Wire {
        return extreme_along(which, {plan, x[0]}, node.operand(0).shape,
                             node.attribute<Ints>("axes"));
      },
      .gradient = extremum_gradient<which>,
      .examples = extremum_examples,
  };
}

template <Extreme which>
OpDef index_op(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .summary = summary,
      .arity = {1},
      .defaults = Reduction::defaults(),
      .infer =
          [](const Node& node) {
            const Reduction reduction(node);
            reduction.require_elements();
            return Type{.shape = reduction.shape,
                        .secret = node.operand(0).secret,
                        .kind = Kind::integer,
                        .bounds = {0, static_cast<double>(reduction.count - 1)}};
          },
      .reference = extremum_reference<which, true>,
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> x) -> Wire {
        return index_along(which, {plan, x[0]}, node.operand(0).shape,
                           node.attribute<Ints>("axes"));
      },
      .examples = extremum_examples,
  };
}

}  // namespace

Bounds extreme_bounds(Extreme which, const Bounds& x, const Bounds& y) {
  if (which == Extreme::least) return -extreme_bounds(Extreme::greatest, -x, -y);
  return {std::max(x.low(), y.low()), std::max(x.high(), y.high())};
}

// min = x - relu(x - y) and max = y + relu(x - y), as long as the difference fits 64 bits.
Expr extreme_of(Extreme which, Expr x, Expr y) {
  const bool least = which == Extreme::least;
  const Expr a = in_ulps(x);
  const Expr b = in_ulps(y);
  if (a.bounds().high() <= b.bounds().low()) return least ? x : y;
  if (b.bounds().high() <= a.bounds().low()) return least ? y : x;

  const Expr gap = a - b;
  const Bounds bounds = extreme_bounds(which, a.bounds(), b.bounds());
  if (gap.fraction_bits() == 0 && gap.bounds().magnitude() > 2 * largest_encoded) {
    return from_ulps(select(gap.negative(), least ? a : b, least ? b : a, 0), x.fraction_bits(),
                     bounds);
  }
  const Expr excess = gap.relu().words();
  return from_ulps(least ? a.words() - excess : b.words() + excess, x.fraction_bits(), bounds);
}

Expr max_along(Expr x, const Shape& shape, const Ints& axes) {
  return extreme_along(Extreme::greatest, x, shape, axes);
}

const OpDef& ops::min() {
  static const OpDef op = value_op<Extreme::least>("mpc_min", "The least element over `axes`");
  return op;
}

const OpDef& ops::max() {
  static const OpDef op =
      value_op<Extreme::greatest>("mpc_max", "The greatest element over `axes`");
  return op;
}

const OpDef& ops::argmin() {
  static const OpDef op =
      index_op<Extreme::least>("mpc_argmin", "The index of the first least element over `axes`");
  return op;
}

const OpDef& ops::argmax() {
  static const OpDef op = index_op<Extreme::greatest>(
      "mpc_argmax", "The index of the first greatest element over `axes`");
  return op;
}

Tensor min(const Tensor& x, const ReduceOptions& options) {
  return Reduction::apply(ops::min(), x, options);
}

Tensor max(const Tensor& x, const ReduceOptions& options) {
  return Reduction::apply(ops::max(), x, options);
}

Tensor argmin(const Tensor& x, const ReduceOptions& options) {
  return Reduction::apply(ops::argmin(), x, options);
}

Tensor argmax(const Tensor& x, const ReduceOptions& options) {
  return Reduction::apply(ops::argmax(), x, options);
}

}  // namespace mpc
