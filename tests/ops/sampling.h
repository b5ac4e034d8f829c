#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <random>
#include <vector>

#include "mpc/graph/intervals.h"

namespace mpc::testing {

/// Seeded choices of operands.
class Sampler {
 public:
  std::size_t below(std::size_t count) { return random_() % count; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// Whether `range` holds a multiple of `step`.
  static bool meets(const Bounds& range, double step) {
    return std::ceil(range.low() / step) <= std::floor(range.high() / step);
  }

  /// Multiples of `step` in `range`: the ends, zero, one step, and values of every magnitude. So
  /// many of them are equal.
  std::vector<double> edgy(const Shape& shape, const Bounds& range, double step) {
    return drawn(shape, range, step, [&] {
      const double size = one_of({range.low(), range.high()});
      const double u = unit();
      const double any = one_of({std::abs(size), 0.0, step, std::abs(size) * u, std::abs(size) * u,
                                 std::pow(std::abs(size) / step, u) * step});
      return std::copysign(any, size);
    });
  }

  /// The same, spread evenly.
  std::vector<double> even(const Shape& shape, const Bounds& range, double step) {
    return drawn(shape, range, step, [&] { return std::lerp(range.low(), range.high(), unit()); });
  }

 private:
  double unit() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

  static std::vector<double> drawn(const Shape& shape, const Bounds& range, double step,
                                   auto draw) {
    std::vector<double> values(shape.size());
    for (double& value : values) {
      value = step * std::clamp(std::trunc(draw() / step), std::ceil(range.low() / step),
                                std::floor(range.high() / step));
    }
    return values;
  }

  std::mt19937_64 random_{20240229};
};

}  // namespace mpc::testing
