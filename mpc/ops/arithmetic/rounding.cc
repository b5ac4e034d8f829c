#include <fmt/format.h>

#include <cmath>

#include "mpc/ops/arithmetic/division.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/typing.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// Each way to round: in the clear, and on x ulps of which `one` make 1.
struct Down {
  static Exact clear(Exact x) { return std::floor(x); }
  static Expr shared(Expr x, double one) {
    const RoughDivision rough(x, one);
    return rough.quotient - rough.too_high();
  }
};

struct Up {
  static Exact clear(Exact x) { return std::ceil(x); }
  static Expr shared(Expr x, double one) {
    const RoughDivision rough(x, one);
    return rough.quotient + rough.too_low();
  }
};

struct TowardsZero {
  static Exact clear(Exact x) { return std::trunc(x); }
  static Expr shared(Expr x, double one) {
    const RoughDivision rough(x, one);
    const Expr up = rough.quotient + rough.too_low();
    const Expr down = rough.quotient - rough.too_high();
    return select(x.negative(), up, down, 0);
  }
};

// Taking away an even number changes no tie, and leaves a rest in (-2, 2). That rounds away from
// zero once beyond 1/2, and once more from 3/2 on.
struct ToEven {
  static Exact clear(Exact x) { return x - std::remainder(x, Exact{1}); }
  static Expr shared(Expr x, double one) {
    const RoughDivision rough(x, 2 * one);
    const auto steps = [&](Expr rest) {
      const Expr first = (one / 2 - rest).negative();
      return first + (3 * one / 2 - 1 - rest).negative();
    };
    const Expr up = steps(rough.rest);
    return 2 * rough.quotient + up - steps(-rough.rest);
  }
};

template <class Way>
Bounds rounded(const Bounds& x) {
  const auto end = [](double value) {
    return std::isinf(value) ? value : static_cast<double>(Way::clear(value));
  };
  return {end(x.low()), end(x.high())};
}

template <class Way, Kind kind>
OpDef rounding(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .summary = summary,
      .arity = {1},
      .infer =
          [](const Node& node) {
            const Bounds bounds = rounded<Way>(operand_bounds(node, 0));
            Type type = result_type(node, node.operand(0).shape, bounds, kind);
            if (type.kind == kind) return type;
            return Type{.shape = type.shape, .secret = type.secret, .kind = kind, .bounds = bounds};
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands,
                             [](std::span<const Exact> x) { return Way::clear(x[0]); });
          },
      .lower = [](Lowering& plan, const Node&, std::span<const Wire> operands) -> Wire {
        const Expr x = Expr::operand(plan, operands, 0);
        if (x.fraction_bits() == 0) return x;
        return Way::shared(in_ulps(x), std::ldexp(1.0, x.fraction_bits()))
            .assume(rounded<Way>(comparable(x).bounds()));
      },
      .examples = single_examples,
  };
}

Type real_type(const Node& node) {
  const auto bits = node.attribute<std::int64_t>("fraction_bits");
  require_fraction_bits(bits);
  Type type = result_type(node, node.operand(0).shape, operand_bounds(node, 0), Kind::real);
  if (type.secret) type.fraction_bits = static_cast<int>(bits);
  return type;
}

}  // namespace

const OpDef& ops::floor() {
  static const OpDef op = rounding<Down, Kind::real>("mpc_floor", "x rounded down, as a real");
  return op;
}

const OpDef& ops::ceil() {
  static const OpDef op = rounding<Up, Kind::real>("mpc_ceil", "x rounded up, as a real");
  return op;
}

const OpDef& ops::round() {
  static const OpDef op = rounding<ToEven, Kind::real>(
      "mpc_round", "The nearest whole number, or the even one on a tie, as a real");
  return op;
}

const OpDef& ops::to_integer() {
  static const OpDef op = rounding<TowardsZero, Kind::integer>(
      "mpc_to_integer", "x rounded towards zero, as an integer");
  return op;
}

const OpDef& ops::to_real() {
  static const OpDef op{
      .name = "mpc_to_real",
      .summary = "x as a real with `fraction_bits`; exact unless it had more",
      .arity = {1},
      .defaults = {{"fraction_bits", std::int64_t{usual_fraction_bits}}},
      .infer = real_type,
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands, [](std::span<const Exact> x) { return x[0]; });
          },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> operands) -> Wire {
        return Expr::operand(plan, operands, 0).settle(node.type.fraction_bits);
      },
      .gradient = [](const Tensor&, const Tensor& upstream, std::size_t) { return upstream; },
      .error_ulps = 1,
      .domain = "x fits the new type",
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t) {
            return std::vector<OpExample>{{{{a, b}}, {{"fraction_bits", std::int64_t{14}}}},
                                          {{Shape{}}},
                                          {{{a}}, {{"fraction_bits", std::int64_t{40}}}}};
          },
  };
  return op;
}

Tensor floor(const Tensor& x, const NameOptions& options) {
  return apply(ops::floor(), {x}, {}, options.name);
}

Tensor ceil(const Tensor& x, const NameOptions& options) {
  return apply(ops::ceil(), {x}, {}, options.name);
}

Tensor round(const Tensor& x, const NameOptions& options) {
  return apply(ops::round(), {x}, {}, options.name);
}

Tensor to_integer(const Tensor& x, const NameOptions& options) {
  return apply(ops::to_integer(), {x}, {}, options.name);
}

Tensor to_real(const Tensor& x, const ToRealOptions& options) {
  const std::int64_t bits = options.fraction_bits.value_or(bits_as_real(x));
  return apply(ops::to_real(), {x}, {{"fraction_bits", bits}}, options.name);
}

}  // namespace mpc
