#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "mpc/io/columns.h"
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
};

/// How several files make one table. All of it is public.
struct Layout {
  std::vector<Part> parts;
  /// The files have the same columns and follow each other. Otherwise they lie side by side.
  bool stacked = false;
  /// The joint table's columns: the first file's if stacked, and otherwise every file's in turn.
  std::vector<std::string> columns;
  std::int64_t rows = 0;
};

/// Fits files together, given the table of each. Without `owners` they belong to parties 0, 1 and 2
/// in turn. Throws InputError if they do not fit, and LimitError past the limits above.
/// If any columns are `wanted`, the others are left out, and so is a file that has none of them.
Layout lay_out(const std::vector<TableInfo>& tables, const std::vector<std::string>& paths,
               const std::vector<Party>& owners = {}, const std::vector<std::string>& wanted = {});

/// The same, after each owner has inspected its own files. There is a format for each, or none.
Layout lay_out(Session& session, const std::vector<std::string>& paths,
               const std::vector<Party>& owners = {}, const std::vector<std::string>& wanted = {},
               std::vector<CsvFormat> formats = {});

/// Whether a file has a column of that name.
bool has_column(const Part& part, const std::string& name);

/// The position of a column in the joint table. Throws InputError if there is none of that name.
std::int64_t column_position(const Layout& layout, const std::string& name);

/// The parties that hold some of a column, in ascending order.
std::vector<Party> column_owners(const Layout& layout, const std::string& name);

}  // namespace mpc::analytics
