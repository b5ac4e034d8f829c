#include "mpc/planner/checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "mpc/protocols/common/sketch.h"

namespace mpc {
namespace {

constexpr Storage one_count{.size = 1, .form = Form::additive};

// A tensor no larger than its sketch is compared element by element.
bool sketched(std::size_t size) { return size > sketch_buckets; }

// How far a guard's threshold B is from what it proves about one element, and about the norm of
// `length` elements, which can lie in different blocks.
double element_slack(std::size_t size) { return sketched(size) ? 2 : 1; }

double norm_slack(std::size_t size, std::size_t length, double threshold) {
  const double by_elements = element_slack(size) * std::sqrt(static_cast<double>(length));
  if (!sketched(size) || threshold >= 0x1p46) return by_elements;
  return std::min(by_elements, 16 * std::sqrt(static_cast<double>(sketch_blocks(size))));
}

// The test that a wire lies within bounds, in encoded units: x - low >= 0 and high - x >= 0.
struct Comparison {
  Comparison(const WireInfo& x, const Bounds& bounds) {
    const int ring = x.wide ? 128 : 64;
    const Bounds wanted =
        clamped(bounds, within(std::ldexp(0x1p63 * (x.wide ? 0x1p63 : 1), -x.scale)));
    const Bounds both = clamped(x.bounds, wanted);
    test_low = x.bounds.low() < wanted.low();
    // The integers end at 2^63 - 1, which no double holds.
    const bool past_integers = x.fraction_bits == 0 && both.high() == 0x1p63;
    test_high = x.bounds.high() > wanted.high() || (x.wide && past_integers);
    low = static_cast<i128>(std::ceil(std::ldexp(test_low ? wanted.low() : both.low(), x.scale)));
    high =
        static_cast<i128>(std::floor(std::ldexp(test_high ? wanted.high() : both.high(), x.scale)));
    if (past_integers) high = std::min(high, static_cast<i128>(std::ldexp(0x1p63, x.scale)) - 1);

    const auto reach = [&](double end) { return (x.bounds + exactly(-end)).magnitude(); };
    width = signed_width(std::ldexp(std::max(test_low ? reach(wanted.low()) : 0,
                                             test_high ? reach(wanted.high()) : 0),
                                    x.scale) +
                         1);
    if (width <= ring) return;
    // Both tests together are right for every word of the ring, however far it is from the ends.
    width = ring;
    test_low = test_high = true;
    possible = x.wide || high - low < i128{1} << 63;
  }

