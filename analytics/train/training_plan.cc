#include "analytics/train/training_plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>

#include "analytics/models/estimator.h"
#include "analytics/train/holdout.h"
#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

constexpr std::int64_t max_width = 1024;
constexpr std::size_t max_hidden_layers = 8;

template <class Number>
void require_within(std::string_view option, std::optional<Number> value, Number least,
                    Number most) {
  if (!value || (*value >= least && *value <= most)) return;
  throw InputError(fmt::format("{} is {}, but must be from {} to {}", option, *value, least, most));
}

Schema schema_for(const Layout& layout, const std::string& label, const TrainOptions& options) {
  Schema schema{.kind = options.model,
                .parties = options.parties,
                .hidden = estimator_of(options.model).hidden(options)};
  for (const std::string& name : layout.columns) {
    (name == label ? schema.label : schema.features.emplace_back()) = {name,
                                                                       column_owners(layout, name)};
  }
  return schema;
}

void require_taken(ModelKind model, std::string_view option, bool given) {
  const auto takes_it = [&](std::string_view name) {
    return std::ranges::count(estimator_of(model_kind(name)).traits.options, option) > 0;
  };
  if (!given || takes_it(name_of(model))) return;
  std::vector<std::string_view> models;
  std::ranges::copy_if(model_kind_names, std::back_inserter(models), takes_it);
  throw InputError(fmt::format("{} is for `model` {}; leave it out, since `model` {} needs none",
                               option, fmt::join(models, " or "), name_of(model)));
}

// Adds the given dictionaries, and returns the other columns that are categories.
std::vector<std::string> define_categories(const TrainOptions& options, Layout& layout) {
  for (const auto& [name, categories] : options.dictionaries) {
    column_position(layout, name);
    require_within<std::size_t>("the size of a dictionary", categories.size(), 1, max_columns);
    layout.dictionaries[name_key(name)] = categories;
  }
  for (const std::string& name : options.categorical) column_position(layout, name);
  std::vector<std::string> undefined;
  for (const std::string& name : layout.columns) {
    const bool given = !categories_in(layout.dictionaries, name).empty();
    if (!given && !holds_text(layout, name) &&
        std::ranges::count(options.categorical, name_key(name), name_key) == 0) {
      continue;
    }
    for (const Part& part : layout.parts) {
      if (has_column(part, name)) require_file(part, "categories need");
    }
    if (!given) undefined.push_back(name);
  }
  require_rows_fit(layout);
  return undefined;
}

}  // namespace

void check_options(const TrainOptions& options) {
  require_taken(options.model, "`l2`", options.l2.has_value());
  require_taken(options.model, "`solver`", options.solver.has_value());
  require_taken(options.model, "`task`", options.task.has_value());
  require_taken(options.model, "`hidden`", !options.hidden.empty());
  require_taken(options.model, "`epochs`", options.epochs.has_value());
  require_taken(options.model, "`batch_size`", options.batch_size.has_value());
  require_taken(options.model, "`rate`", options.rate.has_value());
  require_not_the_key(options.key, "`label`", options.label);
  require_within<double>("`holdout`", options.holdout, 0, 0.99);
  require_within<std::int64_t>("`min_group`", options.min_group, 1, max_rows);
  require_within<double>("`l2`", options.l2, 0, 1e6);
  require_within<double>("`rate`", options.rate, 1e-6, 1e4);
  require_within<std::int64_t>("`epochs`", options.epochs, 1, 10'000);
  require_within<std::int64_t>("`batch_size`", options.batch_size, 1, block_rows);
  require_within<std::size_t>("the number of `hidden` layers", options.hidden.size(), 0,
                              max_hidden_layers);
  for (const std::int64_t width : options.hidden) {
    require_within<std::int64_t>("a `hidden` width", width, 1, max_width);
  }
}

ClassRule class_rule(const TrainOptions& options, const std::string& label, bool categorical) {
  const ClassRule rule = estimator_of(options.model).class_rule(options, categorical);
  if (rule.most > 0 || !categorical) return rule;
  throw InputError(fmt::format(
      "the label '{}' holds categories, and not a quantity; write it in digits, or classify it "
      "with `model` logistic or mlp",
      label));
}

Selection selection_of(const TrainOptions& options) {
  Selection selection = pairing_of(options);
  selection.values = options.columns;
  selection.values.push_back(options.label);
  if (!options.columns.empty()) selection.columns = selection.values;
  return selection;
}

TrainingPlan plan_training(const TrainOptions& options, const Layout& layout) {
  const std::string& label = layout.columns.at(column_position(layout, options.label));
  require_columns(layout, options.columns);
  if (layout.columns.size() == 1) {
    throw InputError(fmt::format(
        "the label '{}' is the only column; add a file or a column of features", options.label));
  }
  held_out_count(layout.rows, options.holdout);
  TrainingPlan plan{.layout = layout, .schema = schema_for(layout, label, options)};
  plan.undefined = define_categories(options, plan.layout);
  plan.classes = class_rule(options, label,
                            std::ranges::count(plan.undefined, label) > 0 ||
                                !categories_in(plan.layout.dictionaries, label).empty());
  return plan;
}

std::vector<std::string> passed_on(const TrainingPlan& plan) {
  return {fmt::format("the losses{}, passed on by party {}",
                      plan.classes.most == 0 ? "" : " and any accuracy",
                      first_label_owner(plan.schema).number())};
}

}  // namespace mpc::analytics
