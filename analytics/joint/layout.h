#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "mpc/io/columns/columns.h"
#include "tercet/party.h"
#include "tercet/session.h"

namespace mpc::analytics {

/// The most files, rows, columns and cells that one joint table may have.
inline constexpr std::int64_t max_files = 100;
inline constexpr std::int64_t max_rows = 1'000'000;
inline constexpr std::int64_t max_columns = 500;
inline constexpr std::int64_t max_cells = 10'000'000;

/// One party's file.
struct Part {
  /// Among the files that were given.
  std::size_t position = 0;
  std::string path;
  Party owner;
  TableInfo table;
  /// The `name_key` of each column.
  std::set<std::string> keys;
  CsvFormat format{};
  /// With the columns that were left out, but without the key.
  std::vector<std::string> header{};
  /// What this file calls the key.
  std::optional<std::string> key{};
  /// Of files that are paired by position unasked, the columns that may be a forgotten key.
  std::vector<std::string> possible_keys{};
};

/// The texts that a column may hold. "" stands for any other.
using Categories = std::vector<std::string>;
/// By `name_key`, for the columns that are read as categories.
using Dictionaries = std::map<std::string, Categories>;

/// How several files make one table. All of it is public.
struct Layout {
  std::vector<Part> parts;
  /// The files have the same columns and follow each other. Otherwise they lie side by side.
  bool stacked = false;
  /// Side by side, rows belong together if they have the same key. Otherwise, the same number.
  bool joined = false;
  /// The column that names each row, as the first file calls it. No other list here has it.
  std::optional<std::string> key{};
  /// The joint table's columns: the first file's if stacked, and otherwise every file's in turn.
  std::vector<std::string> columns;
  /// Of a join, at most.
  std::int64_t rows = 0;
  Dictionaries dictionaries{};
};

/// What a command takes from the files.
struct Selection {
  /// If there are any, the others are left out.
  std::vector<std::string> columns{};
  /// As in `TrainOptions`.
  std::optional<std::string> key{};
  std::vector<std::string> file_keys{};
  bool by_position = false;
  /// The columns that were asked for by name, and so are no forgotten key.
  std::vector<std::string> values{};
  /// The rows are not held, so `require_rows_fit` is left to the caller.
  bool streamed = false;
  /// Whether files that differ only in other columns are stacked although they have a key, and one
  /// that has no key and none of the columns is left out. That could count a record twice, or not
  /// at all, so it is only for predictions.
  bool lenient = false;
};

/// Every column, with the rows paired as a command's options say.
template <class Options>
Selection pairing_of(const Options& options) {
  return {.key = options.key, .file_keys = options.file_keys, .by_position = options.by_position};
}

/// Fits files together, given the table of each. Without `owners` they belong to parties 0, 1 and 2
/// in turn. Throws InputError if they do not fit, and LimitError past the limits above.
Layout lay_out(const std::vector<TableInfo>& tables, const std::vector<std::string>& paths,
               const std::vector<Party>& owners = {}, const Selection& selection = {});

/// The same, after each owner has inspected its own files. There is a format for each, or none.
Layout lay_out(Session& session, const std::vector<std::string>& paths,
               const std::vector<Party>& owners = {}, const Selection& selection = {},
               std::vector<CsvFormat> formats = {});

/// Throws LimitError for too many rows, columns or cells, with each category as a column.
void require_rows_fit(const Layout& layout);
void require_cells_fit(std::int64_t rows, std::int64_t columns);
/// Throws InputError if a part is an upload. `what` ends in a verb, such as "--key needs".
void require_file(const Part& part, std::string_view what);
/// Throws InputError if the `column` of an `option` is the key.
void require_not_the_key(const std::optional<std::string>& key, std::string_view option,
                         const std::string& column);

/// Whether a column holds text in every file that has it.
bool holds_text(const Layout& layout, const std::string& name);
/// A column's dictionary; none if it holds numbers.
const Categories& categories_in(const Dictionaries& dictionaries, const std::string& name);
/// What a model reads for a column: its name, or "name=category" for each but the first.
std::vector<std::string> inputs_for(const std::string& name, const Categories& categories);
std::vector<std::string> inputs_for(const Dictionaries& dictionaries,
                                    const std::vector<std::string>& names);

/// Whether a file has a column of that name.
bool has_column(const Part& part, const std::string& name);

/// The position of a column in the joint table. Throws InputError if there is none of that name.
std::int64_t column_position(const Layout& layout, const std::string& name);

/// Throws likewise for any of the `names` but a key.
void require_columns(const Layout& layout, const std::vector<std::string>& names);

/// The parties that hold some of a column, in ascending order.
std::vector<Party> column_owners(const Layout& layout, const std::string& name);

}  // namespace mpc::analytics
