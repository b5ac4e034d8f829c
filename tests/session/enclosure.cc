#include "session/enclosure.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "mpc/graph/op_def.h"
#include "tercet/error.h"

// Most ops are monotone in each operand on either side of zero, so their extremes lie at the
// operands' ends or at zero. The others are named here.
namespace mpc::testing {
namespace {

bool is_one_of(const Node& node, const std::set<std::string_view>& names) {
  return names.contains(node.op->name);
}

bool is_bilinear(const Node& node) {
  return is_one_of(node, {"mpc_matmul", "mpc_conv2d", "mpc_conv2d_input_gradient",
                          "mpc_conv2d_filter_gradient"});
}

template <class Fn>
Array combine(const Array& x, const Array& y, Fn fn) {
  const auto each = [&]<class T>(std::span<const T> a, std::span<const T> b) {
    std::vector<T> values(a.size());
    std::ranges::transform(a, b, values.begin(), fn);
    return Array(x.shape(), std::move(values));
  };
  return x.kind() == Kind::real ? each(x.reals(), y.reals()) : each(x.integers(), y.integers());
}

template <class Fn>
Array combine_reals(const Enclosure& x, Fn fn) {
  return combine(
      {x.low.shape(), x.low.values()}, {x.low.shape(), x.high.values()},
      [&](auto low, auto high) { return fn(static_cast<double>(low), static_cast<double>(high)); });
}

Array sizes(const Enclosure& x) {
  return combine_reals(x, [](double low, double high) { return std::max(-low, high); });
}

Array widths(const Enclosure& x) {
  return combine_reals(x, [](double low, double high) { return high - low; });
}

double widest(const Enclosure& x) { return Enclosure{widths(x), widths(x)}.magnitude(); }

Enclosure widened(const Enclosure& x, const Array& by) {
  return {combine(x.low, by, std::minus()), combine(x.high, by, std::plus())};
}

Array everywhere(const Shape& shape, double value) {
  return {shape, std::vector<double>(shape.size(), value)};
}

Enclosure over_corners(const Node& node, const std::vector<Enclosure>& operands) {
  std::vector<std::vector<Array>> corners(1);
  for (const Enclosure& operand : operands) {
    std::vector<Array> ends{operand.low};
    if (!operand.exact()) {
      ends.push_back(operand.high);
      ends.push_back(combine(operand.low, operand.high,
                             [](auto a, auto b) { return std::clamp<decltype(a)>(0, a, b); }));
    }
    for (const std::vector<Array>& corner : std::exchange(corners, {})) {
      for (const Array& end : ends) corners.emplace_back(corner).push_back(end);
    }
  }
  std::optional<Enclosure> all;
  for (const std::vector<Array>& corner : corners) {
    const Array value = node.op->reference(node, corner);
    if (!all) all = {value, value};
    all = {combine(all->low, value, [](auto a, auto b) { return std::min(a, b); }),
           combine(all->high, value, [](auto a, auto b) { return std::max(a, b); })};
  }
  return *all;
}

// What the corners miss, and what doubles lose when large terms cancel.
Enclosure with_interior(const Node& node, const std::vector<Enclosure>& x, Enclosure result) {
  const auto of = [&](const std::vector<Array>& arrays) {
    return node.op->reference(node, arrays);
  };
  const auto lost = [&](const std::vector<Array>& arrays) {
    const double share = 0x1p-52 * static_cast<double>(arrays.size() + arrays[0].size());
    return combine_reals({of(arrays), of(arrays)},
                         [=](double size, double) { return size * share; });
  };
  if (is_bilinear(node)) {
    result =
        widened(widened(result, of({widths(x[0]), sizes(x[1])})), of({sizes(x[0]), widths(x[1])}));
    return widened(result, lost({sizes(x[0]), sizes(x[1])}));
  }
  if (is_one_of(node, {"mpc_sum", "mpc_mean", "mpc_cumsum"})) {
    std::vector<Array> terms;
    std::ranges::transform(x, std::back_inserter(terms), sizes);
    return widened(result, lost(terms));
  }
  if (is_one_of(node, {"mpc_join_rows"}) && node.attribute<bool>("adjoint")) {
    return widened(result, lost({x[0].low, x[1].low, sizes(x[2])}));
  }
  if (is_one_of(node, {"mpc_softmax", "mpc_log_softmax"})) {
    return widened(result, everywhere(node.type.shape, 2 * widest(x[0])));
  }
  if (is_one_of(node, {"mpc_gelu"})) {
    return widened(result, everywhere(node.type.shape, std::min(widest(x[0]), 0.17)));
  }
  return result;
}

}  // namespace

double Enclosure::magnitude() const {
  double size = 0;
  for (const double each : sizes(*this).reals()) size = std::max(size, each);
  return size;
}

bool Enclosure::holds(const Array& values) const {
  if (values.shape() != low.shape() || values.kind() != low.kind()) return false;
  return combine(values, low, [](auto a, auto b) { return std::max(a, b); }) == values &&
         combine(values, high, [](auto a, auto b) { return std::min(a, b); }) == values;
}

std::optional<Enclosure> enclose(const Node& node, const std::vector<Enclosure>& operands) {
  const bool real = node.type.kind == Kind::real;
  const bool jumps =
      node.type.wraps || (!real && is_bilinear(node)) ||
      is_one_of(node, {"mpc_equal", "mpc_not_equal", "mpc_argmin", "mpc_argmax", "mpc_remainder",
                       "mpc_mean_square", "mpc_normalize", "mpc_one_hot", "mpc_take",
                       "mpc_add_rows", "mpc_argsort", "mpc_order_positions", "mpc_sort_by",
                       "mpc_join_matches", "mpc_join_rows", "mpc_max_pool2d_route",
                       "mpc_cross_entropy", "mpc_softmax_cross_entropy"});
  if (jumps && !std::ranges::all_of(operands, &Enclosure::exact)) return std::nullopt;
  try {
    Enclosure corners = over_corners(node, operands);
    if (!real) return corners;
    Enclosure result = with_interior(node, operands, corners);
    if (!node.type.secret || node.op->error_ulps == 0) return result;
    const double absolute = std::ldexp(node.op->error_ulps, -node.type.fraction_bits);
    const double relative = node.op->error_relative + 0x1p-50;
    return widened(result, combine_reals(result, [=](double low, double high) {
                     return absolute + relative * std::max(-low, high);
                   }));
  } catch (const RangeError&) {
    return std::nullopt;
  }
}

}  // namespace mpc::testing
