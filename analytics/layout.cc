#include "analytics/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "mpc/io/names.h"
#include "mpc/runtime/session_tables.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

void require_at_most(std::int64_t limit, std::int64_t count, const char* things) {
  if (count <= limit) return;
  throw LimitError(fmt::format("the data has at least {} {}, and the limit is {}; use fewer", count,
                               things, limit));
}

std::vector<Party> owners_of(const std::vector<std::string>& paths, std::vector<Party> owners) {
  if (paths.empty()) throw InputError("there is no data; name at least one CSV file");
  require_at_most(max_files, std::ssize(paths), "files");
  if (!owners.empty() && owners.size() != paths.size()) {
    throw InputError(fmt::format("there are {} files but {} owners; give one for each, or none",
                                 paths.size(), owners.size()));
  }
  while (owners.size() < paths.size()) {
    owners.push_back(all_parties.at(owners.size() % all_parties.size()));
  }
  return owners;
}

std::set<std::string> keys_of(const std::vector<std::string>& names) {
  std::set<std::string> keys;
  for (const std::string& name : names) keys.insert(name_key(name));
  return keys;
}

// Explains why `odd` keeps the files from being stacked under `first`.
std::string difference(const Part& first, const Part& odd) {
  for (const auto& [has, lacks] : {std::pair{&first, &odd}, std::pair{&odd, &first}}) {
    for (const std::string& name : has->table.columns) {
      if (!has_column(*lacks, name)) return fmt::format("{} has no column '{}'", lacks->path, name);
    }
  }
  return fmt::format("{} has other columns than {}", odd.path, first.path);
}

void require_side_by_side(const std::vector<Part>& parts, const Part& odd) {
  for (auto right = parts.begin(); right != parts.end(); ++right) {
    for (auto left = parts.begin(); left != right; ++left) {
      for (const std::string& name : left->table.columns) {
        if (!has_column(*right, name)) continue;
        throw InputError(fmt::format(
            "{} and {} both have a column '{}', so the files cannot lie side by side, and {}, so "
            "they cannot be stacked; give all files the same columns, or remove the common ones",
            left->path, right->path, name, difference(parts.front(), odd)));
      }
    }
  }
  for (const Part& part : parts) {
    if (part.table.rows == parts.front().table.rows) continue;
    throw InputError(fmt::format(
        "{} has {} rows but {} has {}; files with different columns lie side by side, so they "
        "need the same rows in the same order",
        parts.front().path, parts.front().table.rows, part.path, part.table.rows));
  }
}

}  // namespace

bool has_column(const Part& part, const std::string& name) {
  return part.keys.contains(name_key(name));
}

Layout lay_out(Session& session, const std::vector<std::string>& paths,
               const std::vector<Party>& owners, const std::vector<std::string>& wanted,
               std::vector<CsvFormat> formats) {
  if (formats.empty()) formats.resize(paths.size());
  std::vector<TableInfo> tables;
  for (const Party owner : owners_of(paths, owners)) {
    tables.push_back(
        inspect_table(session, owner, paths[tables.size()], formats.at(tables.size())));
  }
  Layout layout = lay_out(tables, paths, owners, wanted);
  for (Part& part : layout.parts) part.format = formats.at(part.position);
  return layout;
}

Layout lay_out(const std::vector<TableInfo>& tables, const std::vector<std::string>& paths,
               const std::vector<Party>& owners, const std::vector<std::string>& wanted) {
  const std::vector<Party> parties = owners_of(paths, owners);
  if (tables.size() != paths.size()) {
    throw InputError(fmt::format("there are {} files but {} tables; give one for each",
                                 paths.size(), tables.size()));
  }
  const std::set<std::string> wanted_keys = keys_of(wanted);
  Layout layout;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    TableInfo table = tables[i];
    if (table.rows < 1) throw InputError(fmt::format("{} has no rows; add some", paths[i]));
    std::erase_if(table.columns, [&](const std::string& name) {
      return !wanted.empty() && !wanted_keys.contains(name_key(name));
    });
    if (table.columns.empty()) continue;
    require_at_most(max_rows, table.rows, "rows");
    require_at_most(max_columns, std::ssize(table.columns), "columns");
    std::set<std::string> keys = keys_of(table.columns);
    layout.parts.push_back({i, paths[i], parties[i], std::move(table), std::move(keys)});
  }
  if (layout.parts.empty()) return layout;

  const Part& first = layout.parts.front();
  const auto odd =
      std::ranges::find_if(layout.parts, [&](const Part& part) { return part.keys != first.keys; });
  layout.stacked = layout.parts.size() > 1 && odd == layout.parts.end();
  if (layout.stacked) {
    layout.columns = first.table.columns;
    for (const Part& part : layout.parts) layout.rows += part.table.rows;
  } else {
    layout.rows = first.table.rows;
    for (const Part& part : layout.parts) {
      std::ranges::copy(part.table.columns, std::back_inserter(layout.columns));
    }
  }
  require_at_most(max_rows, layout.rows, "rows");
  require_at_most(max_columns, std::ssize(layout.columns), "columns");
  require_at_most(max_cells, layout.rows * std::ssize(layout.columns), "cells");
  if (odd != layout.parts.end()) require_side_by_side(layout.parts, *odd);
  return layout;
}

std::int64_t column_position(const Layout& layout, const std::string& name) {
  const auto found = std::ranges::find(layout.columns, name_key(name), name_key);
  if (found != layout.columns.end()) return found - layout.columns.begin();
  throw InputError(fmt::format("no file has a column '{}'; choose one of: {}", name,
                               fmt::join(layout.columns, ", ")));
}

std::vector<Party> column_owners(const Layout& layout, const std::string& name) {
  std::set<Party> owners;
  for (const Part& part : layout.parts) {
    if (has_column(part, name)) owners.insert(part.owner);
  }
  return {owners.begin(), owners.end()};
}

}  // namespace mpc::analytics
