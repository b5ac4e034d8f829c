#include "mpc/ops/neural/normalize.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "mpc/core/precise.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"
#include "mpc/protocols/common/function_forms.h"
#include "tercet/error.h"
#include "tercet/math.h"

// Composed from other ops at 16 fraction bits, a normalisation would lose a small variance and the
// usual eps, the inverse root of a large variance, and most of its gradient.
namespace mpc {
namespace {

constexpr std::string_view too_large_to_normalize =
    "a sum of squares is too large (the limit is 6.9e10 at 16 fraction bits): scale the data down";

// The elements that share one mean square.
struct NormGroups {
  explicit NormGroups(const Node& node)
      : shape(node.operand(0).shape),
        axes(node.attribute<Ints>("axes")),
        kept(reduced_shape(shape, axes, true)),
        spread(broadcast_view(kept, shape)),
        bits(mean_square_bits(node.operand(0).fraction_bits > 0 ? node.operand(0).fraction_bits
                                                                : bits_without_reals(node))),
        most_total(std::ldexp(1.0, is_precise(bits) ? 70 : 60 - bits)) {
    for (const std::int64_t axis : axes) count *= static_cast<double>(shape[axis]);
    if (count == 0) {
      throw ShapeError(fmt::format("shape {} has no elements along those axes", to_string(shape)));
    }
  }

  Buffer<double> mean_squares(const Node& node, const Buffer<double>& x) const {
    const auto mean = [&](double total) {
      require_in_domain(total <= most_total, node, too_large_to_normalize);
      return total / count;
    };
    return map(mean, scatter(map(std::multiplies(), x, x), spread, kept.size()));
  }

  // A product has twice the fraction bits until it is rounded, and this keeps `bits` of them.
  Expr total_of_squares(Expr x) const {
    x = x.settle(std::max(x.fraction_bits(), bits / 2));
    const Expr total = (x * x).scale(1, 1, bits).sum(shape, axes);
    return total.assume({0, infinity}).require({0, most_total}, too_large_to_normalize).settle();
  }

  // No element is larger than the root of its group's total.
  Bounds normalized_range() const { return within(std::sqrt(count) * 1.01); }

