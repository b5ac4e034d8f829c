#include "analytics/joint/categories.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "analytics/disclosures.h"
#include "analytics/joint/table_inputs.h"
#include "mpc/core/text_key.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/io/names.h"
#include "mpc/ops/builtin.h"
#include "tables/plan/plan.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/relational.h"

namespace mpc::analytics {
namespace {

// Only the rows count that miss no value in their file.
std::vector<Tensor> share_categories(const std::vector<tables::OwnersColumns>& all,
                                     const Dictionaries& dictionaries, const std::string& name,
                                     bool asked) {
  const tables::OwnersColumns& columns = *std::ranges::find_if(
      all, [&](const auto& each) { return std::ranges::count(each.names, name) > 0; });
  const auto position = std::ranges::find(columns.names, name) - columns.names.begin();
  return columns.blocks([&](const tables::OwnersTable& file, const std::vector<std::string>& own) {
    ColumnSource cells{.columns = own,
                       .form = asked ? ColumnForm::categories : ColumnForm::guessed_categories,
                       .dictionaries = dictionaries_of(columns, dictionaries)};
    cells.columns.insert(cells.columns.begin(), own[position]);
    cells.dictionaries.emplace(cells.dictionaries.begin());
    return file.share("categories of " + name, file.category_slots(),
                      tables::categories_declaration(), cells);
  });
}

}  // namespace

CategorySlots slots_in(const std::vector<Tensor>& tables) {
  const Tensor all = concat(tables);
  return {.hashes = slice(all, {.axis = 1, .stop = 2}),
          .rows = slice(all, {.axis = 1, .start = 2, .stop = 3}),
          .texts = slice(all, {.axis = 1, .start = 3})};
}

TextColumn::TextColumn(Session& session, const Table& table, const Dictionaries& dictionaries,
                       const std::string& name, bool asked)
    : hashes_(hash_words(table[name])),
      owners_(tables::owners_columns(session, table)),
      whole_files_(!owners_.empty() && !table.rows()->kept),
      slots_(slots_in(owners_.empty() ? table[name].cells()->labels()
                                      : share_categories(owners_, dictionaries, name, asked))) {}

// In ascending order, and then zeros. If each complete row of a file is usable, and is another
// person, the owners' totals spare the sort.
Tensor TextColumn::common_hashes(const Tensor& used, const People& people) const {
  const bool all_usable =
      whole_files_ && (owners_.size() == 1 || used.shape()[0] == hashes_.shape()[0]);
  if (!people.one_row_each() || !all_usable) {
    return people.occurrence(reshape(used, {-1}), slots_.hashes.shape()[0]).common;
  }
  const Tensor hashes = column_of(slots_.hashes, 0);
  const Groups groups({hashes});
  return filter(groups.first(hashes),
                groups.sum(wrapping(column_of(slots_.rows, 0))) >= people.least())
      .rows;
}

Tensor TextColumn::open(DisclosureLog& disclosure_log, const Tensor& used, const People& people,
                        bool may_hide, Column& column) const {
  const auto opened = [&](const std::string& output, const Tensor& value) {
    return disclosure_log.run(Program("dictionary").reveal(output, value, to_everyone()))
        .at(output);
  };
  const Tensor hashes = as_key_words(used);
  // A text may be in the slots of several files, and zero finds an empty slot.
  const Tensor texts = apply(
      ops::join_rows(), {common_hashes(hashes, people), column_of(slots_.hashes, 0), slots_.texts});
  const std::vector<std::int64_t> words = opened(dictionary_output(column.name), texts).integers();
  Categories& categories = column.categories = {};
  for (std::size_t start = 0; start < words.size(); start += text_words) {
    categories.push_back(unpack_text(std::span(words).subspan(start, text_words)));
  }
  std::erase(categories, "");
  std::ranges::sort(categories);
  require_cells_fit(used.shape()[0], std::ssize(categories) - 1);
  if (categories.empty()) {
    categories = {""};
    column.merged = true;
    return broadcast_to(to_bit(constant(1)), used.shape());
  }

  std::vector<std::int64_t> common;
  for (const std::string& text : categories) common.push_back(text_key(text)[0]);
  const Tensor bits = disclosure_log.keep("categories", hashes == constant(common));
  const Tensor rare = sum(to_integer(bits), {.axes = {1}, .keepdims = true}) == 0;
  const std::string output = rare_output(column.name);
  column.merged = opened(output, sum(to_integer(rare)) > 0).item() != 0;
  if (!column.merged) return bits;
  // A column of its own for so few would let the model fit each of them exactly.
  if (may_hide && opened(output, people.count(reshape(rare, {-1})) < people.least()).item() != 0) {
    return concat(
        {slice(bits, {.axis = 1, .stop = 1}) | rare, slice(bits, {.axis = 1, .start = 1})},
        {.axis = 1});
  }
  categories.emplace_back();
  return concat({bits, rare}, {.axis = 1});
}

// The first category has no input, so it needs no name to be read.
Dictionaries dictionaries_in(const Schema& schema) {
  Dictionaries all;
  for (const Column& feature : schema.features) {
    if (feature.categories.empty()) continue;
    Categories& categories = all[name_key(feature.name)] = feature.categories;
    if (feature.merged && std::ranges::count(categories, "") == 0) categories.front().clear();
  }
  return all;
}

std::vector<std::string> category_warnings(const Schema& schema) {
  std::vector<Column> columns = schema.features;
  columns.push_back(schema.label);
  std::vector<std::string> warnings;
  for (const Column& column : columns) {
    const Categories& categories = column.categories;
    if (const auto warning = spelling_warning(column.name, categories))
      warnings.push_back(*warning);
    if (!column.merged) continue;
    std::string fate = "those count as one, '(other)'";
    if (!categories.at(0).empty() && !categories.back().empty()) {
      fate = fmt::format("those count as '{}', the baseline", categories.front());
    } else if (categories == Categories{""}) {
      fate = "since it has no others, the model does not use it";
    }
    warnings.push_back(fmt::format(
        "the column '{}' has values that too few people share for them to be opened, and {}",
        column.name, fate));
  }
  if (std::ranges::count(schema.classes, other_class) > 0) {
    warnings.push_back(
        fmt::format("the label '{}' has classes that too few people share for them to be opened, "
                    "and those count as one, '(other)'",
                    schema.label.name));
  }
  return warnings;
}

std::optional<double> number_in(const std::string& text) {
  Decimal number;
  return number.read(text, '.') || number.read(text, ',') ? number.real() : std::nullopt;
}

std::optional<std::string> spelling_warning(const std::string& column, const Categories& values) {
  std::map<std::string, std::string> spellings;
  for (const std::string& value : values) {
    const std::optional<double> number = number_in(value);
    const auto [first, added] =
        spellings.emplace(number ? fmt::format("{}", *number) : name_key(value), value);
    if (added) continue;
    return fmt::format(
        "in the column '{}', '{}' and '{}' count as different; if they are not, write them alike "
        "in "
        "every file",
        column, first->second, value);
  }
  return std::nullopt;
}

Categories categories_of(const Dictionary& dictionary) {
  Categories categories;
  for (std::int64_t id = 0; id < dictionary.size(); ++id) {
    const std::string& token = dictionary.reverse_lookup(id);
    if (!token.empty()) categories.push_back(composed(token));
  }
  if (dictionary.lookup("") >= 0) categories.emplace_back();
  return categories;
}

Categories read_categories(const std::string& path) {
  if (!path.ends_with(".pb") && !path.ends_with(".binpb")) {
    return categories_of(Dictionary::from_word_list(path));
  }
  constexpr std::uintmax_t most_bytes = 1 << 20;
  std::error_code error;
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::file_size(path, error) > most_bytes) {
    throw InputError(fmt::format("the dictionary {} is no readable file of at most 1 MiB", path));
  }
  return categories_of(
      Dictionary::from_description(std::string(std::istreambuf_iterator<char>(file), {})));
}

}  // namespace mpc::analytics
