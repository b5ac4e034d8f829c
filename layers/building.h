#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tercet/initializers.h"

// What the layers have in common. `layer` is what errors call one, such as "Linear(3, 1)".
namespace mpc::layers {

/// The result of `build`. A ShapeError or InputError from it gains `layer` at its start.
Tensor within_layer(std::string_view layer, const std::function<Tensor()>& build);

/// Throws a ShapeError that gives the shape of x and what the layer needs instead.
[[noreturn]] void refuse_input(std::string_view layer, const Tensor& x, std::string_view needed);

/// Throws ShapeError unless every one of a layer's sizes is at least 1.
void require_sizes(std::string_view layer, std::initializer_list<std::int64_t> sizes);

/// As the `high` of an option that must be less than 1.
inline constexpr double below_one = 1 - 0x1p-53;
/// Throws InputError unless low <= value <= high.
void require_option(std::string_view layer, std::string_view option, double value, double low,
                    double high);

/// Throws InputError, naming the argument, if `ids` holds reals.
void require_ids(const Tensor& ids, std::string_view argument);

/// x, which must lie in `range`, or else the run ends with a RangeError that quotes `name`. What is
/// computed from the result, a gradient too, depends on the check. Bounds that prove it save it.
Tensor in_range(const Tensor& x, const Bounds& range, const std::string& name);

/// Whether `labels` is `scores` without `axis`, or with 1 there.
bool is_one_per_row(const Shape& labels, const Shape& scores, std::int64_t axis);

/// Uniform within 1 / sqrt(fan): the default of most layers.
Initializer fan_uniform(std::int64_t fan);

/// Makes the states of one layer.
struct StateMaker {
  Tensor operator()(const std::string& key, const Shape& shape,
                    const Initializer& initializer) const;

  std::string layer;
  /// Stands in for `name` in the labels of a layer that has none.
  std::string kind;
  std::string name;
  int fraction_bits;
};

}  // namespace mpc::layers
