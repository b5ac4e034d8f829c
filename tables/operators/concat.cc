// Tables under each other, and side by side.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "mpc/io/printable.h"
#include "tables/plan/cells.h"
#include "tables/plan/keys.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/table.h"

namespace mpc {
namespace tables {
namespace {

ColumnType stacked_type(const std::vector<Column>& parts) {
  const auto is = [&](ColumnType type) { return std::ranges::count(parts, type, &Column::type); };
  const ColumnType first = parts[0].type();
  if (is(first) == std::ssize(parts)) return first;
  if (std::ranges::none_of(parts, holds_numbers, &Column::type)) return ColumnType::text;
  if (std::ranges::all_of(parts, holds_numbers, &Column::type))
    return is(ColumnType::real) > 0 ? ColumnType::real : ColumnType::integer;
  throw InputError(fmt::format("the column '{}' holds text in one table, and numbers in another",
                               printable(parts[0].name())));
}

// A table that lacks the mask has all of its bits set.
Mask stacked_masks(const std::vector<Mask>& masks, const std::vector<std::int64_t>& places) {
  if (std::ranges::none_of(masks, &Mask::has_value)) return std::nullopt;
  std::vector<Tensor> parts;
  parts.reserve(masks.size());
  for (std::size_t i = 0; i < masks.size(); ++i)
    parts.push_back(masks[i].value_or(broadcast_to(to_bit(constant(1)), {places[i]})));
  return concat(parts);
}

RoutePtr stacked_route(const std::vector<RoutePtr>& routes) {
  Route all;
  for (const RoutePtr& route : routes) {
    all.files.insert(all.files.end(), route->files.begin(), route->files.end());
    all.joins = all.joins || route->joins;
  }
  all.move = [routes](std::span<const Tensor> blocks) {
    std::vector<Tensor> moved;
    for (const RoutePtr& route : routes) {
      moved.push_back(route->move(blocks.first(route->files.size())));
      blocks = blocks.subspan(route->files.size());
    }
    return concat(moved);
  };
  return std::make_shared<Route>(std::move(all));
}

// Columns whose parts came the same ways share one of the `known` routes.
std::optional<Origin> stacked_origin(const std::vector<Column>& parts,
                                     std::map<std::vector<RoutePtr>, RoutePtr>& known) {
  std::vector<RoutePtr> routes;
  std::vector<std::string> names;
  for (const Column& part : parts) {
    const std::optional<Origin> origin = origin_among(*part.rows(), *part.cells());
    if (!origin) return std::nullopt;
    routes.push_back(origin->route);
    names.insert(names.end(), origin->names.begin(), origin->names.end());
  }
  RoutePtr& route = known[routes];
  if (!route) route = stacked_route(routes);
  return Origin{route, names};
}

class Stacked final : public Expression {
 public:
  Stacked(std::vector<Column> parts, std::vector<std::int64_t> places, std::optional<Origin> origin)
      : Expression(stacked_type(parts),
                   std::ranges::max(cells_of(parts), {}, &Expression::depth)->depth() + 1,
                   std::move(origin)),
        parts_(std::move(parts)),
        places_(std::move(places)) {}

  std::vector<Tensor> labels() const override {
    std::vector<Tensor> all;
    for (const Column& part : parts_)
      std::ranges::copy(part.cells()->labels(), std::back_inserter(all));
    return all;
  }

 private:
  std::optional<Tensor> lower(Form form) const override {
    std::vector<std::optional<Tensor>> forms;
    forms.reserve(parts_.size());
    for (const Column& part : parts_) forms.push_back(part.cells()->form(form));
    if (form == Form::present) return stacked_masks(forms, places_);
    std::vector<Tensor> all;
    for (const std::optional<Tensor>& each : forms) {
      if (!each) return std::nullopt;
      all.push_back(*each);
    }
    return concat(all);
  }

  std::vector<Column> parts_;
  std::vector<std::int64_t> places_;
};

// In a table that lacks a join, each row is another person, with a number that no key has.
std::vector<Tensor> stacked_people(const std::vector<Table>& tables) {
  const auto joins_of = [](const Table& table) { return table.rows()->relation->people.size(); };
  std::vector<Tensor> all;
  while (all.size() < joins_of(std::ranges::max(tables, {}, joins_of))) {
    std::vector<Tensor> parts;
    std::int64_t start = 1;
    for (const Table& table : tables) {
      parts.push_back(all.size() < joins_of(table) ? table.rows()->relation->people[all.size()]
                                                   : -numbered_from(start, table.places()));
      start += table.places();
    }
    all.push_back(concat(parts));
  }
  return all;
}

Table stack(const std::vector<Table>& tables) {
  const std::vector<std::string> names = tables[0].columns();
  Relation relation{.people = stacked_people(tables)};
  std::vector<std::int64_t> places;
  std::vector<Mask> kept;
  for (const Table& table : tables) {
    const auto is_there = [&](const std::string& name) { return table.contains(name); };
    if (table.all().size() != names.size() || !std::ranges::all_of(names, is_there)) {
      throw InputError(
          printable(fmt::format("the columns '{}' and '{}' are not the same",
                                fmt::join(names, "', '"), fmt::join(table.columns(), "', '"))));
    }
    require_open_order(*table.rows(), cells_of(table.all()));
    relation.places += places.emplace_back(table.places());
    kept.push_back(table.rows()->kept);
  }
  std::vector<ExpressionPtr> stacked;
  std::map<std::vector<RoutePtr>, RoutePtr> routes;
  for (const std::string& name : names) {
    std::vector<Column> parts;
    parts.reserve(tables.size());
    for (const Table& table : tables) parts.push_back(table[name]);
    stacked.push_back(std::make_shared<Stacked>(parts, places, stacked_origin(parts, routes)));
    if (std::ranges::all_of(parts, is_key)) relation.key_columns.push_back(stacked.back());
  }
  RowsPtr rows = rows_of(relation);
  if (const Mask bits = stacked_masks(kept, places)) rows = rows_left(*rows, *bits);

  std::vector<Column> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.emplace_back(name, rows, stacked[columns.size()]);
  return {rows, columns};
}

Table side_by_side(const std::vector<Table>& tables) {
  const Relation& first = *tables[0].rows()->relation;
  Relation relation{first.places, first.labelled_by};
  std::vector<Column> columns;
  for (const Table& table : tables) {
    const Relation& own = *table.rows()->relation;
    relation.people.insert(relation.people.end(), own.people.begin(), own.people.end());
    if (own.places != first.places || table.rows()->kept)
      throw InputError("tables side by side need equally many rows, and no filter; or use join");
    if (&own != &first && (!own.labelled_by || own.labelled_by != first.labelled_by)) {
      throw InputError(
          "the frames' indexes may differ, so row n of one need not belong with row n of the "
          "other; make the index a column with reset_index() and join on it, or if the rows do "
          "line up, use reset_index(drop=True)");
    }
    for (const Column& column : table.all()) {
      if (&table != tables.data() && tables[0].contains(column.name()))
        throw InputError("tables side by side cannot share a column; rename it, or join on it");
      columns.push_back(column);
    }
  }
  return {rows_of(relation), columns};
}

}  // namespace
}  // namespace tables

Table concat(const std::vector<Table>& tables, std::int64_t axis) {
  if (tables.empty() || (axis != 0 && axis != 1))
    throw InputError("concat takes one table or more, and the axis 0 or 1");
  return axis == 0 ? tables::stack(tables) : tables::side_by_side(tables);
}

}  // namespace mpc
