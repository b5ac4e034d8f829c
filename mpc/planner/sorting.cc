// A sort compares one wide number for each row: its keys side by side, and below them its rank so
// far, which makes the rows distinct and the sort stable. Keys that do not fit together take
// several sorts, from the least significant. A single key of bits needs only counting.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "mpc/planner/local_steps.h"
#include "mpc/planner/lowerer.h"

namespace mpc {
namespace {

// A key as a whole number of `width` bits: offset + word, or offset - word.
struct SortField {
  Slot slot;
  int width;
  i128 offset;
  bool negated;
};

SortField sort_field(const WireInfo& key, bool descending) {
  const int width = std::min(signed_width(key.encoded_size()), 64);
  i128 low = -(i128{1} << (width - 1));
  i128 high = -low - 1;
  // Beyond that, bounds may be a little short.
  if (key.encoded_size() < 0x1p52) {
    low = static_cast<i128>(std::floor(std::ldexp(key.bounds.low(), key.scale)));
    high = static_cast<i128>(std::ceil(std::ldexp(key.bounds.high(), key.scale)));
  }
  return {key.slot, static_cast<int>(std::bit_width(static_cast<u64>(high - low))),
          descending ? high : -low, descending};
}

std::string sort_name(std::span<const Wire> keys, const Ints& descending) {
  std::string name = "sort";
  for (const Wire key : keys) name += fmt::format(" {}", static_cast<std::uint32_t>(key));
  return fmt::format("{} down {}", name, fmt::join(descending, " "));
}

}  // namespace

// It draws the order in which the ranks rise, so sorting by them needs no further step.
Wire Lowerer::random_ranks(std::size_t rows, bool kept) {
  if (rows < 2) return lifted(0, rows);
  const Wire numbers = settle(count_to(static_cast<std::int64_t>(rows) - 1), 0);
  const WireInfo info = wires_[numbers];
  std::optional<Slot> key;
  if (kept) key = wires_.emit({.name = "load", .loads = true}, {.size = 2});
  const Wire order =
      wires_.define({.size = rows, .bounds = info.bounds}, suite_.shuffle(info.slot, rows, key));
  const Wire ranks = permute(order, numbers, true);
  once(ranks, sort_name({&ranks, 1}, {0}), [&] { return std::vector{order}; });
  return ranks;
}

Wire Lowerer::sorted_order(std::span<const Wire> keys, const Ints& descending) {
  const std::size_t rows = wires_[keys[0]].size;
  if (rows < 2) return lifted(0, rows);

  return once(keys[0], sort_name(keys, descending), [&] {
    return std::vector{
        order_by(keys, descending, settle(count_to(static_cast<std::int64_t>(rows) - 1), 0))};
  })[0];
}

Wire Lowerer::order_by(std::span<const Wire> keys, const Ints& descending, Wire row_numbers) {
  const WireInfo rows = wires_[row_numbers];
  if (const Lowering::Facts key = facts(keys[0]);
      keys.size() == 1 && key.secret && key.fraction_bits == 0 && key.bounds == Bounds(0, 1)) {
    const Wire bit = settle(keys[0], 0);
    const Wire negative_first = descending[0] != 0 ? subtract(number(0, rows.size), bit)
                                                   : subtract(bit, number(1, rows.size));
    return permute(places_by_sign(negative_first), row_numbers, true);
  }
  std::vector<SortField> fields;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    Wire key = keys[i];
    if (wires_[key].uniform_value()) continue;
    // Encoding public reals could make them tie.
    if (!wires_[key].secret())
      key = wires_.define({.size = rows.size, .form = Form::clear, .bounds = rows.bounds},
                          steps::ranks(wires_[key].slot));
    const SortField field =
        sort_field(wires_[settle(key, wires_[key].fraction_bits)], descending[i] != 0);
    if (field.width > 0) fields.push_back(field);
  }

  const Storage narrow{.size = rows.size};
  const Storage summands{.size = rows.size, .form = Form::additive, .wide = true};
  // A field is cut to its width, so the rows are distinct and in some order even if a key is
  // outside its bounds. What the sort opens therefore needs no verdict before it.
  const auto place = [&](const SortField& field, int shift) {
    const Slot word = wires_.emit(steps::offset(field.slot, field.offset, field.negated), narrow);
    return wires_.emit(
        steps::times_constant(wires_.emit(suite_.low_bits(word, field.width), summands), 1, shift),
        summands);
  };
  Slot order = rows.slot;
  while (!fields.empty()) {
    int bits = static_cast<int>(std::bit_width(rows.size - 1));
    Slot packed = 0;
    if (order == rows.slot) {
      const Wire numbers = count_to(static_cast<std::int64_t>(rows.size) - 1);
      packed = forms_.align(numbers, {.form = Form::additive, .wide = true}).slot;
    } else {
      const Slot ranks =
          wires_.emit(suite_.permute(order, rows.slot, rows.size, narrow, true), narrow);
      packed = place({ranks, bits, 0, false}, 0);
    }
    for (; !fields.empty() && bits + fields.back().width < 128; fields.pop_back()) {
      packed = wires_.emit(steps::add(packed, place(fields.back(), bits)), summands);
      bits += fields.back().width;
    }
    packed = wires_.emit(suite_.reshare(packed), {.size = rows.size, .wide = true});
    order = wires_.emit(suite_.sort(packed, rows.slot, rows.size, bits), narrow);
  }
  return wires_.define({.slot = order, .size = rows.size, .bounds = rows.bounds});
}

