#include "tables/sources/open_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "client/job_results.h"
#include "mpc/session/session_impl.h"
#include "tables/names.h"
#include "tables/sources/scan.h"
#include "tables/sources/schema.h"
#include "tercet/error.h"

namespace mpc {
namespace tables {
namespace {

// A dataset says whose it is, and a file is read by its owner.
TableInfo look_at_file(Parties& parties, const File& file, Party& owner) {
  if (file.scale != 1) throw InputError("a table's file takes no scale; multiply its columns");
  if (parties.daemons() == nullptr) return parties.inspect(owner, file.path, file.format);
  auto [sources, losses] = list_sources(*parties.daemons());
  std::erase_if(sources, [](const auto& entry) { return entry.second.columns().empty(); });
  if (!sources.contains(file.path)) {
    std::vector<std::string> names;
    names.reserve(sources.size());
    for (const auto& [name, source] : sources) names.push_back(name);
    throw InputError(fmt::format("there is no table '{}'; the daemons have '{}'{}", file.path,
                                 fmt::join(names, "', '"), losses));
  }
  const tercet::v1::Source& dataset = sources.at(file.path);
  owner = static_cast<int>(dataset.party());
  return {.columns = {dataset.columns().begin(), dataset.columns().end()},
          .rows = dataset.shape(0),
          .text_columns = {dataset.text_columns().begin(), dataset.text_columns().end()},
          .uploaded = dataset.kind() == tercet::v1::Source::UPLOAD};
}

Schema schema_of(const File& file, const TableInfo& table) {
  Schema schema{.rows = table.rows, .is_file = true, .names = table.columns};
  for (const std::string& name : table.columns)
    schema.types.push_back(std::ranges::count(table.text_columns, name) > 0 ? ColumnType::text
                                                                            : ColumnType::real);
  for (const std::string& name : file.columns)
    schema.chosen.push_back(static_cast<std::int64_t>(position_among(table.columns, name)));
  return schema;
}

Schema schema_of(const DataFrame& frame, bool labelled) {
  if (frame.columns().empty())
    throw InputError("the owner of a table must pass its file or its columns");
  if (frame.rows() == 0) throw ShapeError("a table needs at least one row");
  Schema schema{.rows = frame.rows(), .labelled = labelled};
  for (const Series& column : frame.columns()) {
    schema.names.push_back(column.name());
    schema.types.push_back(column.type());
  }
  return schema;
}

std::vector<ScannedColumn> declared_columns(const Schema& schema, const TableOptions& options,
                                            bool uploaded) {
  std::vector<ScannedColumn> all;
  all.reserve(schema.names.size());
  for (const std::string& name : schema.names)
    all.push_back({name, all.size(), schema.types[all.size()]});
  for (const std::string& name : options.integers) {
    ColumnType& type = all[position_among(schema.names, name)].type;
    if (holds_numbers(type)) type = ColumnType::integer;
  }
  for (ScannedColumn& column : all) {
    const Kind whole = column.type == ColumnType::boolean ? Kind::bit : Kind::integer;
    column.declared = {.kind = column.type == ColumnType::real ? Kind::real : whole,
                       .fraction_bits = options.fraction_bits};
  }
  for (const auto& [name, bounds] : options.bounds) {
    all[position_among(schema.names, name)].declared.bounds =
        uploaded ? bounds : Bounds(std::min(bounds.low(), 0.0), std::max(bounds.high(), 0.0));
  }
  if (schema.chosen.empty()) return all;
  std::vector<ScannedColumn> chosen;
  chosen.reserve(schema.chosen.size());
  for (const std::int64_t position : schema.chosen) chosen.push_back(all.at(position));
  return chosen;
}

}  // namespace

Table open_table(Session& session, TableSource source, const TableOptions& options,
                 const std::string& row_labels) {
  if (session.party() && !options.owner)
    throw InputError("table: under join, say whose data it is, such as {.owner = 0}");
  if (options.max_categories < 1) throw InputError("table: max_categories must be at least 1");
  Party owner = options.owner.value_or(0);
  const auto* frame = std::get_if<DataFrame>(&source);
  if (frame != nullptr && !frame->columns().empty() && !session.owns(owner)) {
    throw InputError(fmt::format(
        "the table belongs to party {}, and this process is another party: pass no data",
        owner.number()));
  }
  Parties& parties = session.impl().parties();
  TableInfo info;
  const Schema schema = published_schema(parties, owner, [&] {
    if (frame != nullptr) return schema_of(*frame, !row_labels.empty());
    info = look_at_file(parties, std::get<File>(source), owner);
    return schema_of(std::get<File>(source), info);
  });
  info.columns = schema.names;
  info.rows = schema.rows;

  Relation relation{schema.rows};
  if (schema.labelled)
    relation.labelled_by = session.party() ? std::nullopt : std::optional(row_labels);
  // A session on daemons is approved for a dataset's cells, and not for an owner's work on them.
  return scan(std::make_shared<OwnersTable>(session, owner, std::move(source), info,
                                            options.max_categories),
              relation, declared_columns(schema, options, info.uploaded),
              /*any_form=*/schema.is_file && parties.daemons() == nullptr);
}

}  // namespace tables

Table Session::table(const DataFrame& frame, const TableOptions& options) {
  return tables::open_table(*this, frame, options);
}
Table Session::table(const File& file, const TableOptions& options) {
  return tables::open_table(*this, file, options);
}
Table Session::table(const std::string& path, const TableOptions& options) {
  return table(File{.path = path}, options);
}

}  // namespace mpc