  Shape shape;
  Ints axes;
  Shape kept;
  // For each element, its group.
  View spread;
  int bits;
  double most_total;
  double count = 1;
};

Type normalized_type(const Node& node) {
  require_secret_operand(node);
  const auto eps = node.attribute<double>("eps");
  if (!(eps >= least_eps && eps <= 1)) {
    throw InputError(fmt::format("'eps' is {}, but must be from {} to 1", eps, least_eps));
  }
  const NormGroups groups(node);
  return result_type(node, groups.shape, groups.normalized_range(), Kind::real);
}

Array normalized_reference(const Node& node, std::span<const Array> operands) {
  const NormGroups groups(node);
  const auto eps = node.attribute<double>("eps");
  const Buffer<double> x = real_buffer(operands[0]);
  return to_array(node,
                  map([eps](double each, double mean) { return each / std::sqrt(mean + eps); }, x,
                      gather(groups.mean_squares(node, x), groups.spread)));
}

Wire lower_normalized(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const NormGroups groups(node);
  if (groups.shape.size() == 0) return plan.number(0, 0);
  const Expr x = comparable({plan, operands[0]});
  const Expr total = groups.total_of_squares(x) + groups.count * node.attribute<double>("eps");
  if (is_precise(groups.bits)) {
    const Expr gain = (-0.5 * total.scale(1, groups.count, precise).settle().log2()).exp2(precise);
    return (x * gain.gather(groups.spread)).assume(groups.normalized_range());
  }
  const Expr log_count = total.number(groups.count).settle(0).log2();
  const Expr exponent = (log_count - total.log2()).scale(1, 2, exponent_fraction_bits);

  // The inverse root may have all the bits that the bounded result leaves in a word, since the
  // product of the two words is right however large x is.
  constexpr int least_bits = 30;
  constexpr int most_bits = 44;
  const Bounds range = groups.normalized_range();
  const int room = 60 - x.fraction_bits() - std::ilogb(range.high());
  const int bits = std::clamp(room, least_bits, most_bits);
  const Expr inverse = exponent.assume({-20, 13}).exp2(bits).gather(groups.spread);
  const Expr product =
      room < least_bits ? (x * inverse).assume(range)
                        : (x.words() * inverse.words()).from_words(x.fraction_bits() + bits, range);
  return product.scale(1, 1, node.type.fraction_bits);
}

// With y = x / r, it is (upstream - y * mean(upstream * y)) / r.
Tensor normalized_gradient(const Tensor& result, const Tensor& upstream, std::size_t /*operand*/) {
  const Node& node = *result.node();
  const auto& axes = node.attribute<Ints>("axes");
  const Tensor inverse =
      to_real(rsqrt(mean_square(node.inputs[0], axes) + node.attribute<double>("eps")),
              {.fraction_bits = node.type.fraction_bits});
  const Tensor along =
      apply(ops::mean(), {upstream * result}, {{"axes", axes}, {"keepdims", true}});
  return (upstream - result * along) * inverse;
}

std::vector<OpExample> group_examples(std::int64_t a, std::int64_t b, std::int64_t c) {
  return {{{{a, b + 1}}, {{"axes", Ints{-1}}}}, {{{a + 1, b, c + 1}}, {{"axes", Ints{0, 2}}}}};
}

}  // namespace

int mean_square_bits(int fraction_bits) {
  if (is_precise(fraction_bits)) return fraction_bits;
  return std::clamp(fraction_bits + 8, usual_fraction_bits + 8, most_fraction_bits);
}

const OpDef& ops::mean_square() {
  static const OpDef op{
      .name = "mpc_mean_square",
      .summary = "The mean of x * x over `axes`, with g = f + 8 fraction bits, from 24 to 40",
      .arity = {1},
      .needs_secret = true,
      .defaults = {{"axes", Ints{}}},
      .infer =
          [](const Node& node) {
            require_secret_operand(node);
            const NormGroups groups(node);
            return Type{.shape = groups.kept,
                        .fraction_bits = groups.bits,
                        .bounds = hull(squared(operand_bounds(node, 0)), exactly(0)) +
                                  Bounds(0, std::ldexp(1.0, -groups.bits))};
          },
      .reference =
          [](const Node& node, std::span<const Array> x) {
            return to_array(node, NormGroups(node).mean_squares(node, real_buffer(x[0])));
          },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> x) -> Wire {
        const NormGroups groups(node);
        return groups.total_of_squares(comparable({plan, x[0]}))
            .scale(1, groups.count, groups.bits);
      },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            const Tensor& x = result.node()->inputs[0];
            return mpc::scale(x * upstream, 2 / NormGroups(*result.node()).count);
          },
      .error_ulps = 2,
      .domain = "each sum of squares is at most 2^(60 - g), which is 6.9e10 with f = 16",
      .sample_domain = {-200, 200},
      .examples = group_examples,
  };
  return op;
}

const OpDef& ops::normalize() {
  static const OpDef op{
      .name = "mpc_normalize",
      .summary = "x / sqrt(mean square + `eps`) over `axes`",
      .arity = {1},
      .needs_secret = true,
      .defaults = {{"axes", Ints{}}, {"eps", 1e-5}},
      .infer = normalized_type,
      .reference = normalized_reference,
      .lower = lower_normalized,
      .gradient = normalized_gradient,
      .error_ulps = real_error_ulps,
      .error_relative = 5e-3,  // From 1.5 ulps of the mean square, beside an eps of 1e-5.
      .domain =
          "as for `mpc_mean_square`; the error is that at a mean square + `eps` of 1e-5, and "
          "falls in proportion as that grows",
      .sample_domain = {-200, 200},
      .examples = group_examples,
  };
  return op;
}

Tensor mean_square(const Tensor& x, const Ints& axes) {
  return apply(ops::mean_square(), {x}, {{"axes", axes}});
}

Tensor normalize(const Tensor& x, const Ints& axes, double eps) {
  return apply(ops::normalize(), {x}, {{"axes", axes}, {"eps", eps}});
}

}  // namespace mpc
