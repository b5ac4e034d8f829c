#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/layout.h"
#include "analytics/ledger.h"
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
CategorySlots feed_categories(Session& session, const Layout& layout, const std::string& column,
                              std::int64_t most, ColumnForm form = ColumnForm::categories);

/// Opens the set of a column's categories to everyone, in the order of their bytes. It does not
/// show which file has which, nor how often. Unless they were `asked` for, an owner refuses what
/// looks like other data.
Categories joint_dictionary(Ledger& ledger, const Layout& layout, const std::string& column,
                            bool asked);

/// The number that a category spells, if any.
std::optional<double> number_in(const std::string& text);
/// A warning if two of a column's values differ only in case, or in how a number is written.
std::optional<std::string> spelling_warning(const std::string& column, const Categories& values);

/// A dictionary's tokens, and then "" if it has an id for unknown ones.
Categories categories_of(const Dictionary& dictionary);
/// The same from a word list, or from a description if the path ends in .pb or .binpb.
Categories read_categories(const std::string& path);

}  // namespace mpc::analytics
