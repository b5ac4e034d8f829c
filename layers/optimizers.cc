#include "tercet/optimizers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

#include "layers/building.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/precise/fallback.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "mpc/passes/autograd.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/nn.h"
#include "tercet/session.h"

namespace mpc::layers {
namespace {

constexpr double least_rate = 1e-30;
constexpr double most_rate = 1e4;
constexpr double most_velocity_gain = 64;
// Adam's step does not change when its gradients are scaled. This centres their squares in the
// range of a precise real. Checkpoints depend on it.
constexpr double adam_gain = 0x1p-5;

std::vector<Tensor> some_reached(std::string_view optimizer, std::vector<Tensor> slopes) {
  if (std::ranges::any_of(slopes, is_reached)) return slopes;
  throw InputError(fmt::format(
      "{}: the loss depends on none of its parameters: give it those of the model that is trained",
      optimizer));
}

// 1 / (sqrt(x) + eps) to about 1e-5, by way of logarithms in fixed point.
Tensor inverse_of_root_plus(const Tensor& x, double eps) {
  Tensor log = scale(rough_log(x), 0.5);
  if (eps > 0) {
    // Every host must build the same program, whatever the last bit of its logarithm is.
    const double log_of_eps = std::round(std::log(eps) * 0x1p16) * 0x1p-16;
    log = log + apply(ops::softplus(), {log_of_eps - log});
  }
  return exp(to_real(-log, {.fraction_bits = precise}));
}

}  // namespace

Optimizer::Optimizer(std::string name, const std::vector<Tensor>& parameters, double rate)
    : name_(std::move(name)) {
  require_option(name_, "rate", rate, least_rate, most_rate);
  if (parameters.empty()) throw InputError(name_ + ": 'parameters' is empty");
  for (const Tensor& parameter : parameters) {
    const Node& node = *parameter.node();
    if (node.op->source != Source::state || !node.type.secret || node.type.kind != Kind::real) {
      throw InputError(fmt::format("{}: {} is not a parameter: make it with mpc::state, from reals",
                                   name_, node.describe()));
    }
    const auto is_same = [&](const Tensor& other) { return same_variable(*other.node(), node); };
    if (std::ranges::none_of(parameters_, is_same)) parameters_.push_back(parameter);
  }
  register_state(
      "rate", public_state("rate", constant(rate), {least_rate, most_rate}, {.anonymous = true}));
}

void Optimizer::register_state(const std::string& key, const Tensor& state) {
  if (!states_.emplace("optimizer." + key, state).second) {
    throw InputError(fmt::format("{}: state '{}' is registered twice", name_, key));
  }
}

const Tensor& Optimizer::state(const std::string& key) const {
  const auto found = states_.find("optimizer." + key);
  if (found == states_.end()) throw InputError(fmt::format("{} has no state '{}'", name_, key));
  return found->second;
}

void Optimizer::register_slots(const std::string& key, std::optional<int> fraction_bits) {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const Type& type = parameters_[i].type();
    register_state(fmt::format("{}.{}", i, key),
                   mpc::state(fmt::format("{}/{}/{}", name_, parameters_[i].name(), key),
                              broadcast_to(constant(0.0), type.shape),
                              {.fraction_bits = fraction_bits.value_or(type.fraction_bits),
                               .anonymous = true}));
  }
}

const Tensor& Optimizer::slot(std::size_t parameter, const std::string& key) const {
  return state(fmt::format("{}.{}", parameter, key));
}

void Optimizer::set_rate(Session& session, double rate) const {
  require_option(name_, "rate", rate, least_rate, most_rate);
  const Tensor next = public_input("optimizer/rate", {}, {.bounds = {least_rate, most_rate}});
  session.feed(next, rate);
  session.run(Program("optimizer/set_rate")
                  .update(this->rate(), next)
                  .update(on_rate_change(next / this->rate())));
}

Sgd::Sgd(const std::vector<Tensor>& parameters, const SgdOptions& options)
    : Optimizer("Sgd", parameters, options.rate), options_(options) {
  require_option("Sgd", "momentum", options.momentum, 0, below_one);
  require_option("Sgd", "weight_decay", options.weight_decay, 0, most_rate);
  if (options.momentum > 0) register_slots("velocity");
}