  i128 low;
  i128 high;
  bool test_low;
  bool test_high;
  int width;
  bool possible = true;
};

}  // namespace

bool Checks::may_guard() const {
  const auto undeclared = [](const Tensor& operand) {
    const Type& type = operand.type();
    return !type.bounds.known() && !(type.wraps && type.kind == Kind::integer);
  };
  const Node& node = wires_.node();
  return strategy_ == Strategy::fast &&
         (node.inputs.empty() || std::ranges::any_of(node.inputs, undeclared));
}

void Checks::tighten(WireInfo& x, double threshold) {
  wires_.safety().guarded = true;
  // Both tests of a guard are right for every word while the threshold is below 2^62.
  threshold = std::floor(std::min(threshold, 0x1p61));
  Guard& guard =
      guards_.try_emplace(x.slot, Guard{x.size, x.form, x.node, threshold}).first->second;
  guard.threshold = std::min(guard.threshold, threshold);
  x.bounds =
      clamped(x.bounds, within(std::ldexp(guard.threshold * element_slack(x.size), -x.scale)));
}

void Checks::guard(WireInfo& x, double limit) {
  if (x.bounds.magnitude() > limit) tighten(x, std::ldexp(limit, x.scale) / element_slack(x.size));
}

double Checks::norm(const WireInfo& x, std::size_t length) const {
  const double by_bounds = x.bounds.magnitude() * std::sqrt(static_cast<double>(length));
  const auto found = guards_.find(x.slot);
  if (found == guards_.end()) return by_bounds;
  const double threshold = found->second.threshold;
  return std::min(by_bounds,
                  std::ldexp(threshold * norm_slack(x.size, length, threshold), -x.scale));
}

void Checks::guard_norm(WireInfo& x, std::size_t length, double limit) {
  const double encoded = std::ldexp(limit, x.scale);
  if (norm(x, length) > limit) tighten(x, encoded / norm_slack(x.size, length, encoded));
}

bool Checks::can_check(const WireInfo& x, const Bounds& bounds) const {
  return Comparison(x, bounds).possible;
}

void Checks::check(WireInfo& x, const Bounds& bounds, std::string_view complaint) {
  const Comparison test(x, bounds);
  x.bounds = clamped(x.bounds, bounds);
  if (x.size == 0 || (!test.test_low && !test.test_high)) return;
  const Storage each{.size = x.size, .wide = x.wide};
  std::vector<Slot> margins;
  if (test.test_low) margins.push_back(wires_.emit(steps::offset(x.slot, -test.low, false), each));
  if (test.test_high) margins.push_back(wires_.emit(steps::offset(x.slot, test.high, true), each));
  fail_if(count_negatives(margins, {.size = margins.size() * x.size, .wide = x.wide}, test.width),
          complaint);
}

void Checks::fail_if(Slot count, std::optional<std::string_view> complaint) {
  failures_.push_back(count);
  complaints_.push_back(fmt::format("{}: {}", wires_.node().describe(), complaint.value_or("")));
  (complaint ? wires_.safety().checked : wires_.safety().guarded) = true;
  can_trip_ = can_trip_ || !complaint;
}

Slot Checks::count_negatives(std::vector<Slot> margins, Storage all, int width) {
  const Slot joined =
      margins.size() == 1 ? margins[0] : wires_.emit(steps::interleave(std::move(margins), 1), all);
  const Slot signs = wires_.emit(suite_.negative_additive(joined, width),
                                 {.size = all.size, .form = Form::additive});
  return wires_.emit(steps::block_sums(signs, all.size, all.size), one_count);
}

// All guards share one comparison.
Slot Checks::count_guard_failures() {
  std::vector<Slot> margins;
  std::size_t total = 0;
  for (const auto& [slot, guard] : guards_) {
    const Wires::Serving serving(wires_, guard.node);
    const Storage each{.size = sketched(guard.size) ? sketch_blocks(guard.size) * sketch_buckets
                                                    : guard.size};
    Slot values = slot;
    if (sketched(guard.size))
      values = wires_.emit(steps::sketch(slot), {.size = each.size, .form = guard.form});
    if (guard.form == Form::additive) values = wires_.emit(suite_.reshare(values), each);
    for (const bool negate : {false, true}) {
      margins.push_back(
          wires_.emit(steps::offset(values, static_cast<i128>(guard.threshold), negate), each));
      total += each.size;
    }
  }
  return count_negatives(margins, {.size = total}, 64);
}

// Opens which of the running totals of `counts` are positive, or only whether the last one is.
Slot Checks::open_verdict(std::vector<Slot> counts, bool one_bit) {
  std::size_t size = counts.size();
  Slot totals =
      wires_.emit(steps::interleave(std::move(counts), 1), {.size = size, .form = Form::additive});
  const Step accumulate =
      one_bit ? steps::block_sums(totals, size, size)
              : steps::prefix_sums(totals, {static_cast<std::int64_t>(size)}, 0, false);
  if (one_bit) size = 1;
  totals = wires_.emit(accumulate, {.size = size, .form = Form::additive});
  return wires_.emit(suite_.open_nonzero(totals), {.size = size, .form = Form::opened});
}

Plan Checks::finish() {
  std::erase_if(guards_, [](const auto& entry) { return entry.second.size == 0; });
  const bool guarded = can_trip_ || !guards_.empty();
  if (!guards_.empty()) failures_.push_back(count_guard_failures());
  std::optional<Slot> verdict;
  if (!failures_.empty()) verdict = open_verdict(failures_, guarded);
  Plan plan = wires_.finish();
  plan.verdict = verdict;
  plan.guarded = guarded;
  if (!guarded) plan.complaints = std::move(complaints_);
  return plan;
}

}  // namespace mpc
