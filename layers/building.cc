#include "layers/building.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "mpc/core/axes.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "tercet/error.h"

namespace mpc::layers {

Tensor within_layer(std::string_view layer, const std::function<Tensor()>& build) {
  try {
    return build();
  } catch (const ShapeError& error) {
    throw ShapeError(fmt::format("{}: {}", layer, error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", layer, error.what()));
  }
}

void refuse_input(std::string_view layer, const Tensor& x, std::string_view needed) {
  throw ShapeError(fmt::format("{}: the input has shape {}, but must have shape {}", layer,
                               to_string(x.shape()), needed));
}

void require_sizes(std::string_view layer, std::initializer_list<std::int64_t> sizes) {
  if (std::min(sizes) < 1) throw ShapeError(fmt::format("{}: sizes must be at least 1", layer));
}

void require_option(std::string_view layer, std::string_view option, double value, double low,
                    double high) {
  if (value >= low && value <= high) return;
  throw InputError(fmt::format("{}: '{}' is {}, but must be from {:g} to {}{:g}", layer, option,
                               value, low, high == below_one ? "less than " : "", high));
}

void require_ids(const Tensor& ids, std::string_view argument) {
  if (ids.type().kind != Kind::real) return;
  throw InputError(
      fmt::format("argument '{}' is a {}, but must hold integer ids: declare it with "
                  "{{.kind = Kind::integer}}, or use to_integer",
                  argument, to_string(ids.type())));
}

Tensor in_range(const Tensor& x, const Bounds& range, const std::string& name) {
  if (contains(range, x.type().bounds)) return x;
  return apply(ops::check_range(), {x}, {{"low", range.low()}, {"high", range.high()}}, name);
}

bool is_one_per_row(const Shape& labels, const Shape& scores, std::int64_t axis) {
  const std::vector<std::int64_t> axes{static_cast<std::int64_t>(axis_index(scores, axis))};
  return labels == reduced_shape(scores, axes, false) ||
         labels == reduced_shape(scores, axes, true);
}

Initializer fan_uniform(std::int64_t fan) {
  const double limit = 1 / std::sqrt(static_cast<double>(fan));
  return init::uniform(-limit, limit);
}

Tensor StateMaker::operator()(const std::string& key, const Shape& shape,
                              const Initializer& initializer) const {
  return within_layer(fmt::format("{}: {}", layer, key), [&] {
    return state(fmt::format("{}/{}", name.empty() ? kind : name, key), initializer(shape),
                 {.fraction_bits = fraction_bits, .anonymous = name.empty()});
  });
}

}  // namespace mpc::layers
