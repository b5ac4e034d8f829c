#include "mpc/ops/arithmetic/division.h"

#include <fmt/format.h>

#include <cmath>

#include "mpc/ops/builtin.h"
#include "mpc/ops/cleartext.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/typing.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// Up to here a double holds every integer.
constexpr std::int64_t largest_divisor = std::int64_t{1} << 53;

// Throws unless the node's divisor and operand suit it.
double divisor_of(const Node& node) {
  const auto divisor = node.attribute<std::int64_t>("divisor");
  if (divisor == 0 || divisor > largest_divisor || divisor < -largest_divisor) {
    throw InputError(fmt::format("the divisor is {}, but must be from 1 to 2^53 in size", divisor));
  }
  if (node.operand(0).kind == Kind::real) {
    throw InputError(
        "argument 'x' is real, but must hold integers: use to_integer, or astype(int) in Python");
  }
  return static_cast<double>(divisor);
}

Bounds quotient_bounds(const Bounds& x, double divisor) {
  const Bounds ratio = padded(x, 0) / divisor;
  return {std::floor(ratio.low()), std::floor(ratio.high())};
}

Bounds remainder_bounds(double divisor) {
  return divisor > 0 ? Bounds(0, divisor - 1) : Bounds(divisor + 1, 0);
}

template <bool wants_remainder>
Array division_reference(const Node& node, std::span<const Array> operands) {
  const i128 divisor = node.attribute<std::int64_t>("divisor");
  const auto divide = [=](u128 word) {
    const auto x = static_cast<i128>(word);
    const i128 quotient = x / divisor - (x % divisor * divisor < 0 ? 1 : 0);
    return static_cast<u128>(wants_remainder ? x - quotient * divisor : quotient);
  };
  return to_array(node, map(divide, integer_buffer(operands[0])));
}

Wire lower_quotient(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const double divisor = divisor_of(node);
  const Expr operand = Expr::operand(plan, operands, 0);
  if (std::abs(divisor) == 1) return divisor == 1 ? operand : -operand;
  const RoughDivision rough(comparable(operand), std::abs(divisor));
  return divisor > 0 ? rough.quotient - rough.too_high() : -rough.quotient - rough.too_low();
}

Wire lower_remainder(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const double divisor = divisor_of(node);
  const Expr x = comparable(Expr::operand(plan, operands, 0));
  if (std::abs(divisor) == 1) return x.number(0);
  const RoughDivision rough(x, std::abs(divisor));
  return rough.rest + divisor * (divisor > 0 ? rough.too_high() : rough.too_low());
}

std::vector<OpExample> division_examples(std::int64_t a, std::int64_t b, std::int64_t) {
  std::vector<OpExample> all;
  for (const std::int64_t divisor : Ints{10, -7, 1, -1, 64, -2, largest_divisor - 1}) {
    all.push_back({{{a, b}}, {{"divisor", divisor}}, {Kind::integer}});
  }
  return all;
}

}  // namespace

RoughDivision::RoughDivision(Expr x, double divisor)
    : quotient(x.scale(1, divisor, 0).settle()),
      rest((x.words() - divisor * quotient.words()).from_words(0, within(divisor - 1))) {}

const OpDef& ops::floor_divide() {
  static const OpDef op{
      .name = "mpc_floor_divide",
      .summary = "x / divisor, rounded down",
      .arity = {1},
      .defaults = {{"divisor", std::int64_t{1}}},
      .infer =
          [](const Node& node) {
            return result_type(node, node.operand(0).shape,
                               quotient_bounds(operand_bounds(node, 0), divisor_of(node)));
          },
      .reference = division_reference<false>,
      .lower = lower_quotient,
      .domain = "integers, but not -2^63 / -1; a divisor from 1 to 2^53 in size",
      .examples = division_examples,
  };
  return op;
}

const OpDef& ops::remainder() {
  static const OpDef op{
      .name = "mpc_remainder",
      .summary = "x modulo divisor, with the sign of the divisor",
      .arity = {1},
      .defaults = {{"divisor", std::int64_t{1}}},
      .infer =
          [](const Node& node) {
            return result_type(node, node.operand(0).shape, remainder_bounds(divisor_of(node)));
          },
      .reference = division_reference<true>,
      .lower = lower_remainder,
      .domain = "integers; a divisor from 1 to 2^53 in size",
      .examples = division_examples,
  };
  return op;
}

Tensor floor_divide(const Tensor& x, std::int64_t divisor, const NameOptions& options) {
  return apply(ops::floor_divide(), {x}, {{"divisor", divisor}}, options.name);
}

Tensor remainder(const Tensor& x, std::int64_t divisor, const NameOptions& options) {
  return apply(ops::remainder(), {x}, {{"divisor", divisor}}, options.name);
}

}  // namespace mpc