Lowering::Selection Lowerer::select_ranks(Wire x, std::size_t length, const Ints& ranks,
                                          bool descending) {
  WireInfo values = wires_[settle(x, wires_[x].fraction_bits)];
  const SortField field = sort_field(values, descending);
  const Storage all{.size = values.size};
  const Slot words = wires_.emit(steps::offset(field.slot, field.offset, field.negated), all);
  const auto [chosen, positions] =
      select_words(words, all, std::max(field.width, 1), length, ranks);
  values.size = wires_[positions].size;
  const Slot narrow = wires_.emit(steps::narrow(chosen), {.size = values.size});
  const i128 back = field.negated ? field.offset : -field.offset;
  return {wires_.define(values, steps::offset(narrow, back, field.negated)), positions};
}

// The keys are cut and made distinct as for a sort. Each holds its word and its position, so
// nothing else needs shuffling, and only the chosen keys are taken apart again.
std::pair<Slot, Wire> Lowerer::select_words(Slot words, const Storage& all, int width,
                                            std::size_t length, const Ints& ranks) {
  const auto in_ring = [&](std::size_t size, Form form = Form::replicated) {
    return Storage{.size = size, .form = form, .wide = !all.precise, .precise = all.precise};
  };
  const std::size_t lanes = all.size / length;
  const auto last = static_cast<std::int64_t>(length) - 1;
  const int shift = std::max(static_cast<int>(std::bit_width(length - 1)), 1);
  const Storage each = in_ring(all.size);

  const Slot counted = wires_[count_to(last)].slot;
  const Slot numbers =
      wires_.emit(all.precise ? steps::lift_precise(counted, 0) : steps::lift(counted, 0, true),
                  in_ring(length));
  Slot keys = wires_.emit(suite_.low_bits(words, width), in_ring(all.size, Form::additive));
  keys =
      wires_.emit(steps::times_constant(wires_.emit(suite_.reshare(keys), each), 1, shift), each);
  keys = wires_.emit(
      steps::add(keys, wires_.emit(steps::gather(numbers, repeated_run(lanes, length, 0)), each)),
      each);

  const std::size_t count = lanes * ranks.size();
  const Storage summands = in_ring(count, Form::additive);
  const Slot chosen =
      wires_.emit(suite_.select(keys, each, lanes, ranks, width + shift), in_ring(count));
  const Slot low = wires_.emit(suite_.low_bits(chosen, shift), summands);
  const Slot high = wires_.emit(
      steps::subtract(wires_.emit(steps::to_additive(chosen), summands), low), summands);
  return {wires_.emit(suite_.truncate(high, shift), in_ring(count)),
          wires_.define(
              {.size = count, .form = Form::additive, .bounds = {0, static_cast<double>(last)}},
              steps::narrow(low))};
}

// With c the negative elements up to and including number i, that goes to c - 1 if it is one of
// them. Otherwise it follows all of them, and the i - c others before it.
Wire Lowerer::places_by_sign(Wire x) {
  const std::size_t size = wires_[x].size;
  const auto last = static_cast<std::int64_t>(size) - 1;
  const Wire early = negative(x);
  const Wire count = prefix_sums(early, {last + 1}, 0, false);
  const Wire total = gather(count, {{last + 1}, {0}, last});
  const Wire late = subtract(add(total, count_to(last)), count);
  const Wire gain = subtract(subtract(count, number(1, size)), late);
  return settle(assume(add(late, multiply(early, gain)), {0, static_cast<double>(last)}), 0);
}

Wire Lowerer::permute(Wire order, Wire x, bool reverse) {
  const WireInfo& rows = wires_[order];
  if (rows.size < 2) return x;
  const WireInfo& info = wires_[forms_.settle(x)];
  return wires_.define(info, suite_.permute(rows.slot, info.slot, rows.size, {info.size}, reverse));
}

}  // namespace mpc