std::vector<Update> Sgd::minimize(const Tensor& loss) const {
  const std::vector<Tensor> steps =
      some_reached("Sgd", gradient_steps(loss, parameters(), rate(), options_.rate));
  std::vector<Update> updates;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!is_reached(steps[i])) continue;
    const Tensor& parameter = parameters()[i];
    Tensor step = steps[i];
    if (options_.weight_decay > 0) step = step + parameter * scale(rate(), options_.weight_decay);
    if (options_.momentum > 0) {
      const Tensor& velocity = slot(i, "velocity");
      step = step.type().secret && is_fixed(step) && is_fixed(velocity)
                 ? apply(ops::decay(), {velocity, step}, {{"factor", options_.momentum}})
                 : scale(velocity, options_.momentum) + step;
      updates.push_back({velocity, step});
    }
    updates.push_back({parameter, parameter - step});
  }
  return updates;
}

std::vector<Update> Sgd::on_rate_change(const Tensor& ratio) const {
  const Tensor gain = minimum(ratio, most_velocity_gain);
  std::vector<Update> updates;
  for (std::size_t i = 0; options_.momentum > 0 && i < parameters().size(); ++i) {
    updates.push_back({slot(i, "velocity"), slot(i, "velocity") * gain});
  }
  return updates;
}

// Each moment is kept as a decaying sum, beside the public sum of its weights. Their quotient is
// the corrected moment, and no term is made small by 1 - beta. Each parameter has its own weights,
// since a step that does not use it does not count for it.
Adam::Adam(const std::vector<Tensor>& parameters, const AdamOptions& options)
    : Optimizer("Adam", parameters, options.rate), options_(options) {
  require_option("Adam", "beta1", options.beta1, 0, below_one);
  require_option("Adam", "beta2", options.beta2, 0, below_one);
  require_option("Adam", "eps", options.eps, 0, 1);
  require_option("Adam", "weight_decay", options.weight_decay, 0, most_rate);
  for (const std::string moment : {"first", "second"}) {
    register_slots(moment + "_moment", precise);
    const std::string key = moment + "_weight";
    const Tensor zeros = broadcast_to(constant(0.0), {std::ssize(this->parameters())});
    register_state(key, public_state(key, zeros, {0, 0x1p53}, {.anonymous = true}));
  }
}

std::vector<Update> Adam::minimize(const Tensor& loss) const {
  const PreciseGradients found = precise_gradients(loss, parameters(), adam_gain);
  const std::vector<Tensor> slopes = some_reached("Adam", found.quick);
  std::vector<std::int64_t> reached(slopes.size());
  std::ranges::transform(slopes, reached.begin(), is_reached);

  std::vector<Update> updates;
  const auto next_weights = [&](const std::string& key, double beta) {
    const Tensor next = clip(scale(state(key), beta) + 1.0, 1.0, 1 / (1 - beta));
    updates.push_back({state(key), where(to_bit(constant(reached)), next, state(key))});
    return next;
  };
  const Tensor step_sizes = rate() / next_weights("first_weight", options_.beta1);
  const Tensor shares = 1.0 / next_weights("second_weight", options_.beta2);

  // By how much the squares of this step's gradients pass a hundredth of what is usual for them.
  Tensor weight = constant(0.0);
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    if (!is_reached(slopes[i])) continue;
    const Tensor& parameter = parameters()[i];
    const Tensor position = constant(static_cast<std::int64_t>(i));
    // A gradient is public if the loss is linear in its parameter, with public factors.
    Tensor slope =
        found.faint && slopes[i].type().secret ? fallback(slopes[i], found.careful[i]) : slopes[i];
    if (options_.weight_decay > 0 || !slope.type().secret) {
      slope = slope + scale(to_real(parameter, {precise}), adam_gain * options_.weight_decay);
    }
    const Tensor first = scale(slot(i, "first_moment"), options_.beta1) + slope;
    // These overflow first, and a RangeError then quotes the name.
    const NameOptions squares{"Adam's squared gradient of " + parameter.name()};
    const Tensor second =
        add(scale(slot(i, "second_moment"), options_.beta2), square(slope, squares), squares);
    const Tensor least = scale(take(shares, position), 0.01) + options_.beta2;
    weight = weight + (sum(second) - sum(slot(i, "second_moment")) * least);
    const Tensor inverse =
        inverse_of_root_plus(second * take(shares, position), adam_gain * options_.eps);
    const int bits = parameter.type().fraction_bits;
    const Tensor direction = to_fixed(first * inverse, bits == precise ? 30 : bits);
    updates.push_back({slot(i, "first_moment"), first});
    updates.push_back({slot(i, "second_moment"), second});
    updates.push_back(
        {parameter, parameter - to_real(direction, {bits}) * take(step_sizes, position)});
  }
  // Faint gradients do no harm in a step that counts for so little, as many do late in training.
  if (found.faint) {
    Tensor& last = updates.back().value;
    last = fallback(last, last, *found.faint & (weight >= 0));
  }
  return updates;
}

}  // namespace mpc::layers
