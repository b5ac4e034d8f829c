#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/joint/layout.h"
#include "analytics/joint/matching.h"
#include "analytics/joint/people.h"
#include "analytics/models/model.h"
#include "tercet/dictionary.h"

// Columns of text, as features and as groups.
namespace mpc::analytics {

/// The most categories that a feature may have in one file.
inline constexpr std::int64_t max_categories = 100;

/// The texts of a column, with a slot for each in each file that has it. See
/// `ColumnForm::categories`.
struct CategorySlots {
  /// [slots, 2], [slots, 1] and [slots, text_words].
  Tensor hashes;
  Tensor rows;
  Tensor texts;
};
/// How many slots a file has, whatever it holds, if it may have `most` categories.
std::int64_t slots_of(const Part& part, std::int64_t most);
/// If `complete`, only the rows count that miss no value in their file.
CategorySlots feed_categories(Session& session, const Layout& layout, const std::string& column,
                              std::int64_t most, ColumnForm form = ColumnForm::categories,
                              bool complete = false);

/// A column whose categories only the data can tell.
class TextColumn {
 public:
  /// Has the owners share its texts. Unless they were `asked` for as categories, an owner refuses
  /// what looks like other data.
  TextColumn(Session& session, const Matching& matching, const std::string& name, bool asked);
  /// Of a `Table`, whose usable rows have these `hashes`.
  TextColumn(const mpc::Column& column, const Tensor& hashes);

  /// [rows, 1]: a word of the hash of each text in the joint table.
  const Tensor& hashes() const { return hashes_; }

  /// Opens the categories that are common in the usable rows, whose hashes are `used`, and
  /// writes them to `column` in the order of their bytes. The rest are merged into "", which comes
  /// last; or, if they are still too few and `may_hide` is set, into the first. Returns the bits of
  /// each row's category, as [rows, categories].
  Tensor open(DisclosureLog& disclosure_log, const Tensor& used, const People& people,
              bool may_hide, Column& column) const;

 private:
  Tensor common_hashes(const Tensor& used, const People& people) const;

  CategorySlots slots_;
  Tensor hashes_;
  /// Of files.
  const Layout* layout_ = nullptr;
};

/// The dictionary with which an owner reads new rows of a model's column.
Categories reading_of(const Column& column);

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
