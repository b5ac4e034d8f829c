#include "analytics/joint/layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <span>

#include "mpc/io/names.h"
#include "mpc/session/session_tables.h"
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
  for (const std::string& path : paths) {
    if (std::ranges::count(paths, path) == 1) continue;
    throw InputError(
        fmt::format("{} is given twice, so its rows would count twice; give it once", path));
  }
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

void remove_key(TableInfo& table, const std::string& path, const std::string& key) {
  if (std::erase_if(table.columns, [&](const auto& name) { return same_name(name, key); }) > 0)
    return;
  throw InputError(
      fmt::format("{} has no column '{}', the `key`; its columns are {}. Where the key has other "
                  "names, give `key` once for each file",
                  path, key, fmt::join(table.columns, ", ")));
}

void check_pairing(const Selection& selection, std::size_t files) {
  if (selection.key && selection.by_position) {
    throw InputError("`key` and `by_position` are two ways to pair rows; give one of them");
  }
  const std::vector<std::string>& names = selection.file_keys;
  if (names.empty() || (names.size() == files && names.front() == selection.key)) return;
  throw InputError(
      fmt::format("`key` is given {} times for {} file(s); give it once, or once for each file",
                  names.size(), files));
}

// A key needs other columns to name. A few whole numbers often differ by chance, so those that a
// model reads are suspected only in a longer file.
std::vector<std::string> possible_keys(const Part& part, const Selection& selection) {
  constexpr std::int64_t few_rows = 20;
  if (selection.by_position || part.table.rows < 2 || part.header.size() < 2) return {};
  std::set<std::string> values = keys_of(selection.values);
  if (part.table.rows < few_rows) values.merge(keys_of(selection.columns));
  std::vector<std::string> names = part.header;
  std::erase_if(names, [&](const std::string& name) { return values.contains(name_key(name)); });
  return names;
}

// Explains why the files are not stacked.
std::string difference(const std::vector<Part>& parts) {
  for (const Part& has : parts) {
    for (const Part& lacks : parts) {
      const std::set<std::string> keys = keys_of(lacks.header);
      for (const std::string& name : has.header) {
        if (!keys.contains(name_key(name)))
          return fmt::format("{} has no column '{}'", lacks.path, name);
      }
    }
  }
  return "they differ";
}

// Without a key, even a common column that is left out may be what the rows should be matched on.
void require_side_by_side(const Layout& layout, bool by_position) {
  const std::vector<Part>& parts = layout.parts;
  std::map<std::string, const Part*> holders;
  for (const Part& part : parts) {
    for (const std::string& name :
         layout.joined || by_position ? part.table.columns : part.header) {
      const auto [holder, added] = holders.emplace(name_key(name), &part);
      if (added) continue;
      throw InputError(fmt::format(
          "{} and {} both have a column '{}', so the files cannot lie side by side, and {}, so "
          "they cannot be stacked; give all files the same columns, or {}",
          holder->second->path, part.path, name, difference(parts),
          layout.key ? "rename the common one" : "join them on a common one with `key`"));
    }
  }
  for (const Part& part : parts) {
    if (layout.joined || part.table.rows == parts.front().table.rows) continue;
    throw InputError(fmt::format(
        "{} has {} rows but {} has {}; files with different columns lie side by side, so they "
        "need the same rows in the same order, or a `key`",
        parts.front().path, parts.front().table.rows, part.path, part.table.rows));
  }
}

}  // namespace

bool has_column(const Part& part, const std::string& name) {
  return part.keys.contains(name_key(name));
}

Layout lay_out(Session& session, const std::vector<std::string>& paths,
               const std::vector<Party>& owners, const Selection& selection,
               std::vector<CsvFormat> formats) {
  if (formats.empty()) formats.resize(paths.size());
  std::vector<TableInfo> tables;
  for (const Party owner : owners_of(paths, owners)) {
    tables.push_back(
        inspect_table(session, owner, paths[tables.size()], formats.at(tables.size())));
  }
  Layout layout = lay_out(tables, paths, owners, selection);
  for (Part& part : layout.parts) part.format = formats.at(part.position);
  return layout;
}

