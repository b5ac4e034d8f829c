#include "analytics/categories.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "analytics/matching.h"
#include "analytics/phrases.h"
#include "mpc/io/names.h"
#include "mpc/io/text_columns.h"
#include "tercet/error.h"
#include "tercet/relational.h"

namespace mpc::analytics {

std::int64_t slots_of(const Part& part, std::int64_t most) {
  return std::min(part.table.rows, most) + 1;
}

CategorySlots feed_categories(Session& session, const Layout& layout, const std::string& column,
                              std::int64_t most, ColumnForm form) {
  std::vector<Tensor> tables;
  for (const Part& part : layout.parts) {
    if (!has_column(part, column)) continue;
    tables.push_back(feed_part(session, part, "categories", {slots_of(part, most), 3 + text_words},
                               {.bounds = {0, 0x1p56}, .kind = Kind::integer},
                               {.columns = {column}, .form = form}));
  }
  const Tensor all = concat(tables);
  return {.hashes = slice(all, {.axis = 1, .stop = 2}),
          .rows = slice(all, {.axis = 1, .start = 2, .stop = 3}),
          .texts = slice(all, {.axis = 1, .start = 3})};
}

Categories joint_dictionary(Ledger& ledger, const Layout& layout, const std::string& column,
                            bool asked) {
  const CategorySlots slots =
      feed_categories(ledger.session(), layout, column, max_categories,
                      asked ? ColumnForm::categories : ColumnForm::guessed_categories);
  const Groups groups({column_of(slots.hashes, 0), column_of(slots.hashes, 1)});
  const std::string output = dictionary_output(column);
  const std::vector<std::int64_t> words =
      ledger.run(Program("dictionary").reveal(output, groups.first(slots.texts), to_everyone()))
          .at(output)
          .integers();
  Categories categories;
  for (std::size_t start = 0; start < words.size(); start += text_words) {
    categories.push_back(unpack_text(std::span(words).subspan(start, text_words)));
  }
  std::erase(categories, "");
  std::ranges::sort(categories);
  if (!categories.empty()) return categories;
  throw InputError(
      fmt::format("the column '{}' is missing in every row; leave it out of --columns", column));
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
