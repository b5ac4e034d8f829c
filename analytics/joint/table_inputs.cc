#include "analytics/joint/table_inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analytics/joint/people.h"
#include "analytics/joint/usable_rows.h"
#include "analytics/models/long_numbers.h"
#include "analytics/models/scaled_columns.h"
#include "analytics/precision.h"
#include "analytics/with_context.h"
#include "mpc/core/text_key.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/io/names.h"
#include "mpc/io/printable.h"
#include "tables/plan/keys.h"
#include "tercet/compare.h"
#include "tercet/statistics.h"

namespace mpc::analytics {
namespace {

static_assert(digit_bits == low_word_shift);

// Fixed point has far fewer digits than `require_digits` asks of an owner's column, for rounding at
// its very worst. With these on top, a computed column passes if its spread is 2^10 ulps or more.
constexpr int rounding_allowance = 18;

Tensor usable_within_limits(Session& session, const Table& table,
                            const Dictionaries& dictionaries) {
  require_cells_fit(
      table.places(),
      std::max(std::ssize(table.all()), std::ssize(inputs_for(dictionaries, table.columns()))));
  return usable_rows(session, table, dictionaries);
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

TableInputs::TableInputs(DisclosureLog& disclosure_log, const Table& table,
                         Dictionaries dictionaries)
    : dictionaries_(std::move(dictionaries)),
      usable_(usable_within_limits(disclosure_log.session(), table, dictionaries_)) {
  if (const auto owners = tables::owners_columns(disclosure_log.session(), table);
      !owners.empty()) {
    by_owners_ = true;
    all_ = pool(disclosure_log, owners, dictionaries_);
    if (all_) rows_.push_back(all_->mantissas);
    note_positions(table.columns());
    return;
  }
  const Tensor usable = reshape(usable_, {-1});
  for (const mpc::Column& column : table.all()) {
    const Categories& categories = categories_in(dictionaries_, column.name());
    if (categories == Categories{""}) continue;
    Shared& shared = shared_.emplace_back(Shared{column.name(), {}});
    rows_.push_back(categories.empty()
                        ? shared.digits.emplace(tables::digits_of(column, usable)).words
                        : tables::or_else(usable, hash_words(column), text_key(categories[0])[0]));
  }
}

bool TableInputs::has_rounded() const {
  return std::ranges::any_of(
      shared_, [](const Shared& column) { return column.digits && column.digits->rounded; });
}

void TableInputs::settle(DisclosureLog& disclosure_log, const std::vector<Tensor>& rows) {
  if (by_owners_) {
    if (all_) all_->mantissas = rows.at(0);
    return;
  }
  std::vector<Columns> blocks;
  std::vector<std::string> names;
  std::vector<std::string> numbers;
  std::vector<Tensor> words;
  std::vector<std::int64_t> units;
  std::vector<std::int64_t> ulps;
  auto own = rows.begin();
  for (const auto& [name, digits] : shared_) {
    if (digits) {
      numbers.push_back(name);
      words.push_back(*own++);
      units.push_back(digits->exponent);
      ulps.push_back(digits->rounded ? digits->exponent - rounding_allowance : -exact_bits);
      continue;
    }
    const Tensor found =
        category_bits(as_key_words(*own++), name, categories_in(dictionaries_, name));
    const Tensor bits = with_context(
        "a category is unknown; correct it, drop its rows, or train with it in `dictionaries`",
        [&] { return disclosure_log.keep("categories", found); });
    if (bits.shape()[1] == 1) continue;
    names.push_back(name);
    blocks.push_back(indicator_columns(slice(bits, {.axis = 1, .start = 1})));
  }
  if (!words.empty())
    blocks.push_back(floating_columns(disclosure_log, concat(words, {.axis = 1}), units, ulps));
  names.insert(names.end(), numbers.begin(), numbers.end());
  note_positions(names);
  if (!blocks.empty()) all_ = side_by_side(blocks);
}

void TableInputs::note_positions(const std::vector<std::string>& names) {
  std::int64_t next = 0;
  for (const std::string& name : names) {
    std::vector<std::int64_t>& own = positions_[name_key(name)];
    own.resize(inputs_for(name, categories_in(dictionaries_, name)).size());
    for (std::int64_t& position : own) position = next++;
  }
}

Columns TableInputs::select(const std::vector<std::string>& names) const {
  std::vector<std::int64_t> chosen;
  for (const std::string& name : names) {
    if (const auto own = positions_.find(name_key(name)); own != positions_.end())
      chosen.insert(chosen.end(), own->second.begin(), own->second.end());
  }
  return take_columns(all_.value(), chosen);
}

Tensor hash_words(const mpc::Column& column) {
  return slice(keys_of(column, tables::Spelling::as_written).words, {.axis = 1, .stop = 1});
}

Tensor category_bits(const Tensor& hashes, const std::string& column,
                     const Categories& categories) {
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
  const Tensor zero =
      apply(ops::check_range(), {count(unknown)}, {{"low", 0.0}, {"high", 0.0}}, check);
  return bits ^ to_bit(zero);
}

}  // namespace mpc::analytics
