#include "mpc/planner/precise/accuracy.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mpc/graph/intervals.h"
#include "mpc/graph/op_def.h"
#include "mpc/ops/broadcasting.h"
#include "mpc/ops/comparisons/extrema.h"
#include "mpc/ops/functions/powers.h"
#include "mpc/ops/op_classes.h"
#include "mpc/ops/precise/functions.h"
#include "mpc/planner/local_steps.h"

namespace mpc {
namespace {

// The most that an op rounds by itself. What it loses in proportion, a double would lose too.
constexpr double rounding_error = 0x1p-68;
// Secret bounds are held times this, so that their own rounding does not count.
constexpr double bound_scale = 0x1p20;
// A bound that public bounds keep this low is not worth computing in secret.
constexpr double negligible_error = 0x1p-64;
// Twins may be this many times as far apart as a result may be off. The disturbance is 64 times
// larger still, so that two of them must all but cancel to hide an error.
constexpr double twin_allowance = 0x1p12;

constexpr std::string_view magnifies =
    "it magnifies the rounding of values below about 1e-14, so that a result would have fewer than "
    "six right digits: scale those values up, or work with their logarithms";

bool passes_on(const std::vector<Gain>& gains, std::size_t operand) {
  return std::ranges::count(gains, operand, &Gain::operand) > 0;
}

}  // namespace

void Accuracy::add(Lowered lowered) {
  const std::size_t position = entries_.size();
  const Type& type = node(position).type;
  // A public real is rounded where it meets a secret.
  const bool rounded = is_precise(type.fraction_bits) || (!type.secret && type.kind == Kind::real);
  const double own = rounded ? rounding_error + lowered.error : 0;
  double error = own;
  for (const Gain& gain : lowered.gains) {
    double passed = operand(position, gain.operand).error;
    for (const Wire size : gain.sizes) passed *= wires_[size].bounds.magnitude();
    // An infinite error or gain times 0 is NaN, and passes nothing on.
    if (passed * gain.factor > 0) error += passed * gain.factor;
  }
  entries_.push_back({lowered.value, std::move(lowered.gains), own, error});
  for (std::size_t i = 0; i < node(position).inputs.size(); ++i) {
    if (!passes_on(entries_.back().gains, i) && node(position).op->source == Source::none)
      promise(node(position).inputs[i]);
    if (is_one_of(node(position), " argmin argmax argsort order_positions "))
      operand(position, i).ranked = wires_[operand(position, i).value].size > 1;
  }
}

void Accuracy::promise(const Tensor& tensor) {
  Entry& entry = entries_[graph_.index(tensor)];
  if (is_precise(tensor.type().fraction_bits) && tensor.shape().size() > 0 && !proven_error(tensor))
    entry.doubtful = entry.needed = true;
}

std::optional<double> Accuracy::proven_error(const Tensor& tensor) const {
  const double error = entries_[graph_.index(tensor)].error;
  return error <= absolute ? std::optional(error) : std::nullopt;
}

void Accuracy::finish(const Lower& lower) {
  for (std::size_t position = entries_.size(); position-- > 0;) {
    if (!entries_[position].needed) continue;
    for (const Gain& gain : entries_[position].gains) {
      Entry& from = operand(position, gain.operand);
      const bool matters = gain.factor > 0 && (!checks_.is_fast() || from.error > negligible_error);
      from.needed =
          from.needed || (matters && wires_[from.value].precise && wires_[from.value].size > 0);
    }
  }
  lowerer_.set_mode(PreciseLowerer::Mode::exact);
  checks_.is_fast() ? guard_bounds() : check_twins(lower);
}

Wire Accuracy::bound_of(const Entry& entry) {
  const double known = wires_[entry.value].size == 0 ? 0 : entry.error;
  return entry.shadow ? *entry.shadow
                      : lowerer_.settle(lowerer_.number(known * bound_scale, 1), precise);
}

Wire Accuracy::secret_bound(std::size_t position) {
  const double own = entries_[position].own_error * bound_scale;
  Expr total(lowerer_, lowerer_.settle(lowerer_.number(own, 1), precise));
  for (const Gain& gain : entries_[position].gains) {
    const Entry& from = operand(position, gain.operand);
    if (from.error == 0 || gain.factor == 0) continue;
    Expr term(lowerer_, bound_of(from));
    // An op that states no gain trips the guard.
    if (std::isinf(gain.factor))
      return lowerer_.settle(lowerer_.number(largest_stored_precise, 1), precise);
    term = gain.factor * term;
    for (const Wire factor : gain.sizes) {
      const WireInfo& info = wires_[factor];
      // A norm may be far above the largest element, and so above a small bound.
      const bool known =
          !info.secret() || info.size == 0 || (info.precise && info.bounds.magnitude() <= 2);
      Expr size = known ? term.number(std::min(info.bounds.magnitude(), largest_precise))
                        : Expr(lowerer_, lowerer_.size(factor));
      // The size is that of what was computed, and the exact one may be larger.
      for (std::size_t i = 0; i < node(position).inputs.size(); ++i) {
        if (const Entry& other = operand(position, i); other.value == factor && other.shadow)
          size = size + (1 / bound_scale) * Expr(lowerer_, *other.shadow);
      }
      term = term * size;
    }
    total = total + term;
  }
  return total.assume({0, infinity}).settle();
}

void Accuracy::guard_bounds() {
  for (std::size_t position = 0; position < entries_.size(); ++position) {
    Entry& entry = entries_[position];
    if (!entry.needed) continue;
    const Wires::Serving serving(wires_, position);
    entry.shadow = secret_bound(position);
    if (!entry.doubtful) continue;
    const Expr largest = Expr(lowerer_, lowerer_.least_size(entry.value)).relu();
    const Expr allowed =
        (relative * bound_scale) * largest + (entry.ranked ? 0 : absolute * bound_scale);
    checks_.fail_if(lowerer_.count_negatives(allowed - Expr(lowerer_, *entry.shadow)),
                    std::nullopt);
  }
}

// Some ops pass on a large disturbance less than in proportion to a small one, such as the error.
Wire Accuracy::in_proportion(std::size_t position, Wire twin) {
  const Node& op = node(position);
  const bool is_power = is_one_of(op, " reciprocal sqrt rsqrt pow ");
  const double p = is_power ? power_exponent(op) : 1;
  const bool has_pole = p < 0 || is_one_of(op, " log divide ");
  const bool is_root = p > 0 && p < 1;
  if (!is_root && !has_pole && !is_one_of(op, " sigmoid tanh erf ")) return twin;
  const std::size_t last = op.inputs.size() - 1;
  const Entry& from = operand(position, last);
  if (!from.shadow) return twin;
  const Expr x = Expr(lowerer_, from.value).settle();
  const Expr apart = Expr(lowerer_, twin) - Expr(lowerer_, entries_[position].value);
  // For a root, a quarter of the rest is made up. All of it would refuse the square root of any
  // underflow, which is right to 2e-11.
  if (is_root) {
    const double rest = std::ldexp(1.0, static_cast<int>(std::ceil(jitter_bits * (1 - p))) - 2);
    return Expr(lowerer_, twin) + rest * ((x - std::ldexp(1.0, -tiny_bits)).negative() * apart);
  }
  // Where an op has levelled off, the whole gap counts as an error.
  const Expr moved = size_of(gap_of(from).assume(within(largest_precise)));
  const Expr far = ((has_pole ? size_of(x) : x.number(1)) - 2 * moved).negative();
  return Expr(lowerer_, twin) + twin_allowance * (far.gather(operand_view(op, last)) * apart);
}

// A twin may be garbage, so its bounds say nothing.
Expr Accuracy::gap_of(const Entry& entry) {
  return (Expr(lowerer_, entry.shadow.value()).settle() - Expr(lowerer_, entry.value).settle())
      .words()
      .from_words(precise, within(0x1p170));
}

Wire Accuracy::twin_of(std::size_t position, const Lower& lower) {
  const Entry& entry = entries_[position];
  if (node(position).op->source != Source::none) return lowerer_.disturbed(entry.value);
  std::vector<Wire> operands;
  for (std::size_t i = 0; i < node(position).inputs.size(); ++i) {
    const Entry& from = operand(position, i);
    operands.push_back(passes_on(entry.gains, i) ? from.shadow.value_or(from.value) : from.value);
  }
  const Wire twin = in_proportion(position, lower(position, operands));
  if (wires_[entry.value].fans_out) wires_[twin].fans_out = true;
  return twin;
}

// One bit: the twins of some element are further apart than the one number `allowed`.
Wire Accuracy::strays(const Entry& entry, Wire allowed) {
  const Expr gap = gap_of(entry);
  const Shape all{static_cast<std::int64_t>(gap.size())};
  const Expr limit = Expr(lowerer_, allowed).settle(precise).gather(broadcast_view({}, all));
  const Expr below = less(gap, -limit);
  return (-(below + less(limit, gap)).sum(all, {0})).negative();
}

// The run fails only for a result, but names the first op whose twins are apart.
void Accuracy::check_twins(const Lower& lower) {
  std::vector<std::pair<std::size_t, Expr>> apart;
  std::optional<Expr> spoiled;
  for (std::size_t position = 0; position < entries_.size(); ++position) {
    Entry& entry = entries_[position];
    if (!entry.needed) continue;
    const Wires::Serving serving(wires_, position);
    lowerer_.set_mode(PreciseLowerer::Mode::twin);
    entry.shadow = twin_of(position, lower);
    if (entry.error > absolute) lowerer_.settle(*entry.shadow, precise);
    lowerer_.set_mode(PreciseLowerer::Mode::exact);
    if (entry.error <= absolute) continue;
    const Expr first(lowerer_, strays(entry, lowerer_.number(twin_allowance * absolute, 1)));
    if (!entry.doubtful) {
      apart.emplace_back(position, first);
      continue;
    }
    const Expr value = Expr(lowerer_, entry.value).settle();
    const Shape all{static_cast<std::int64_t>(value.size())};
    const Expr largest = max_along(size_of(value), all, {0});
    const Expr bit(lowerer_, strays(entry, twin_allowance * (relative * largest +
                                                             (entry.ranked ? 0 : absolute))));
    apart.emplace_back(position, entry.ranked ? first + bit : first);
    spoiled = spoiled ? *spoiled + bit : bit;
  }
  for (const auto& [position, bit] : apart) {
    const Wires::Serving serving(wires_, position);
    const Slot margin = wires_[(-(bit * spoiled.value())).settle()].slot;
    checks_.fail_if(checks_.count_negatives({margin}, {.size = 1}, 64), magnifies);
  }
}

}  // namespace mpc
