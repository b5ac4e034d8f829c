// An owner's table. Each form of a column is an input that is fed when a run first reads it.
#include "tables/sources/scan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "client/job_results.h"
#include "mpc/io/columns/exact_sums.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/session/session_impl.h"
#include "tables/names.h"
#include "tables/plan/plan.h"
#include "tables/sources/frame_forms.h"
#include "tables/sources/schema.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/relational.h"

namespace mpc {
namespace tables {
namespace {

// Where the cells are. It outlives the table as long as a tensor of it does.
struct Origin {
  std::string name;
  Party owner;
  TableSource source;
  Schema schema{};
  bool uploaded = false;
  std::uint64_t fingerprint = 0;

  decltype(Feed::source) read(const std::vector<std::size_t>& columns, ColumnForm form,
                              const Type& type) const {
    if (const auto* frame = std::get_if<DataFrame>(&source))
      return form_of_frame(*frame, columns, form, type);
    const File& file = std::get<File>(source);
    ColumnSource cells{.path = file.path,
                       .form = form,
                       .format = file.format,
                       .allows_missing = true,
                       .fingerprint = fingerprint};
    for (const std::size_t column : columns) cells.columns.push_back(schema.names[column]);
    return cells;
  }
};

// A dataset says whose it is, and a file is read by its owner.
TableInfo look_at_file(Parties& parties, const File& file, Origin& origin) {
  if (file.scale != 1) throw InputError("a table's file takes no scale; multiply its columns");
  if (parties.daemons() == nullptr) return parties.inspect(origin.owner, file.path, file.format);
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
  origin.owner = static_cast<int>(dataset.party());
  return {.columns = {dataset.columns().begin(), dataset.columns().end()},
          .rows = dataset.shape(0),
          .text_columns = {dataset.text_columns().begin(), dataset.text_columns().end()},
          .uploaded = dataset.kind() == tercet::v1::Source::UPLOAD};
}

Schema describe_source(Parties& parties, Origin& origin) {
  Schema schema;
  if (const auto* file = std::get_if<File>(&origin.source)) {
    const TableInfo table = look_at_file(parties, *file, origin);
    origin.uploaded = table.uploaded;
    origin.fingerprint = table.fingerprint;
    schema = {.rows = table.rows, .names = table.columns};
    for (const std::string& name : table.columns)
      schema.types.push_back(std::ranges::count(table.text_columns, name) > 0 ? ColumnType::text
                                                                              : ColumnType::real);
    for (const std::string& name : file->columns)
      schema.chosen.push_back(static_cast<std::int64_t>(position_among(table.columns, name)));
  } else {
    const DataFrame& frame = std::get<DataFrame>(origin.source);
    if (frame.columns().empty())
      throw InputError("the owner of a table must pass its file or its columns");
    if (frame.rows() == 0) throw ShapeError("a table needs at least one row");
    schema.rows = frame.rows();
    for (const Series& column : frame.columns()) {
      schema.names.push_back(column.name());
      schema.types.push_back(column.type());
    }
  }
  return schema;
}

// Makes the inputs of one table.
class Scan {
 public:
  Scan(Session& session, std::shared_ptr<const Origin> origin, std::int64_t max_categories)
      : parties_(&session.impl().parties()),
        session_(session.impl().states().supplied_inputs().session()),
        origin_(std::move(origin)),
        max_categories_(max_categories) {
    for (const ColumnForm form :
         {ColumnForm::values, ColumnForm::present, ColumnForm::keys, ColumnForm::canonical_keys,
          ColumnForm::digits, ColumnForm::sums, ColumnForm::extremes})
      suppliers_[form] = supplier_of(form);
  }

  bool uploaded() const { return origin_->uploaded; }

  Tensor values(std::size_t column, const InputOptions& options) const {
    return reshape(
        input_for(column, "values", suppliers_.at(ColumnForm::values), {rows(), 1}, options), {-1});
  }
  Tensor present(std::size_t column) const {
    return reshape(input_for(column, "present", suppliers_.at(ColumnForm::present), {rows(), 1},
                             {.kind = Kind::bit}),
                   {-1});
  }
  Tensor keys(std::size_t column, bool canonical) const {
    return input_for(column, canonical ? "canonical keys" : "keys",
                     suppliers_.at(canonical ? ColumnForm::canonical_keys : ColumnForm::keys),
                     {rows(), 3}, {.bounds = text_key_bounds(), .kind = Kind::integer});
  }
  std::map<Form, Tensor> exact_forms(std::size_t column) const {
    const auto form = [&](std::string_view name, ColumnForm which, std::int64_t width,
                          const InputOptions& options) {
      return input_for(column, name, suppliers_.at(which), {rows(), width}, options);
    };
    const double digit = std::ldexp(1.0, digit_bits - 40);
    const double limb = std::ldexp(1.0, limb_bits);
    return {{Form::digits, form("digits", ColumnForm::digits, 3,
                                {.bounds = {-digit, digit}, .fraction_bits = 40})},
            {Form::sums, form("sums", ColumnForm::sums, sums_words,
                              {.bounds = {-limb, limb}, .kind = Kind::integer})},
            {Form::extremes, form("extremes", ColumnForm::extremes, 2, {.kind = Kind::integer})}};
  }
  // A file gives the categories of one column at a time.
  Tensor categories(std::size_t column) const {
    return input_for(column, "categories", supplier_of(ColumnForm::categories),
                     {std::min(rows(), max_categories_) + 1, 3 + text_words},
                     {.bounds = {0, 0x1p56}, .kind = Kind::integer});
  }

 private:
  std::int64_t rows() const { return origin_->schema.rows; }

