#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/joint/layout.h"
#include "analytics/joint/people.h"
#include "analytics/models/model.h"
#include "tables/sources/owners_columns.h"
#include "tercet/dictionary.h"

// Columns of text, as features and as groups.
namespace mpc::analytics {

/// The texts of a column, with a slot for each in each file that has it. See
/// `ColumnForm::categories`.
struct CategorySlots {
  /// [slots, 2], [slots, 1] and [slots, text_words].
  Tensor hashes;
  Tensor rows;
  Tensor texts;
};
/// From tensors in that form.
CategorySlots slots_in(const std::vector<Tensor>& tables);

/// A column whose categories only the data can tell.
class TextColumn {
 public:
  /// A column of a table that a model reads whole, with those dictionaries. Unless it was `asked`
  /// for as categories, the owner of a file refuses what looks like other data.
  TextColumn(Session& session, const Table& table, const Dictionaries& dictionaries,
             const std::string& name, bool asked);

  /// [rows, 1]: its `hash_words`.
  const Tensor& hashes() const { return hashes_; }

  /// Opens the categories that are common in the usable rows, whose hashes are `used`, and
  /// writes them to `column` in the order of their bytes. The rest are merged into "", which comes
  /// last; or, if they are still too few and `may_hide` is set, into the first. Returns the bits of
  /// each row's category, as [rows, categories].
  Tensor open(DisclosureLog& disclosure_log, const Tensor& used, const People& people,
              bool may_hide, Column& column) const;

 private:
  Tensor common_hashes(const Tensor& used, const People& people) const;

  Tensor hashes_;
  std::vector<tables::OwnersColumns> owners_;
  /// Whether the table has all the rows of its owners' files.
  bool whole_files_;
  CategorySlots slots_;
};

/// Those with which new rows of a model's features are read.
Dictionaries dictionaries_in(const Schema& schema);

/// Which columns had categories merged, and which have two that are spelled almost alike.
std::vector<std::string> category_warnings(const Schema& schema);

/// The number that a category spells, if any.
std::optional<double> number_in(const std::string& text);
/// A warning if two of a column's values differ only in case, or in how a number is written.
std::optional<std::string> spelling_warning(const std::string& column, const Categories& values);

/// A dictionary's tokens, and then "" if it has an id for unknown ones.
Categories categories_of(const Dictionary& dictionary);
/// The same from a word list, or from a description if the path ends in .pb or .binpb.
Categories read_categories(const std::string& path);

}  // namespace mpc::analytics