Layout lay_out(const std::vector<TableInfo>& tables, const std::vector<std::string>& paths,
               const std::vector<Party>& owners, const Selection& selection) {
  const std::vector<Party> parties = owners_of(paths, owners);
  if (tables.size() != paths.size()) {
    throw InputError(fmt::format("there are {} files but {} tables; give one for each",
                                 paths.size(), tables.size()));
  }
  check_pairing(selection, paths.size());
  const std::set<std::string> wanted_keys = keys_of(selection.columns);
  Layout layout;
  layout.key = selection.key;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    TableInfo table = tables[i];
    if (table.rows < 1) throw InputError(fmt::format("{} has no rows; add some", paths[i]));
    const std::optional<std::string> key =
        selection.file_keys.empty() ? selection.key : selection.file_keys[i];
    if (key) remove_key(table, paths[i], *key);
    std::vector<std::string> header = table.columns;
    std::erase_if(table.columns, [&](const std::string& name) {
      return !wanted_keys.empty() && !wanted_keys.contains(name_key(name));
    });
    if (table.columns.empty() && !selection.key && selection.lenient) continue;
    if (!selection.streamed) require_at_most(max_rows, table.rows, "rows");
    require_at_most(max_columns, std::ssize(table.columns), "columns");
    std::set<std::string> keys = keys_of(table.columns);
    layout.parts.push_back(
        {i, paths[i], parties[i], std::move(table), std::move(keys), {}, std::move(header), key});
  }
  if (layout.parts.empty()) return layout;

  const Part& first = layout.parts.front();
  const bool whole_headers = selection.key && !selection.lenient;
  layout.stacked =
      layout.parts.size() > 1 && std::ranges::all_of(layout.parts, [&](const Part& part) {
        return whole_headers ? keys_of(part.header) == keys_of(first.header)
                             : part.keys == first.keys;
      });
  if (layout.stacked) {
    layout.columns = first.table.columns;
    for (const Part& part : layout.parts) layout.rows += part.table.rows;
  } else {
    layout.joined = selection.key && layout.parts.size() > 1;
    for (Part& part : layout.parts) {
      if (layout.joined) require_file(part, "`key` needs");
      if (!selection.key) part.possible_keys = possible_keys(part, selection);
      layout.rows = std::max(layout.rows, part.table.rows);
      std::ranges::copy(part.table.columns, std::back_inserter(layout.columns));
    }
  }
  if (!selection.streamed) require_rows_fit(layout);
  require_at_most(max_columns, std::ssize(layout.columns), "columns");
  if (!layout.stacked) require_side_by_side(layout, selection.by_position);
  return layout;
}

void require_rows_fit(const Layout& layout) {
  require_cells_fit(layout.rows, std::ssize(inputs_for(layout.dictionaries, layout.columns)));
}

void require_cells_fit(std::int64_t rows, std::int64_t columns) {
  require_at_most(max_rows, rows, "rows");
  require_at_most(max_columns, columns, "columns, with each category as one");
  require_at_most(max_cells, rows * columns, "cells");
}

void require_file(const Part& part, std::string_view what) {
  if (!part.table.uploaded) return;
  throw InputError(fmt::format(
      "'{}' is uploaded shares, and {} a file; register it at a party with tercet datasets add",
      part.path, what));
}

void require_not_the_key(const std::optional<std::string>& key, std::string_view option,
                         const std::string& column) {
  if (!key || !same_name(*key, column)) return;
  throw InputError(fmt::format("{} '{}' is the `key`, which is never opened; choose another column",
                               option, column));
}

bool holds_text(const Layout& layout, const std::string& name) {
  return std::ranges::all_of(layout.parts, [&](const Part& part) {
    return !has_column(part, name) ||
           std::ranges::count(part.table.text_columns, name_key(name), name_key) > 0;
  });
}

const Categories& categories_in(const Dictionaries& dictionaries, const std::string& name) {
  static const Categories none;
  const auto found = dictionaries.find(name_key(name));
  return found == dictionaries.end() ? none : found->second;
}

std::vector<std::string> inputs_for(const std::string& name, const Categories& categories) {
  if (categories.empty()) return {name};
  std::vector<std::string> inputs;
  for (const std::string& category : std::span(categories).subspan(1)) {
    inputs.push_back(fmt::format("{}={}", name, category.empty() ? "(other)" : category));
  }
  return inputs;
}

std::vector<std::string> inputs_for(const Dictionaries& dictionaries,
                                    const std::vector<std::string>& names) {
  std::vector<std::string> inputs;
  for (const std::string& name : names) {
    std::ranges::copy(inputs_for(name, categories_in(dictionaries, name)),
                      std::back_inserter(inputs));
  }
  return inputs;
}

std::int64_t column_position(const Layout& layout, const std::string& name) {
  const auto found = std::ranges::find(layout.columns, name_key(name), name_key);
  if (found != layout.columns.end()) return found - layout.columns.begin();
  std::vector<std::string> known;
  for (const Part& part : layout.parts) {
    std::ranges::copy_if(part.header, std::back_inserter(known), [&](const std::string& column) {
      return std::ranges::count(known, name_key(column), name_key) == 0;
    });
  }
  throw InputError(
      fmt::format("no file has a column '{}'; choose one of: {}", name, fmt::join(known, ", ")));
}

void require_columns(const Layout& layout, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto is_key = [&](const Part& part) { return part.key && same_name(name, *part.key); };
    if (std::ranges::none_of(layout.parts, is_key)) column_position(layout, name);
  }
}

std::vector<Party> column_owners(const Layout& layout, const std::string& name) {
  std::set<Party> owners;
  for (const Part& part : layout.parts) {
    if (has_column(part, name)) owners.insert(part.owner);
  }
  return {owners.begin(), owners.end()};
}

}  // namespace mpc::analytics
