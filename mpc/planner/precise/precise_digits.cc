// Precise reals as integers: their digits, their whole neighbours, and their order.
#include <algorithm>
#include <cmath>

#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/precise/precise_lowerer.h"

namespace mpc {

// With F(k) for floor(x 2^unit / 2^(k bits)), digit k is F(k) - 2^bits F(k + 1).
std::vector<Wire> PreciseLowerer::digits(Wire x, int unit, int bits, int count) {
  const WireInfo info = wires_[settle(x, precise)];
  const Storage each{.size = info.size};
  const auto from = [&](int place) {
    const int dropped = info.scale - unit + place * bits;
    if (dropped > 0) return wires_.emit(suite_.floor(info.slot, dropped, dropped), each);
    return wires_.emit(
        steps::narrow(emit(steps::times_constant(info.slot, 1, -dropped), info.size)), each);
  };
  std::vector<Wire> all;
  Slot rest = from(0);
  for (int place = 1; place < count; ++place) {
    const Slot higher = from(place);
    const Slot taken = wires_.emit(steps::times_constant(higher, 1, bits), each);
    all.push_back(wires_.define({.size = info.size, .bounds = {0, std::ldexp(1.0, bits)}},
                                steps::subtract(rest, taken)));
    rest = higher;
  }
  // Rounding may have taken x a little past its bounds.
  const double most =
      std::ldexp(info.bounds.magnitude() * (1 + 0x1p-30) + 0x1p-40, unit - (count - 1) * bits);
  all.push_back(wires_.define(
      {.slot = rest, .size = info.size, .bounds = within(std::min(std::ceil(most), 0x1p62))}));
  return all;
}

// For a whole n near x, let r = x - n and e = 2^-53 |n| 1024 / 1025. The floor is n - [r + e < 0],
// and the ceiling n + [e - r < 0]. Both are compared in units of 2^-82 / 1025, where 93 bits of
// |n| 2^29 are right although only 64 of |n| are.
Lowering::Neighbours PreciseLowerer::whole_neighbours(Wire x, bool as_precise) {
  constexpr int finer = 10;
  x = confine(settle(x, precise), 0x1p61);
  const std::size_t size = wires_[x].size;
  const Storage each{.size = size};
  const Bounds range(std::floor(wires_[x].bounds.low() - 0x1p-40),
                     std::ceil(wires_[x].bounds.high() + 0x1p-40));
  const Slot words = aligned(x, precise, Form::replicated);
  const auto raised = [&](Slot whole, int bits) {
    return emit(steps::times_constant(emit(steps::pad_words(whole), size), 1, bits), size);
  };

  const Slot halfway = emit(steps::offset(words, i128{1} << (precise - 1), false), size);
  const Slot n = wires_.emit(suite_.floor(halfway, precise, 3), each);
  Slot size_of_n = n;
  if (wires_[x].bounds.low() < 0) {
    const Slot positive = wires_.emit(suite_.relu(n, signed_width(range.magnitude())), each);
    size_of_n = wires_.emit(
        steps::subtract(wires_.emit(steps::times_constant(positive, 1, 1), each), n), each);
  }
  const Slot slack = raised(size_of_n, precise + finer - 53);
  const Slot rest = emit(steps::subtract(words, raised(n, precise)), size);
  const int width = signed_width(std::ldexp(0.8 + range.magnitude() * 0x1p-53, precise + finer));

  const auto neighbour = [&](bool above) {
    const Slot gap = emit(steps::times_word(rest, (1 << finer) + 1, above), size);
    const Slot beyond =
        wires_.emit(suite_.negative(emit(steps::add(gap, slack), size), width), each);
    const Slot whole =
        wires_.emit(above ? steps::add(n, beyond) : steps::subtract(n, beyond), each);
    if (!as_precise) return wires_.define({.slot = whole, .size = size, .bounds = range});
    const Slot low = emit(suite_.lengthen(whole, u248::bits - precise), size);
    return define({.size = size, .scale = precise, .fraction_bits = precise, .bounds = range},
                  steps::times_constant(low, 1, precise));
  };
  return {neighbour(false), neighbour(true)};
}

// A precise key is sorted as integers: its digits in base 2^60, from the highest.
Wire PreciseLowerer::sorted_order(std::span<const Wire> keys, const Ints& descending) {
  constexpr int digit_bits = 60;
  const auto digits_of = [&](Wire key) {
    const WireInfo& info = wires_[settle(key, precise)];
    const int count = 1 + std::max(width_of(info) - 3, 0) / digit_bits;
    std::vector<Wire> all = digits(key, info.scale, digit_bits, count);
    std::ranges::reverse(all);
    return all;
  };
  std::vector<Wire> words;
  Ints directions;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::vector<Wire> own = wires_[keys[i]].precise
                                      ? once(keys[i], "digits", [&] { return digits_of(keys[i]); })
                                      : std::vector{keys[i]};
    words.insert(words.end(), own.begin(), own.end());
    directions.resize(words.size(), descending[i]);
  }
  return fixed_.sorted_order(words, directions);
}

// Its words are half of their range plus x, or minus x.
Lowering::Selection PreciseLowerer::select_ranks(Wire x, std::size_t length, const Ints& ranks,
                                                 bool descending) {
  if (!wires_[x].precise) return fixed_.select_ranks(x, length, ranks, descending);
  WireInfo values = wires_[settle(x, precise)];
  const int width = width_of(values);
  const auto half = [&] {
    return emit(steps::fill_precise(u248(1) << (width - 1), values.size), values.size);
  };
  const Slot words =
      emit(descending ? steps::subtract(half(), values.slot) : steps::add(half(), values.slot),
           values.size);
  const auto [chosen, positions] =
      fixed_.select_words(words, {.size = values.size, .precise = true}, width, length, ranks);
  values.size = wires_[positions].size;
  return {define(values,
                 descending ? steps::subtract(half(), chosen) : steps::subtract(chosen, half())),
          positions};
}

}  // namespace mpc
