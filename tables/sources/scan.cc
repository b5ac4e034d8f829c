// An owner's table. Each form of a column is an input that is fed when a run first reads it.
#include "tables/sources/scan.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <mutex>
#include <utility>

#include "mpc/engine/supplied_inputs.h"
#include "mpc/io/columns/exact_sums.h"
#include "tercet/compare.h"
#include "tercet/relational.h"

namespace mpc::tables {
namespace {

// Makes the inputs of one table.
class Scan {
 public:
  explicit Scan(std::shared_ptr<const OwnersTable> table) : table_(std::move(table)) {}

  const OwnersTable& table() const { return *table_; }

  Tensor input_for(const ScannedColumn& column, ColumnForm form) {
    const std::scoped_lock lock(mutex_);
    auto [what, width, options] = declaration(column, form);
    options.owner = table_->owner();
    const std::string name =
        fmt::format("{}/{}/{}", table_->name(), table_->info().columns[column.position], what);
    // A file gives the categories of one column at a time.
    const bool alone = form == ColumnForm::categories || form == ColumnForm::category_slots;
    std::shared_ptr<const Supplier>& supplier = suppliers_[form];
    if (alone || !supplier) supplier = supplier_of(form);
    const Shape shape =
        form == ColumnForm::categories ? table_->category_slots() : Shape{table_->rows(), width};
    return supplied(input(name, shape, options), {supplier, column.position});
  }

 private:
  struct Declaration {
    std::string_view what;
    std::int64_t width;
    InputOptions options;
  };

  Declaration declaration(const ScannedColumn& column, ColumnForm form) const {
    const double digit = std::ldexp(1.0, digit_bits - 40);
    const InputOptions hashes{.bounds = text_key_bounds(), .kind = Kind::integer};
    switch (form) {
      case ColumnForm::values:
        return {"values", 1, column.declared};
      case ColumnForm::present:
        return {"present", 1, {.kind = Kind::bit}};
      case ColumnForm::digits:
        return {"digits", 3, {.bounds = {-digit, digit}, .fraction_bits = 40}};
      case ColumnForm::sums:
        return {"sums", sums_words, sums_declaration()};
      case ColumnForm::extremes:
        return {"extremes", 2, {.kind = Kind::integer}};
      case ColumnForm::categories:
        return {"categories", 0, categories_declaration()};
      case ColumnForm::category_slots:
        return {"category slots",
                1,
                {.bounds = {0, static_cast<double>(table_->category_slots()[0] - 1)},
                 .kind = Kind::integer}};
      case ColumnForm::canonical_keys:
        return {"canonical keys", 3, hashes};
      default:
        return {"keys", 3, hashes};
    }
  }

  std::shared_ptr<const Supplier> supplier_of(ColumnForm form) const {
    const auto feed = [table = table_, form](const Tensor& input,
                                             const std::vector<std::size_t>& columns) {
      ColumnSource cells{.form = form};
      for (const std::size_t column : columns)
        cells.columns.push_back(table->info().columns[column]);
      table->feed(input, cells);
    };
    return std::make_shared<Supplier>(Supplier{table_->session(), feed});
  }

  std::shared_ptr<const OwnersTable> table_;
  std::mutex mutex_;
  std::map<ColumnForm, std::shared_ptr<const Supplier>> suppliers_;
};

class Read final : public Expression {
 public:
  Read(std::shared_ptr<Scan> scan, ScannedColumn column, std::optional<Origin> origin)
      : Expression(column.type, 0, std::move(origin)),
        scan_(std::move(scan)),
        column_(std::move(column)) {}

  bool is_scanned() const override { return true; }
  std::vector<Tensor> labels() const override {
    return uploaded() ? std::vector<Tensor>() : std::vector{input_of(ColumnForm::categories)};
  }
  std::optional<Tensor> label_slots() const override {
    if (holds_numbers(type()) || !scan_->table().owner_has_cells()) return std::nullopt;
    return input_of(ColumnForm::category_slots);
  }

 private:
  bool uploaded() const { return scan_->table().info().uploaded && holds_numbers(type()); }

  Tensor input_of(ColumnForm form) const {
    const std::scoped_lock lock(mutex_);
    std::optional<Tensor>& made = inputs_[form];
    if (!made) made = scan_->input_for(column_, form);
    return *made;
  }

  std::optional<Tensor> lower(Form form) const override {
    const bool numbers = holds_numbers(type());
    const auto of_numbers = [&](ColumnForm which) {
      return numbers ? std::optional(input_of(which)) : std::nullopt;
    };
    if (form == Form::values)
      return numbers ? Mask(reshape(input_of(ColumnForm::values), {-1})) : std::nullopt;
    if (uploaded() || form == Form::text) return std::nullopt;
    if (form == Form::present)
      return numbers ? reshape(input_of(ColumnForm::present), {-1}) : this->form(Form::has_text);
    if (form == Form::digits) return of_numbers(ColumnForm::digits);
    if (form == Form::sums) return of_numbers(ColumnForm::sums);
    if (form == Form::extremes) return of_numbers(ColumnForm::extremes);

    const ColumnForm written = column_.distinct ? ColumnForm::distinct_keys : ColumnForm::keys;
    const Tensor keys = input_of(
        form == Form::text_hash || form == Form::has_text ? written : ColumnForm::canonical_keys);
    if (form == Form::text_hash || form == Form::canonical_hash)
      return slice(keys, {.axis = 1, .stop = 2});
    return reshape(slice(keys, {.axis = 1, .start = 2}), {-1}) > 0;
  }

  std::shared_ptr<Scan> scan_;
  ScannedColumn column_;
  mutable std::mutex mutex_;
  mutable std::map<ColumnForm, std::optional<Tensor>> inputs_;
};

}  // namespace

// An owner's work is done in doubles, which may not hold a column of integers.
Table scan(const std::shared_ptr<const OwnersTable>& table, const Relation& relation,
           const std::vector<ScannedColumn>& columns, bool any_form) {
  const RowsPtr rows = rows_of(relation);
  const auto inputs = std::make_shared<Scan>(table);
  const auto route = std::make_shared<const Route>(
      Route{{table}, [](std::span<const Tensor> blocks) { return blocks[0]; }});
  std::vector<Column> read;
  read.reserve(columns.size());
  for (const ScannedColumn& column : columns) {
    std::optional<Origin> origin;
    if (any_form && column.type != ColumnType::integer)
      origin = {route, {table->info().columns.at(column.position)}};
    read.emplace_back(column.name, rows, std::make_shared<Read>(inputs, column, origin));
  }
  return {rows, read};
}

}  // namespace mpc::tables
