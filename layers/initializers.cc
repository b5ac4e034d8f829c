#include "tercet/initializers.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <string_view>

#include "layers/building.h"
#include "tercet/draws.h"
#include "tercet/error.h"
#include "tercet/math.h"

// Public values must have the same bits on every host. So these use arithmetic and square roots,
// which IEEE 754 defines exactly, and nothing else from libm.
namespace mpc::layers {
namespace {

constexpr double largest_setting = 1e9;

// -ln(u) for u in [2^-53, 1]. Eight square roots bring u above 0.86, where five terms of
// -ln(v) = 2 atanh((1 - v) / (1 + v)) are good to 1e-12.
Tensor negative_log(const Tensor& u) {
  Tensor v = u;
  for (int i = 0; i < 8; ++i) v = sqrt(v);
  const Tensor z = relu(1.0 - v) / (1.0 + v);
  const Tensor z2 = z * z;
  Tensor series = constant(0.0);
  for (int k = 9; k > 0; k -= 2) series = series * z2 + 1.0 / k;
  return z * series * 512.0;
}

// Taylor's series, which is good to 1e-11 within pi / 2.
Tensor sine(const Tensor& x) {
  const Tensor x2 = x * x;
  Tensor series = constant(1.0);
  for (int k = 14; k > 0; k -= 2) series = 1.0 - series * x2 / static_cast<double>(k * (k + 1));
  return x * series;
}

// The Box-Muller transform. Half a turn gives the sine the distribution of a whole one.
Tensor standard_normal(const Shape& shape) {
  const Tensor radius = sqrt(2.0 * negative_log(uniform_each_run(shape, {0x1p-53, 1})));
  return radius * sine(uniform_each_run(shape, {-std::numbers::pi / 2, std::numbers::pi / 2}));
}

Tensor standard_uniform(const Shape& shape) {
  return uniform_each_run(shape, {-std::numbers::sqrt3, std::numbers::sqrt3});
}

// Values of variance gain^2 / (in * fan-in + out * fan-out), from `draw`, whose variance is 1.
Initializer by_fan(std::string_view name, Tensor (*draw)(const Shape&), double gain, double in,
                   double out) {
  return Initializer([=](const Shape& shape) {
    if (shape.rank() < 2 || shape.size() == 0) {
      throw ShapeError(fmt::format("{} needs a weight of shape [out, in, ...], and not {}", name,
                                   to_string(shape)));
    }
    const std::int64_t fan_in = shape.size() / shape[0];
    const std::int64_t fan_out = shape.size() / shape[1];
    const double fan = in * static_cast<double>(fan_in) + out * static_cast<double>(fan_out);
    return draw(shape) * (gain / std::sqrt(fan));
  });
}

Initializer xavier(std::string_view name, Tensor (*draw)(const Shape&), double gain) {
  require_option(name, "gain", gain, 0, largest_setting);
  return by_fan(name, draw, gain, 0.5, 0.5);
}

Initializer kaiming(std::string_view name, Tensor (*draw)(const Shape&),
                    const init::KaimingOptions& options) {
  const double slope = options.negative_slope;
  require_option(name, "negative_slope", slope, -largest_setting, largest_setting);
  const double out = options.fan_out ? 1 : 0;
  return by_fan(name, draw, std::sqrt(2 / (1 + slope * slope)), 1 - out, out);
}

}  // namespace

Initializer::Initializer(const Tensor& values)
    : rule_([values](const Shape& shape) {
        return values.shape().rank() == 0 ? broadcast_to(values, shape) : values;
      }) {}

Tensor Initializer::operator()(const Shape& shape) const {
  if (!rule_) throw InputError("the initialiser has an empty rule");
  const Tensor values = rule_(shape);
  if (values.shape() != shape) {
    throw ShapeError(fmt::format("the initial values have shape {}, but must have shape {}",
                                 to_string(values.shape()), to_string(shape)));
  }
  return values.type().kind == Kind::real ? values : to_real(values);
}

Initializer init::uniform(double low, double high) {
  require_option("init::uniform", "low", low, -largest_setting, largest_setting);
  require_option("init::uniform", "high", high, low, largest_setting);
  return Initializer([=](const Shape& shape) { return uniform_each_run(shape, {low, high}); });
}

Initializer init::normal(double mean, double deviation) {
  require_option("init::normal", "mean", mean, -largest_setting, largest_setting);
  require_option("init::normal", "deviation", deviation, 0, largest_setting);
  return Initializer([=](const Shape& shape) { return standard_normal(shape) * deviation + mean; });
}

Initializer init::xavier_uniform(double gain) {
  return xavier("init::xavier_uniform", standard_uniform, gain);
}

Initializer init::xavier_normal(double gain) {
  return xavier("init::xavier_normal", standard_normal, gain);
}

Initializer init::kaiming_uniform(const KaimingOptions& options) {
  return kaiming("init::kaiming_uniform", standard_uniform, options);
}

Initializer init::kaiming_normal(const KaimingOptions& options) {
  return kaiming("init::kaiming_normal", standard_normal, options);
}

}  // namespace mpc::layers
