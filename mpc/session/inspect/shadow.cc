#include "mpc/session/inspect/shadow.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "mpc/graph/op_def.h"
#include "tercet/error.h"

namespace mpc {
namespace {

Array halfway(const Array& a, const Array& b) {
  if (a.kind() != Kind::real) return a;
  std::vector<double> values(a.size());
  std::ranges::transform(a.reals(), b.reals(), values.begin(),
                         [](double x, double y) { return std::midpoint(x, y); });
  return {a.shape(), std::move(values)};
}

// Halfway between two sets of operands, a step has the value of one end. A steep but continuous op,
// whose magnified error is what check mode looks for, has neither.
Array follow_steps(const Node& node, const Operands& operands, const Array& shadow,
                   const Array& replayed) {
  std::vector<Array> midway;
  midway.reserve(operands.secure.size());
  for (std::size_t i = 0; i < operands.secure.size(); ++i) {
    midway.push_back(halfway(operands.secure[i], operands.shadow[i]));
  }
  const Array middle = node.op->reference(node, midway);
  std::vector<double> values = shadow.values();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double between = middle.reals()[i];
    if (between == values[i] || between == replayed.reals()[i]) values[i] = replayed.reals()[i];
  }
  return {shadow.shape(), std::move(values)};
}

}  // namespace

Array follow_ties(const Node& node, const Operands& operands, const Array& shadow) {
  if (std::ranges::equal(operands.secure, operands.shadow)) return shadow;
  try {
    const Array replayed = node.op->reference(node, operands.secure);
    // An integer can change only by jumping.
    return replayed.kind() == Kind::real ? follow_steps(node, operands, shadow, replayed)
                                         : replayed;
  } catch (const RangeError&) {
    return shadow;  // Leaving the op's domain is no tie.
  }
}

std::optional<std::int64_t> first_stray(const Array& secure, const Array& shadow,
                                        const Tolerance& tolerance) {
  const auto search = [](auto left, auto right, auto agree) -> std::optional<std::int64_t> {
    const auto stray = std::ranges::mismatch(left, right, agree).in1;
    if (stray == left.end()) return std::nullopt;
    return stray - left.begin();
  };
  if (secure.kind() != Kind::real) {
    return search(secure.integers(), shadow.integers(), std::equal_to());
  }
  return search(secure.reals(), shadow.reals(), [&](double got, double wanted) {
    return std::abs(got - wanted) <= tolerance.absolute + tolerance.relative * std::abs(wanted);
  });
}

}  // namespace mpc
