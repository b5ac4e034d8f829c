#include "mpc/planner/wires.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "mpc/core/encoding.h"
#include "tercet/error.h"

namespace mpc {

double WireInfo::encoded_size() const { return std::ldexp(bounds.magnitude(), scale); }

bool WireInfo::has_headroom() const {
  return encoded_size() <= std::ldexp(largest_encoded, wide ? 64 : 0);
}

bool WireInfo::awaits_rounding() const {
  return form == Form::additive && excess() > 0 && !wide && has_headroom() && !replicated;
}

double WireInfo::room() const { return std::ldexp(largest_encoded - encoded_size(), -scale); }

int WireInfo::width() const { return std::min(signed_width(encoded_size()), wide ? 128 : 64); }

bool WireInfo::holds() const {
  return excess() > 0 ? has_headroom()
                      : encoded_size() <= std::ldexp(largest_encoded, wide ? 65 : 1);
}

std::optional<double> WireInfo::uniform_value() const {
  const double value = bounds.low();
  const bool exact = fractional || std::abs(value) < 0x1p53;
  if (secret() || value != bounds.high() || !exact) return std::nullopt;
  return value;
}

// Bounds are doubles, so beyond 2^53 they may be a little short.
int signed_width(double size) { return size < 1 ? 1 : std::ilogb(size * (1 + 0x1p-30)) + 2; }

Wires::Serving::Serving(Wires& wires, std::optional<std::size_t> node)
    : wires_(&wires), outer_(std::exchange(wires.serving_, node)) {}

Slot Wires::emit(Step step, Storage result) {
  const GraphLimits& limits = graph_->limits();
  if (steps_.size() >= limits.steps) {
    throw LimitError(fmt::format(
        "program '{}' takes more than {} steps, the limit: split it into smaller programs",
        graph_->program().name(), limits.steps));
  }
  if (serving_ && std::cmp_greater(result.size / 2, limits.elements)) {
    throw LimitError(
        fmt::format("{} works on {} elements at once, more than twice the limit of {} for a "
                    "tensor: work in batches",
                    node().describe(), result.size, limits.elements));
  }
  step.result = result;
  step.node = serving_;
  steps_.push_back(std::move(step));
  return steps_.size() - 1;
}

void Wires::emit(WireInfo& info, Step step) {
  info.slot =
      emit(std::move(step),
           {.size = info.size, .form = info.form, .wide = info.wide, .precise = info.precise});
  if (info.wide || info.precise) safety().wide = true;
}

void Wires::replace(Slot slot, Step step) {
  step.result = steps_[slot].result;
  step.node = steps_[slot].node;
  steps_[slot] = std::move(step);
}

Wire Wires::define(WireInfo info) {
  info.node = serving_.value();
  info.fans_out = false;
  info.replicated = info.settled = info.widened = std::nullopt;
  wires_.push_back(info);
  return static_cast<Wire>(wires_.size() - 1);
}

Wire Wires::define(WireInfo info, Step step) {
  emit(info, std::move(step));
  return define(info);
}

}  // namespace mpc
