#include "analytics/train/training_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analytics/disclosures.h"
#include "analytics/joint/usable_rows.h"
#include "mpc/io/names.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/statistics.h"

namespace mpc::analytics {
namespace {

std::int64_t open_number(DisclosureLog& disclosure_log, const std::string& output,
                         const Tensor& value) {
  const Program program = Program("count").reveal(output, value, to_everyone());
  return disclosure_log.run(program).at(output).integers().at(0);
}

}  // namespace

std::vector<Tensor> TrainingRows::Carried::all() const {
  std::vector<Tensor> tensors;
  for (const auto* list : {&hashes, &labels, &people, &inputs})
    tensors.insert(tensors.end(), list->begin(), list->end());
  return tensors;
}

void TrainingRows::Carried::replace(const std::vector<Tensor>& moved) {
  auto next = moved.begin();
  for (auto* list : {&hashes, &labels, &people, &inputs}) {
    for (Tensor& tensor : *list) tensor = *next++;
  }
}

// The columns of 0 and 1 for a text are made on shares, once the usable rows are known. Until then
// it has one category, and so no input.
TrainingRows::TrainingRows(DisclosureLog& disclosure_log, const Table& table, ModelColumns columns,
                           const TrainOptions& options)
    : disclosure_log_(&disclosure_log),
      options_(&options),
      table_(table),
      columns_(std::move(columns)) {
  for (const std::string& name : columns_.undefined) columns_.dictionaries[name_key(name)] = {""};
  for (const std::string& name : columns_.undefined) {
    const bool asked = std::ranges::count(options.categorical, name_key(name), name_key) > 0;
    texts_.emplace_back(disclosure_log.session(), table, columns_.dictionaries, name, asked);
    carried_.hashes.push_back(texts_.back().hashes());
  }
  if (std::ranges::count(columns_.undefined, columns_.schema.label.name) == 0) {
    if (const auto labels = share_labels(disclosure_log, label())) carried_.labels = {*labels};
  }
  if (!carried_.all().empty() || min_group() > 1) carried_.people = keys_of_people(table);
  const TableInputs& inputs = inputs_.emplace(disclosure_log, table, columns_.dictionaries);
  carried_.inputs = inputs.rows();
  tallies_ = {inputs.usable()};
  if (table.rows()->kept) tallies_.push_back(count(table.mask()));
  if (!table.rows()->kept && inputs.scaled_by_owners()) return;

  // One run takes everything through the table's joins and filters.
  std::vector<Tensor> kept = carried_.all();
  kept.insert(kept.end(), tallies_.begin(), tallies_.end());
  kept = disclosure_log.keep_all("table", kept);
  carried_.replace(kept);
  tallies_.assign(kept.end() - std::ssize(tallies_), kept.end());
}

Label TrainingRows::label() const {
  const std::string& name = columns_.schema.label.name;
  return {table_.select({name}), categories_in(columns_.dictionaries, name), columns_.classes};
}

std::vector<Tensor> TrainingRows::people() const {
  return carried_.people.empty() ? keys_of_people(table_) : carried_.people;
}

void TrainingRows::require_min_group() {
  const Tensor found = People(people(), min_group()).count(reshape(tallies_.front(), {-1}));
  has_min_group_ = open_number(*disclosure_log_, enough_people_output, found >= min_group()) != 0;
  if (has_min_group_) return;
  throw InputError(fmt::format(
      "a model or a loss of a few people gives their values away, so training needs {} people "
      "with rows that miss no value, and the table has fewer rows or fewer different keys; use "
      "more rows, or lower `min_group`",
      min_group()));
}

RowCounts TrainingRows::keep_usable(const std::string& rows_output) {
  DisclosureLog& disclosure_log = *disclosure_log_;
  const Tensor& usable = tallies_.front();
  require_floor(disclosure_log, {options_->least_rows, options_->holdout}, usable, people());
  RowCounts counts{.usable = table_.places()};
  if (!usable.type().secret) return counts;

  if (tallies_.size() > 1) counts.matched = open_number(disclosure_log, rows_output, tallies_[1]);
  if (counts.matched == 0) {
    throw InputError(fmt::format(
        "no key in '{}' is in every file; keys are compared as text, so case and leading zeros "
        "matter",
        options_->key.value()));
  }
  counts.usable = open_number(disclosure_log, usable_output, count(usable));
  counts.dropped = counts.matched.value_or(table_.places()) - counts.usable;
  if (counts.usable == 0)
    throw InputError("every row misses a value; leave the emptiest columns out of `columns`");
  std::vector<Tensor> rows = carried_.all();
  keep_first(disclosure_log, rows, usable, counts.usable);
  carried_.replace(rows);
  return counts;
}

std::map<std::string, Tensor> TrainingRows::open_categories(const People& people,
                                                            std::int64_t rows) {
  std::map<std::string, Tensor> bits;
  Dictionaries known = columns_.dictionaries;
  const std::vector<std::string>& undefined = columns_.undefined;
  const auto complete = [&](Column& column, bool is_feature) {
    column.categories = categories_in(known, column.name);
    const auto k = std::ranges::find(undefined, column.name) - undefined.begin();
    if (k == std::ssize(undefined)) return;
    bits.emplace(column.name,
                 texts_[k].open(*disclosure_log_, carried_.hashes[k], people, is_feature, column));
    known[name_key(column.name)] = column.categories;
    require_cells_fit(rows, std::ssize(inputs_for(known, table_.columns())));
  };
  complete(columns_.schema.label, false);
  for (Column& feature : columns_.schema.features) complete(feature, true);
  if (!input_names(columns_.schema).empty()) return bits;
  throw InputError(
      "every feature is one category in all rows, once those that too few people share are merged; "
      "add a column that varies");
}

TrainingData TrainingRows::read(const std::string& rows_output, const RevealOptions& label_owners) {
  DisclosureLog& disclosure_log = *disclosure_log_;
  const RowCounts counts = keep_usable(rows_output);
  const RowSplit split = split_rows(disclosure_log, counts.usable, options_->holdout);
  const People people(carried_.people, std::max({least_people, min_group(), options_->least_rows}));
  if (!has_min_group_ || !split.held_out.empty())
    require_people(disclosure_log, split, people, min_group());

  TableInputs& inputs = inputs_.value();
  inputs.settle(disclosure_log, carried_.inputs);
  const std::map<std::string, Tensor> bits = open_categories(people, counts.usable);
  Schema& schema = columns_.schema;
  std::optional<Classes> classes;
  if (const auto text = bits.find(schema.label.name); text != bits.end())
    classes = classes_of(disclosure_log, schema.label, columns_.classes, text->second);
  if (!carried_.labels.empty())
    classes = find_classes(disclosure_log, label(), carried_.labels.front(), people);
  if (classes) schema.classes = classes->values;

  const auto inputs_of = [&](const std::vector<Column>& columns) {
    std::vector<Columns> blocks;
    for (const Column& column : columns) {
      if (column.categories.size() == 1) continue;
      blocks.push_back(bits.contains(column.name)
                           ? indicator_columns(slice(bits.at(column.name), {.axis = 1, .start = 1}))
                           : inputs.select({column.name}));
    }
    return side_by_side(blocks);
  };
  return {.schema = schema,
          .counts = counts,
          .split = split,
          .features =
              texts_.empty() ? inputs.select(feature_names(schema)) : inputs_of(schema.features),
          .label = inputs_of({schema.label}),
          .classes = classes,
          .label_owners = label_owners,
          .has_rounded = inputs.has_rounded()};
}

}  // namespace mpc::analytics
