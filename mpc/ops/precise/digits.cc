// Precise reals as integers, for the statistics of tables, which round nothing.
#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "mpc/core/precise.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/precise/decisions.h"
#include "mpc/ops/precise/functions.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// The digits of x in units of 2^-unit. All but the last, which has the sign, are below 2^bits.
struct Places {
  explicit Places(const Node& node)
      : unit(node.attribute<std::int64_t>("unit")),
        bits(node.attribute<std::int64_t>("bits")),
        count(node.attribute<std::int64_t>("count")) {}

  int exponent(std::int64_t place) const { return static_cast<int>(place * bits - unit); }
  double base() const { return std::ldexp(1.0, static_cast<int>(bits)); }

  std::int64_t unit;
  std::int64_t bits;
  std::int64_t count;
};

Type digits_type(const Node& node) {
  const Places places(node);
  if (places.unit < precise || places.unit > 80 || places.bits < 1 || places.bits > 52 ||
      places.count < 2 || places.count > 160 / places.bits) {
    throw InputError("it takes 72 to 80 fraction bits, and two or more digits of 160 bits in all");
  }
  Ints extents = node.operand(0).shape.extents();
  extents.push_back(places.count);
  return {.shape = extents,
          .secret = node.operand(0).secret,
          .kind = Kind::integer,
          .bounds = within(places.base())};
}

Array digits_in_the_clear(const Node& node, std::span<const Array> operands) {
  const Places places(node);
  const View all = broadcast_view(operands[0].shape(), operands[0].shape());
  std::vector<Exact> digits;
  for (const Exact x : exact_elements(operands[0], all)) {
    const Exact held = std::ldexp(std::round(std::ldexp(x, precise)), -precise);
    const auto from = [&](std::int64_t place) {
      return std::floor(std::ldexp(held, -places.exponent(place)));
    };
    for (std::int64_t place = 0; place < places.count; ++place)
      digits.push_back(from(place) -
                       (place + 1 < places.count ? from(place + 1) * places.base() : 0));
  }
  return exact_result(node, digits);
}

Wire lower_digits(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Places places(node);
  if (node.type.shape.size() == 0) return plan.number(0, 0);
  const double limit = std::ldexp(1.0, places.exponent(places.count));
  const Expr x = Expr(plan, operands[0])
                     .settle(precise)
                     .require(within(limit), "a value is too large for its digits: scale it down");
  const std::vector<Wire> digits =
      plan.digits(x, static_cast<int>(places.unit), static_cast<int>(places.bits),
                  static_cast<int>(places.count));
  return plan.interleave(digits, node.operand(0).shape.size());
}

Array codes_in_the_clear(const Node& node, std::span<const Array> operands) {
  return exact_map(node, operands, [](std::span<const Exact> x) -> Exact {
    const auto size = std::bit_cast<std::int64_t>(std::abs(static_cast<double>(x[0])));
    return static_cast<Exact>(x[0] < 0 ? -size : size);
  });
}

Expr floor_of(Expr x, int unit) { return {x.plan(), x.plan().digits(x, unit, 0, 1)[0]}; }

// A double is m 2^(e - 52), with m from 2^52 to 2^53, and its bits are (e + 1022) 2^52 + m.
Wire lower_order_code(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  constexpr int gain_bits = 119;
  // For the error of the scaling.
  constexpr double margin = 0x1p-30;
  if (node.type.shape.size() == 0) return plan.number(0, 0);
  const Expr x = Expr(plan, operands[0]).settle(precise);
  const Expr nonzero = (-size_of(x)).negative();
  const Expr size = select(nonzero, size_of(x).assume({std::ldexp(1.0, -precise), infinity}),
                           x.number(1), precise);
  const Expr log = Expr(plan, plan.rough_log2(size)).settle(usual_fraction_bits);
  const Expr near = floor_of(log.settle(precise) + 0.5, 0).assume(within(precise)).settle();
  const Expr gain = (52 - near).settle(precise).exp2(gain_bits);
  const Expr scaled = (size.words() * gain).from_words(precise, {0, 0x1p53}).settle();
  const Expr low = (scaled - 0x1p52).negative();
  const Expr whole = (scaled + low * scaled).assume({0, 0x1p53}).settle();
  const Expr mantissa =
      nearest_even(node, floor_of(whole + margin, 1), -floor_of(margin - whole, 1));
  const Expr code = 0x1p52 * (near - low + 1022).words() + mantissa.words();
  return (code * (nonzero - 2 * x.negative()).words()).from_words(0, {});
}

}  // namespace

const OpDef& ops::digits() {
  static const OpDef op{
      .name = "mpc_digits",
      .summary =
          "`count` digits of x 2^`unit` in base 2^`bits`, from the lowest, on a new last axis",
      .arity = {1},
      .defaults = {{"unit", std::int64_t{precise}},
                   {"bits", std::int64_t{48}},
                   {"count", std::int64_t{3}}},
      .infer = digits_type,
      .reference = digits_in_the_clear,
      .lower = lower_digits,
      .domain = "the digits can hold x",
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t) {
            const Attributes short_digits{
                {"unit", std::int64_t{74}}, {"bits", std::int64_t{21}}, {"count", std::int64_t{7}}};
            return std::vector<OpExample>{{{{a, b}}}, {{Shape{}}}, {{{a}}, short_digits}};
          },
  };
  return op;
}

const OpDef& ops::order_code() {
  static const OpDef op{
      .name = "mpc_order_code",
      .summary = "The bits of the double that is nearest to |x|, as an integer with the sign of x",
      .arity = {1},
      .infer =
          [](const Node& node) {
            return Type{.shape = node.operand(0).shape,
                        .secret = node.operand(0).secret,
                        .kind = Kind::integer};
          },
      .reference = codes_in_the_clear,
      .lower = lower_order_code,
      .domain = "x is below 4.7e21 in size",
      .examples = single_examples,
  };
  return op;
}

}  // namespace mpc
