#include "mpc/ops/typing.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpc/core/encoding.h"
#include "tercet/error.h"

namespace mpc {

int bits_without_reals(const Node& node) {
  return node.attributes.contains(precise_attribute) ? precise : usual_fraction_bits;
}

Type result_type(const Node& node, Shape shape, Bounds bounds, Kind least) {
  Type type{.shape = std::move(shape), .secret = false, .kind = least, .bounds = bounds};
  for (const Tensor& input : node.inputs) {
    type.secret = type.secret || input.type().secret;
    if (input.type().kind == Kind::real) type.kind = Kind::real;
    if (input.type().kind == Kind::integer && type.kind == Kind::bit) type.kind = Kind::integer;
    type.fraction_bits = std::max(type.fraction_bits, input.type().fraction_bits);
  }
  if (type.secret && type.kind == Kind::real && type.fraction_bits == 0) {
    type.fraction_bits = bits_without_reals(node);
  }
  // A real that comes from wrapping integers is checked like any other.
  const auto wraps_alike = [&](const Tensor& input) {
    return input.type().wraps && input.type().kind == type.kind;
  };
  type.wraps = std::ranges::any_of(node.inputs, wraps_alike);
  if (type.wraps && !contains(representable(type.fraction_bits) / 2, bounds)) type.bounds = {};
  return type;
}

void require_fraction_bits(std::int64_t bits) {
  if (bits == precise || (bits >= 1 && bits <= most_fraction_bits)) return;
  throw InputError(
      fmt::format("it cannot have {} fraction bits: a secret real has 1 to {}, or is precise", bits,
                  most_fraction_bits));
}

void require_secret(const Tensor& x, std::string_view layer, std::string_view argument) {
  if (!x.type().secret) {
    throw InputError(fmt::format("{}: argument '{}' is a {}, but must be secret: share it first",
                                 layer, argument, to_string(x.type())));
  }
}

void require_secret_number(const Tensor& x, std::string_view layer, std::string_view argument) {
  require_secret(x, layer, argument);
  if (x.type().kind == Kind::bit) {
    throw InputError(fmt::format(
        "{}: argument '{}' holds bits, but must hold numbers: use to_integer", layer, argument));
  }
}

}  // namespace mpc
