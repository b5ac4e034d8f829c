#include "tercet/sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/random/draws.h"
#include "mpc/ops/typing.h"
#include "tercet/draws.h"
#include "tercet/error.h"

namespace mpc {
namespace {

const Type& declared_type(const Node& node) {
  const auto& type = node.attribute<Type>("type");
  if (type.secret && type.kind == Kind::real) {
    require_fraction_bits(type.fraction_bits);
  } else if (type.fraction_bits != 0) {
    throw InputError("only a secret real has fraction bits");
  }
  if (type.kind == Kind::bit && type.bounds != Bounds(0, 1)) throw InputError("bits lie in [0, 1]");
  return type;
}

Bounds bounds_for(Kind kind, const Bounds& declared) {
  return kind == Kind::bit ? Bounds(0, 1) : declared;
}

void require_name(const Node& node) {
  if (node.name.empty()) throw InputError("it needs a name");
}

Bounds enclosing(double value) { return exactly(value); }

// A double holds each of the two parts, and their sum rounds outwards.
Bounds enclosing(std::int64_t value) {
  const std::int64_t last = value % 2048;
  return exactly(static_cast<double>(value - last)) + exactly(static_cast<double>(last));
}

template <class T>
Bounds bounds_of(std::span<const T> values) {
  if (values.empty()) return exactly(0);
  const auto [low, high] = std::ranges::minmax(values);
  return hull(enclosing(low), enclosing(high));
}

}  // namespace

const OpDef& ops::input() {
  static const OpDef op{
      .name = "mpc_input",
      .summary = "A value that is fed: secret and from its owner, or public and from everyone",
      .defaults = {{"type", Type{}}, {"owner", std::int64_t{-1}}},
      .source = Source::input,
      .infer =
          [](const Node& node) {
            require_name(node);
            const Type& type = declared_type(node);
            const auto owner = node.attribute<std::int64_t>("owner");
            if (type.secret && (owner < 0 || owner > 2)) {
              throw InputError("it needs an owner, such as {.owner = 0}");
            }
            if (!type.secret && !type.bounds.known()) {
              throw InputError("a public input needs bounds, such as {.bounds = {0, 1}}");
            }
            return type;
          },
  };
  return op;
}

const OpDef& ops::constant() {
  static const OpDef op{
      .name = "mpc_constant",
      .summary = "A public value written into the program",
      .defaults = {{"value", Array()}},
      .infer =
          [](const Node& node) {
            const auto& value = node.attribute<Array>("value");
            const bool real = value.kind() == Kind::real;
            if (real &&
                !std::ranges::all_of(value.reals(), [](double x) { return std::isfinite(x); })) {
              throw InputError("a value is NaN or infinite");
            }
            return Type{.shape = value.shape(),
                        .secret = false,
                        .kind = value.kind(),
                        .bounds = real ? bounds_of(value.reals()) : bounds_of(value.integers())};
          },
      .reference = [](const Node& node,
                      std::span<const Array>) { return node.attribute<Array>("value"); },
  };
  return op;
}

const OpDef& ops::uniform() {
  static const OpDef op{
      .name = "mpc_uniform",
      .summary = "Public uniform values from the coin that the parties share",
      .defaults = {{"type", Type{}}, {"draw", std::int64_t{0}}},
      .source = Source::coin,
      .infer =
          [](const Node& node) {
            const Type& type = declared_type(node);
            if (type.secret || type.kind != Kind::real || !type.bounds.known()) {
              throw InputError("it draws public reals between finite bounds");
            }
            return type;
          },
  };
  return op;
}

const OpDef& ops::state() {
  static const OpDef op{
      .name = "mpc_state",
      .summary = "A value that the session keeps between runs: as shares, or public",
      .arity = {0, 1},  // The initial value, which a session removes once it has applied it.
      .defaults = {{"type", Type{}}, {"anonymous", false}},
      .source = Source::state,
      .infer =
          [](const Node& node) {
            require_name(node);
            const Type& type = declared_type(node);
            if (!type.secret && !type.bounds.known()) {
              throw InputError("a public state needs finite bounds");
            }
            return type;
          },
  };
  return op;
}

Tensor input(const std::string& name, const Shape& shape, const InputOptions& options) {
  const Kind kind = options.kind.value_or(Kind::real);
  const Type type{.shape = shape,
                  .kind = kind,
                  .fraction_bits = kind == Kind::real ? options.fraction_bits : 0,
                  .bounds = bounds_for(kind, options.bounds)};
  const std::int64_t owner = options.owner ? options.owner->number() : -1;
  const Tensor fed = apply(ops::input(), {}, {{"type", type}, {"owner", owner}}, name);
  return options.fraction_bits == precise ? fed : with_ancestral_bits(fed, options.fraction_bits);
}

Tensor public_input(const std::string& name, const Shape& shape,
                    const PublicInputOptions& options) {
  const Kind kind = options.kind;
  const Type type{
      .shape = shape, .secret = false, .kind = kind, .bounds = bounds_for(kind, options.bounds)};
  return apply(ops::input(), {}, {{"type", type}}, name);
}

Tensor constant(const Array& value) { return apply(ops::constant(), {}, {{"value", value}}); }

Tensor uniform(const Shape& shape, const Bounds& bounds) {
  return apply(ops::unbound_uniform(), {},
               {{"type", Type{.shape = shape, .secret = false, .bounds = bounds}}});
}

Tensor uniform_each_run(const Shape& shape, const Bounds& bounds) {
  return bound_draw(*uniform(shape, bounds).node(), 0);
}

Tensor state(const std::string& name, const Tensor& initial, const StateOptions& options) {
  Type type{.shape = initial.shape(), .kind = initial.type().kind, .wraps = initial.type().wraps};
  type.bounds = bounds_for(type.kind, options.bounds);
  if (type.kind == Kind::real) {
    type.fraction_bits = options.fraction_bits.value_or(
        initial.type().secret ? initial.type().fraction_bits : precise);
  }
  if (!can_store(type, initial.type())) {
    throw InputError(fmt::format(
        "state '{}': its initial value is a {}, but must be within [{}, {}] even once rounded",
        name, to_string(initial.type()), type.bounds.low(), type.bounds.high()));
  }
  return apply(ops::state(), {initial}, {{"type", type}, {"anonymous", options.anonymous}}, name);
}

Tensor public_state(const std::string& name, const Tensor& initial, const Bounds& bounds,
                    const PublicStateOptions& options) {
  if (initial.type().secret || !contains(bounds, initial.type().bounds)) {
    throw InputError(fmt::format(
        "public_state '{}': its initial value is a {}, but must be public and within [{}, {}]",
        name, to_string(initial.type()), bounds.low(), bounds.high()));
  }
  const Kind kind = initial.type().kind;
  const Type type{
      .shape = initial.shape(), .secret = false, .kind = kind, .bounds = bounds_for(kind, bounds)};
  return apply(ops::state(), {initial}, {{"type", type}, {"anonymous", options.anonymous}}, name);
}

}  // namespace mpc
