#include "analytics/joint/table_inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "analytics/models/long_numbers.h"
#include "analytics/models/scaled_columns.h"
#include "analytics/precision.h"
#include "mpc/core/text_key.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/io/printable.h"
#include "tables/plan/keys.h"
#include "tables/plan/pairwise.h"
#include "tercet/compare.h"
#include "tercet/statistics.h"

namespace mpc::analytics {
namespace {

static_assert(digit_bits == low_word_shift);

// Fixed point has far fewer digits than `require_digits` asks of an owner's column, for rounding at
// its very worst. With these on top, a computed column passes if its spread is 2^10 ulps or more.
constexpr int rounding_allowance = 18;

Tensor usable_places(const Table& table, const std::vector<std::string>& names,
                     const std::vector<bool>& as_text) {
  std::vector<tables::Mask> masks{table.rows()->kept};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const mpc::Column column = table[names[i]];
    masks.push_back(as_text[i] ? keys_of(column, tables::Spelling::as_written).present
                               : column.cells()->present());
  }
  return tables::bits_of(tables::pairwise(masks, tables::both), table.places());
}

// Block floating point, as an owner would give it for these rows alone: each column is shifted
// until its norm is just below 2^high_word_shift. `words` holds the three digits of each column in
// turn.
Columns floating_columns(DisclosureLog& disclosure_log, const Tensor& words,
                         const std::vector<std::int64_t>& units,
                         const std::vector<std::int64_t>& ulps) {
  const Tensor all = bounded_by_construction(words);
  const auto digit = [&](std::int64_t place) {
    return slice(all, {.axis = 1, .start = place, .step = 3});
  };
  const Tensor bits = reshape(bits_of_norms(all), {-1, 3});
  const Tensor sizes =
      where(bits > 0, bits + constant(std::vector{0, digit_bits, 2 * digit_bits}), 0);
  // The lower digits add less than two bits to the norm of the highest.
  const Tensor shift = disclosure_log.keep(
      "column sizes", fine_bits + high_word_shift - 2 - max(sizes, {.axes = {1}}));
  const Long shifted = ColumnShifts(shift + 2 * digit_bits)(Long{digit(2), digit(1)}) +
                       ColumnShifts(shift)(digit(0));
  const Tensor exponents = constant(units) + fine_bits - bounded_by_construction(shift);
  const std::vector<Tensor> kept =
      store_all(disclosure_log, "columns",
                {interleaved(shifted), exponents,
                 maximum(exponents - fine_bits - low_word_shift, constant(ulps))});
  return {kept[0], kept[1], kept[2]};
}

}  // namespace

TableInputs::TableInputs(const Table& table, const std::vector<std::string>& names,
                         const std::vector<bool>& as_text)
    : usable_(usable_places(table, names, as_text)), digits_(names.size()) {
  require_cells_fit(table.places(), std::ssize(names));
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (as_text[i]) {
      const Tensor hashes = keys_of(table[names[i]], tables::Spelling::as_written).words;
      rows_.push_back(tables::or_else(usable_, slice(hashes, {.axis = 1, .stop = 1}), 0));
    } else {
      rows_.push_back(digits_[i].emplace(tables::digits_of(table[names[i]], usable_)).words);
    }
  }
}

std::vector<std::optional<Columns>> TableInputs::numbers(DisclosureLog& disclosure_log) const {
  std::vector<Tensor> words;
  std::vector<std::int64_t> units;
  std::vector<std::int64_t> ulps;
  for (std::size_t i = 0; i < digits_.size(); ++i) {
    const std::optional<tables::Digits>& digits = digits_[i];
    if (!digits) continue;
    words.push_back(rows_[i]);
    units.push_back(digits->exponent);
    ulps.push_back(digits->rounded ? digits->exponent - rounding_allowance : -exact_bits);
  }
  std::vector<std::optional<Columns>> columns(digits_.size());
  if (words.empty()) return columns;
  const Columns all = floating_columns(disclosure_log, concat(words, {.axis = 1}), units, ulps);
  std::int64_t next = 0;
  for (std::size_t i = 0; i < digits_.size(); ++i) {
    if (!digits_[i]) continue;
    const SliceOptions own{.start = next, .stop = next + 1};
    columns[i] = {slice(all.mantissas, {.axis = 1, .start = 2 * next, .stop = 2 * next + 2}),
                  slice(all.exponents, own), slice(all.ulps, own)};
    ++next;
  }
  return columns;
}

bool TableInputs::has_rounded() const {
  return std::ranges::any_of(digits_, [](const auto& digits) { return digits && digits->rounded; });
}

Tensor category_bits(const Tensor& hashes, const std::string& column, const Categories& categories,
                     const std::optional<Tensor>& usable) {
  std::vector<std::int64_t> known;
  std::vector<std::int64_t> respelled;
  std::vector<std::int64_t> takes_others;
  for (const std::string& text : categories) {
    known.push_back(text_key(text)[0]);
    const std::string other = other_spelling(text).value_or(text);
    respelled.push_back(std::ranges::count(categories, other) == 0 ? text_key(other)[0]
                                                                   : known.back());
    takes_others.push_back(text.empty() ? 1 : 0);
  }
  Tensor bits = hashes == constant(known);
  if (respelled != known) bits = bits | (hashes == constant(respelled));
  const Tensor unknown = sum(to_integer(bits), {.axes = {1}, .keepdims = true}) == 0;
  if (std::ranges::count(categories, "") > 0)
    return bits | (unknown & to_bit(constant(takes_others)));
  const std::string check = fmt::format(
      "how many cells of {} are not in its dictionary, where case matters", printable(column));
  const Tensor zero = apply(ops::check_range(), {count(usable ? *usable & unknown : unknown)},
                            {{"low", 0.0}, {"high", 0.0}}, check);
  return bits ^ to_bit(zero);
}

}  // namespace mpc::analytics
