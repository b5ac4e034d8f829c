#include "analytics/joint/joint_table.h"

#include <algorithm>
#include <utility>

#include "analytics/disclosures.h"
#include "mpc/io/names.h"
#include "tables/plan/keys.h"
#include "tables/sources/scan.h"

namespace mpc::analytics {
namespace {

// The files may have other names for the key, and any of those for another column.
std::string name_for_key(const Layout& layout) {
  std::string name = "key";
  while (std::ranges::count(layout.columns, name_key(name), name_key) > 0) name += "'";
  return name;
}

Table scan_part(Session& session, const Part& part, const JointOptions& options,
                const std::string& key, bool distinct) {
  std::vector<tables::ScannedColumn> columns;
  for (const std::string& name : part.table.columns) {
    const bool text = options.by && same_name(name, *options.by);
    columns.push_back({name, columns.size(), text ? ColumnType::text : ColumnType::real});
  }
  if (part.key) columns.push_back({key, columns.size(), ColumnType::text, {}, distinct});
  return tables::scan(owners_table(session, part, options.most_categories), {part.table.rows},
                      columns, /*any_form=*/true);
}

Table with_people(const Table& table, std::vector<Tensor> people) {
  return {tables::rows_in({.places = table.places(), .people = std::move(people)}, *table.rows()),
          table.all()};
}

// One word of the hash will do: the rare collision only makes a count too low. An upload has no
// hashes, so each of its rows is another person.
Tensor people_in(const Table& table, const Part& part, const std::string& key) {
  if (part.table.uploaded)
    return tables::numbered_from(static_cast<std::int64_t>(part.position) * max_rows,
                                 table.places());
  return column_of(keys_of(table[key], tables::Spelling::as_written).words, 0);
}

// The first part that repeats a key.
std::optional<std::size_t> open_repeats(DisclosureLog& disclosure_log, const Layout& layout) {
  std::vector<Tensor> flags;
  flags.reserve(layout.parts.size());
  for (const Part& part : layout.parts) {
    flags.push_back(owners_table(disclosure_log.session(), part)
                        ->share("repeats", {1}, {.bounds = {0, 1}, .kind = Kind::integer},
                                {.columns = {part.key.value()}, .form = ColumnForm::repeats}));
  }
  const std::vector<double> repeats =
      disclosure_log
          .run(Program("join/repeats").reveal(repeats_output, concat(flags), to_everyone()))
          .at(repeats_output)
          .values();
  const auto first = std::ranges::find(repeats, 1.0);
  return first == repeats.end() ? std::nullopt : std::optional(first - repeats.begin());
}

// Without repeats any file will do for the base, and the shortest makes the least work.
Table joined(DisclosureLog& disclosure_log, const Layout& layout, const JointOptions& options) {
  const std::vector<Part>& parts = layout.parts;
  const std::optional<std::size_t> repeating =
      options.base ? options.base : open_repeats(disclosure_log, layout);
  const Part& base =
      repeating ? parts.at(*repeating)
                : *std::ranges::min_element(parts, {}, [](const Part& p) { return p.table.rows; });
  const std::string key = name_for_key(layout);
  std::vector<Table> tables{scan_part(disclosure_log.session(), base, options, key, false)};
  for (const Part& part : parts) {
    if (&part != &base)
      tables.push_back(scan_part(disclosure_log.session(), part, options, key, true));
  }
  const Table all = join(tables, {.on = {key}}).select(layout.columns);
  return repeating ? all : with_people(all, {});
}

}  // namespace

std::shared_ptr<const tables::OwnersTable> owners_table(Session& session, const Part& part,
                                                        std::int64_t most_categories) {
  TableInfo info = part.table;
  if (part.key) info.columns.push_back(*part.key);
  return std::make_shared<tables::OwnersTable>(
      session, part.owner, File{.path = part.path, .format = part.format}, info, most_categories);
}

Table joint_table(DisclosureLog& disclosure_log, const Layout& layout,
                  const JointOptions& options) {
  disclosure_log.note_public(cells_fact);
  if (layout.joined) return joined(disclosure_log, layout, options);
  const std::string key = name_for_key(layout);
  const bool has_people =
      options.counts_keys && layout.key &&
      !std::ranges::all_of(layout.parts, [](const Part& part) { return part.table.uploaded; });
  std::vector<Table> tables;
  for (const Part& part : layout.parts) {
    const Table own = scan_part(disclosure_log.session(), part, options, key, false);
    tables.push_back(has_people ? with_people(own, {people_in(own, part, key)}) : own);
  }
  return concat(tables, layout.stacked ? 0 : 1).select(layout.columns);
}

}  // namespace mpc::analytics
