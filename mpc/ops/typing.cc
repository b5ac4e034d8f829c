#include "mpc/ops/typing.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tercet/error.h"

namespace mpc {

Type result_type(const Node& node, Shape shape, Bounds bounds, Kind least) {
  Type type{.shape = std::move(shape), .secret = false, .kind = least, .bounds = bounds};
  for (const Tensor& input : node.inputs) {
    type.secret = type.secret || input.type().secret;
    if (input.type().kind == Kind::real) type.kind = Kind::real;
    type.fraction_bits = std::max(type.fraction_bits, input.type().fraction_bits);
  }
  if (type.secret && type.kind == Kind::real && type.fraction_bits == 0) {
    type.fraction_bits = default_fraction_bits;
  }
  return type;
}

void require_secret(const Tensor& x, std::string_view layer, std::string_view argument) {
  if (!x.type().secret) {
    throw InputError(fmt::format("{}: argument '{}' is a {}, but must be secret: share it first",
                                 layer, argument, to_string(x.type())));
  }
}

}  // namespace mpc
