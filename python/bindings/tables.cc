// Tables, their columns and their groups.
#include "bindings/bindings.h"
#include "bindings/blocking.h"
#include "client/job_results.h"
#include "mpc/session/session_impl.h"
#include "tables/plan/cells.h"
#include "tables/plan/pairwise.h"
#include "tables/results/opening.h"
#include "tables/sources/open_table.h"

namespace mpc::python {
namespace {

using namespace nb::literals;
using AllSeries = std::vector<Series>;

// The kind, the party that has it, its shape, its columns, and those of them that hold text.
using Dataset = std::tuple<std::string, int, Ints, Texts, Texts>;

std::optional<std::map<std::string, Dataset>> datasets_of(Session& session) {
  DaemonClient* daemons = session.impl().parties().daemons();
  if (daemons == nullptr) return std::nullopt;
  std::map<std::string, Dataset> all;
  for (const auto& [name, source] : list_sources(*daemons).sources) {
    all[name] = {std::array{"file", "upload", "model"}.at(source.kind()),
                 static_cast<int>(source.party()),
                 {source.shape().begin(), source.shape().end()},
                 {source.columns().begin(), source.columns().end()},
                 {source.text_columns().begin(), source.text_columns().end()}};
  }
  return all;
}

ColumnOperand cells_or_value(nb::handle given) {
  if (nb::isinstance<Column>(given)) return nb::cast<Column>(given);
  if (nb::isinstance<Tensor>(given)) return nb::cast<Tensor>(given);
  return nb::cast<std::string>(given);
}

void bind_frames(nb::module_& module) {
  nb::enum_<ColumnType>(module, "ColumnType")
      .value("integer", ColumnType::integer)
      .value("real", ColumnType::real)
      .value("boolean", ColumnType::boolean)
      .value("text", ColumnType::text)
      .value("time", ColumnType::time);
  nb::class_<Series>(module, "Series")
      .def(nb::init<std::string, ColumnType, Texts>())
      .def("__init__",
           [](Series* series, const std::string& name, ColumnType type, const Array& numbers,
              const Array& present) {
             new (series) Series(name, type, numbers,
                                 {present.integers().begin(), present.integers().end()});
           })
      .def_prop_ro("name", &Series::name)
      .def_prop_ro("type", &Series::type)
      .def("present", [](const Series& series) { return Array(series.present()); })
      .def("numbers", &Series::numbers)
      .def("texts", &Series::texts);
  nb::class_<DataFrame>(module, "DataFrame")
      .def(nb::init<AllSeries>())
      .def("columns", &DataFrame::columns);
}

void bind_columns(nb::module_& module) {
  using Columns = std::vector<Column>;
  nb::class_<Column>(module, "Column")
      .def_prop_ro("name", &Column::name)
      .def_prop_ro("type", &Column::type)
      .def("values", &Column::values)
      .def("mask", &Column::mask)
      .def("counted_numbers", tables::counted_numbers)
      .def("as_table", [](const Column& column) { return Table(column.rows(), {column}); })
      .def("where", &Column::operator[])
      .def("notna", &Column::notna)
      .def("inverted", &Column::operator!)
      .def("isin_nothing", [](const Column& column) { return column.isin({}); })
      .def("fillna", [](const Column& column,
                        nb::handle value) { return column.fillna(cells_or_value(value)); })
      .def("count", &Column::count)
      .def("sum", &Column::sum)
      .def("mean", &Column::mean)
      .def("var", &Column::var)
      .def("stddev", &Column::stddev)
      .def("min", &Column::min)
      .def("max", &Column::max)
      .def("cov", &Column::cov)
      .def("corr", &Column::corr)
      .def("__repr__", printed<Column>);
  module.def("map_cells", [](const Columns& columns, const tables::CellFunction& function) {
    return tables::map_cells({columns.begin(), columns.end()}, function);
  });
  module.def("test_cells", [](const Columns& columns, const tables::CellFunction& function) {
    return tables::test_cells({columns.begin(), columns.end()}, function);
  });
  module.def("choose_cells", [](nb::handle condition, nb::handle x, nb::handle y) {
    return tables::choose_cells(cells_or_value(condition), cells_or_value(x), cells_or_value(y));
  });
  module.def("equal_cells", [](const Column& x, nb::handle y) { return x == cells_or_value(y); });
  module.def("equals_time", tables::equals_time);
  module.def("combine_cells", [](const std::string& logic, const Column& x, nb::handle other) {
    const ColumnOperand y = cells_or_value(other);
    if (logic == "xor") return x ^ y;
    return logic == "and" ? x & y : x | y;
  });
  module.def("any_of", [](const Columns& tests) { return tables::pairwise(tests, std::bit_or()); });
}

void bind_operators(nb::module_& module) {
  nb::enum_<JoinKind>(module, "JoinKind")
      .value("inner", JoinKind::inner)
      .value("left", JoinKind::left);
  nb::enum_<Statistic>(module, "Statistic")
      .value("count", Statistic::count)
      .value("sum", Statistic::sum)
      .value("mean", Statistic::mean)
      .value("var", Statistic::var)
      .value("stddev", Statistic::stddev)
      .value("min", Statistic::min)
      .value("max", Statistic::max);
  nb::class_<Table>(module, "Table")
      .def("columns", &Table::columns)
      .def("contains", &Table::contains)
      .def("mask", &Table::mask)
      .def("column", [](const Table& table, const std::string& name) { return table[name]; })
      .def("where", [](const Table& table, const Column& condition) { return table[condition]; })
      .def("select", &Table::select)
      .def("drop", &Table::drop)
      .def("rename", &Table::rename)
      .def("assign", [](const Table& table, const std::string& name,
                        nb::handle cells) { return table.assign(name, cells_or_value(cells)); })
      .def("dropna", [](const Table& table, const Texts& subset) { return table.dropna(subset); })
      .def("groupby", [](const Table& table, const Texts& by,
                         std::int64_t least) { return table.groupby(by, {least}); })
      .def("to_tensor", &Table::to_tensor)
      .def("explain", [](const Table& table) { return table.explain(); })
      .def("__repr__", printed<Table>);
  nb::class_<GroupBy>(module, "GroupBy")
      .def("select", &GroupBy::select)
      .def("size", &GroupBy::size)
      .def("each", &GroupBy::each)
      .def("agg", [](const GroupBy& groups,
                     const std::vector<std::tuple<std::string, std::string, Statistic>>& wanted) {
        std::vector<Aggregation> results;
        results.reserve(wanted.size());
        for (const auto& [name, column, statistic] : wanted)
          results.push_back({name, column, statistic});
        return groups.agg(results);
      });
  module.def("concat_tables",
             [](const std::vector<Table>& all, std::int64_t axis) { return concat(all, axis); });
  module.def("join_tables", [](const std::vector<Table>& all, const Texts& on, JoinKind how) {
    return join(all, {on, how});
  });
}

void bind_table_calls(nb::module_& module) {
  nb::class_<TableOptions>(module, "TableOptions")
      .def("__init__",
           [](TableOptions* options, int owner, const std::map<std::string, Bounds>& bounds,
              const Texts& integers, int bits, std::int64_t categories) {
             new (options) TableOptions{owner, bounds, integers, bits, categories};
           });
  module.def("datasets", [](Handle<Session>& open) { return open.use(datasets_of); });
  module.def(
      "scan",
      [](Handle<Session>& open, const TableOptions& options, const std::optional<File>& file,
         std::optional<DataFrame> frame, const std::string& row_labels) {
        tables::TableSource source;
        if (file) source = *file;
        if (frame) source = *std::move(frame);
        return open.use([&](Session& session) {
          return tables::open_table(session, std::move(source), options, row_labels);
        });
      },
      "session"_a, "options"_a, "file"_a.none(), "frame"_a.none(), "row_labels"_a);
  module.def("reveal_table", [](Program& program, const std::string& name, const Table& table,
                                const std::vector<int>& to) {
    tables::reveal_table(program, name, table, {.to = {to.begin(), to.end()}});
  });
  module.def("opened_table", [](const Results& results, const std::string& name) {
    return tables::opened_table(results, name).value();
  });
}

}  // namespace

void bind_tables(nb::module_& module) {
  bind_frames(module);
  bind_columns(module);
  bind_operators(module);
  bind_table_calls(module);
}

}  // namespace mpc::python