  // Only its own session calls a supplier, so the parties are still there.
  std::shared_ptr<const Supplier> supplier_of(ColumnForm form) const {
    const auto feed = [parties = parties_, origin = origin_, form](
                          const Tensor& input, const std::vector<std::size_t>& columns) {
      at_owner(*parties, "for " + input.name(), origin->owner, [&] {
        parties->feed(origin->owner,
                      {input.name(), input.type(), origin->read(columns, form, input.type())});
        return std::vector<std::int64_t>{1};
      });
    };
    return std::make_shared<Supplier>(Supplier{session_, feed});
  }

  Tensor input_for(std::size_t column, std::string_view form,
                   const std::shared_ptr<const Supplier>& supplier, const Shape& shape,
                   InputOptions options) const {
    options.owner = origin_->owner;
    const std::string name =
        fmt::format("{}/{}/{}", origin_->name, origin_->schema.names[column], form);
    return supplied(input(name, shape, options), {supplier, column});
  }

  Parties* parties_;
  std::weak_ptr<const void> session_;
  std::shared_ptr<const Origin> origin_;
  std::int64_t max_categories_;
  std::map<ColumnForm, std::shared_ptr<const Supplier>> suppliers_;
};

class Read final : public Expression {
 public:
  Read(const Scan& scan, std::size_t column, ColumnType type, const InputOptions& declared)
      : Expression(type) {
    if (holds_numbers(type)) {
      values_ = scan.values(column, declared);
      if (scan.uploaded()) return;
      present_ = scan.present(column);
      exact_ = scan.exact_forms(column);
    }
    labels_.push_back(scan.categories(column));
    keys_ = {scan.keys(column, false), scan.keys(column, true)};
  }

  std::vector<Tensor> labels() const override { return labels_; }

 private:
  std::optional<Tensor> lower(Form form) const override {
    if (form == Form::values) return values_;
    if (form == Form::present) return values_ ? present_ : this->form(Form::has_text);
    if (exact_.contains(form)) return exact_.at(form);
    if (keys_.empty() || form >= Form::digits) return std::nullopt;
    const Tensor& keys = keys_[form == Form::text_hash || form == Form::has_text ? 0 : 1];
    if (form == Form::text_hash || form == Form::canonical_hash)
      return slice(keys, {.axis = 1, .stop = 2});
    return reshape(slice(keys, {.axis = 1, .start = 2}), {-1}) > 0;
  }

  std::optional<Tensor> values_;
  Mask present_;
  /// As written, and canonical.
  std::vector<Tensor> keys_;
  std::vector<Tensor> labels_;
  std::map<Form, Tensor> exact_;
};

// How each column's numbers are shared. A missing cell is shared as 0.
std::vector<InputOptions> declare(Origin& origin, const TableOptions& options) {
  Schema& schema = origin.schema;
  for (const std::string& name : options.integers) {
    ColumnType& type = schema.types[position_among(schema.names, name)];
    if (holds_numbers(type)) type = ColumnType::integer;
  }
  std::vector<InputOptions> declared;
  for (const ColumnType type : schema.types) {
    const Kind whole = type == ColumnType::boolean ? Kind::bit : Kind::integer;
    declared.push_back({.kind = type == ColumnType::real ? Kind::real : whole,
                        .fraction_bits = options.fraction_bits});
  }
  for (const auto& [name, bounds] : options.bounds) {
    declared[position_among(schema.names, name)].bounds =
        origin.uploaded ? bounds
                        : Bounds(std::min(bounds.low(), 0.0), std::max(bounds.high(), 0.0));
  }
  return declared;
}

}  // namespace

Table scan(Session& session, TableSource source, const TableOptions& options,
           const std::string& row_labels) {
  if (session.party() && !options.owner)
    throw InputError("table: under join, say whose data it is, such as {.owner = 0}");
  if (options.max_categories < 1) throw InputError("table: max_categories must be at least 1");
  const auto origin = std::make_shared<Origin>(
      Origin{session.impl().new_table_name(), options.owner.value_or(0), std::move(source)});
  const auto* frame = std::get_if<DataFrame>(&origin->source);
  if (frame != nullptr && !frame->columns().empty() && !session.owns(origin->owner)) {
    throw InputError(fmt::format(
        "the table belongs to party {}, and this process is another party: pass no data",
        origin->owner.number()));
  }
  Parties& parties = session.impl().parties();
  origin->schema = published_schema(parties, origin->owner, [&] {
    Schema schema = describe_source(parties, *origin);
    schema.labelled = !row_labels.empty();
    return schema;
  });
  const std::vector<InputOptions> declared = declare(*origin, options);
  const Schema& schema = origin->schema;

  Relation relation{schema.rows};
  if (schema.labelled)
    relation.labelled_by = session.party() ? std::nullopt : std::optional(row_labels);
  const RowsPtr rows = rows_of(relation);
  std::vector<std::int64_t> chosen = schema.chosen;
  if (chosen.empty()) {
    chosen.resize(schema.names.size());
    std::iota(chosen.begin(), chosen.end(), 0);
  }
  const Scan inputs(session, origin, options.max_categories);
  std::vector<Column> columns;
  columns.reserve(chosen.size());
  for (const std::int64_t i : chosen)
    columns.emplace_back(schema.names.at(i), rows,
                         std::make_shared<Read>(inputs, i, schema.types[i], declared[i]));
  return {rows, columns};
}

}  // namespace tables

Table Session::table(const DataFrame& frame, const TableOptions& options) {
  return tables::scan(*this, frame, options);
}
Table Session::table(const File& file, const TableOptions& options) {
  return tables::scan(*this, file, options);
}
Table Session::table(const std::string& path, const TableOptions& options) {
  return table(File{.path = path}, options);
}

}  // namespace mpc
