#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analytics/disclosures.h"
#include "analytics/joint/pairing.h"
#include "analytics/models/estimator.h"
#include "analytics/predict/prediction_plan.h"
#include "analytics/recipes/memory.h"
#include "analytics/recipes/recipe.h"
#include "analytics/train/training_plan.h"
#include "mpc/io/names.h"
#include "mpc/session/inspect/explain_graph.h"

// What a recipe would do, said before it runs. The disclosure log holds the recipe to it.
namespace mpc::analytics {
namespace {

std::vector<std::vector<std::string>> columns_read(const Layout& layout, std::size_t files) {
  std::vector<std::vector<std::string>> columns(files);
  for (const Part& part : layout.parts) {
    std::vector<std::string>& read = columns.at(part.position) = part.table.columns;
    if (part.key) read.insert(read.begin(), *part.key);
    if (!may_have_keys(layout)) continue;
    std::ranges::copy_if(part.possible_keys, std::back_inserter(read),
                         [&](const std::string& name) { return !has_column(part, name); });
  }
  return columns;
}

std::string pairing_words(const Layout& layout, bool by_position) {
  if (by_position && !layout.stacked) return "pairs the tables' rows by position, and ";
  if (!layout.joined) return "";
  std::vector<std::string> names;
  for (const Part& part : layout.parts) {
    if (std::ranges::count(names, part.key) == 0) names.push_back(part.key.value());
  }
  return fmt::format("joins the tables on '{}', and ", fmt::join(names, "' = '"));
}

// What any recipe may open on its way through the files.
std::vector<std::string> table_facts(const Layout& layout, bool may_sort) {
  std::vector<std::string> facts{layout_fact, cells_fact, guard_opening, check_opening};
  if (may_sort || layout.joined) facts.emplace_back(sort_opening);
  if (layout.joined) facts.emplace_back(repeats_output);
  if (may_have_keys(layout)) facts.emplace_back(key_like_output);
  if (may_have_spacing(layout)) facts.emplace_back(line_up_output);
  return facts;
}

std::string action_of(const TrainOptions& options, const Schema& schema) {
  std::string flags;
  const auto add = [&](std::string_view flag, const auto& value) {
    if (value) flags += fmt::format(" {} {}", flag, *value);
  };
  if (options.holdout != 0) flags += fmt::format(" --holdout {}", options.holdout);
  add("--min-group", options.min_group);
  if (options.solver) flags += fmt::format(" --solver {}", name_of(*options.solver));
  if (!options.categorical.empty()) {
    flags += fmt::format(" --categorical {}", fmt::join(options.categorical, ","));
  }
  for (const auto& [column, categories] : options.dictionaries) {
    flags += fmt::format(" --dictionary {}=[{}]", column, fmt::join(categories, ","));
  }
  if (options.reveal_model) flags += " --reveal-model";
  add("--l2", options.l2);
  if (options.task) flags += fmt::format(" --task {}", name_of(*options.task));
  if (!options.hidden.empty()) flags += fmt::format(" --hidden {}", fmt::join(options.hidden, ","));
  add("--epochs", options.epochs);
  add("--batch-size", options.batch_size);
  add("--rate", options.rate);
  return fmt::format("trains {} {} model of '{}'{}{}{}", estimator_of(schema.kind).traits.article,
                     name_of(schema.kind), schema.label.name, flags.empty() ? "" : " with", flags,
                     options.save ? fmt::format(", and saves it as '{}'", *options.save) : "");
}

std::vector<std::string> public_facts(const TrainOptions& options, const TrainingPlan& plan) {
  std::vector<std::string> facts = table_facts(plan.layout, true);
  facts.insert(facts.end(), {label_fact, floor_output, usable_output});
  if (plan.layout.joined) facts.emplace_back(matches_output);
  for (const std::string& column : plan.undefined) {
    facts.insert(facts.end(), {dictionary_output(column), rare_output(column)});
  }
  if (options.holdout > 0) facts.emplace_back(held_out_output);
  if (plan.layout.key && options.min_group != 1) facts.emplace_back(people_output);
  if (plan.classes.most > 0) {
    facts.insert(facts.end(), {whole_label_fact, binary_output,
                               class_count_output(plan.classes.most), classes_output});
  }
  facts.emplace_back(faults_output);
  std::ranges::copy(estimator_of(options.model).public_facts(plan.classes),
                    std::back_inserter(facts));
  return facts;
}

std::vector<std::string> label_outputs(const TrainOptions& options, const TrainingPlan& plan) {
  std::vector<std::string> outputs{estimator_of(options.model).traits.in_epochs ? epoch_loss_output
                                                                                : loss_output};
  if (options.holdout > 0) outputs.emplace_back(held_out_loss_output);
  if (plan.classes.most > 0) {
    outputs.emplace_back(accuracy_output);
    if (options.holdout > 0) outputs.emplace_back(held_out_accuracy_output);
  }
  if (plan.classes.may_be_quantity)
    outputs.insert(outputs.end(), {magnitude_output, spread_output});
  return outputs;
}

Proposal propose_training(const TrainOptions& options, const std::vector<TableInfo>& tables) {
  check_options(options);
  const TrainingPlan plan =
      plan_training(options, lay_out(tables, options.files, options.owners, selection_of(options)));
  Disclosures learns{
      .everyone = public_facts(options, plan), .parties = {}, .caller = passed_on(plan)};
  for (const std::string& output : label_outputs(options, plan)) {
    learns.add(output, plan.schema.label.owners);
  }
  learns.add(idle_output, {});
  if (options.reveal_model) learns.add(model_output, {});
  if (options.reveal_model && estimator_of(options.model).traits.has_coefficients)
    learns.add(errors_output, {});
  return {
      .action = pairing_words(plan.layout, options.by_position) + action_of(options, plan.schema),
      .columns = columns_read(plan.layout, tables.size()),
      .by_position = lies_side_by_side(plan.layout),
      .learns = learns,
      .memory = training_memory(plan)};
}

Proposal propose_prediction(const PredictOptions& options, const std::vector<TableInfo>& tables,
                            const Schema& schema) {
  const PartyNames names = party_names(options, schema);
  const std::optional<Party> recipient = find_recipient(options, names);
  const Layout layout =
      plan_prediction(lay_out(tables, options.files, options.owners, selection_of(options, schema)),
                      schema, recipient, names)
          .layout;

  std::vector<Party> to;
  if (recipient) to = {*recipient};
  Disclosures learns;
  learns.everyone = table_facts(layout, layout.key.has_value());
  std::erase(learns.everyone, repeats_output);
  learns.everyone.insert(learns.everyone.end(), {model_fact, floor_output});
  learns.add(predictions_output, to);
  learns.add(gaps_output, to);
  if (schema.classes.empty()) learns.add(trained_magnitude_output, to);
  return {.action = pairing_words(layout, options.by_position) +
                    fmt::format("predicts '{}' with the {} model '{}', for {}", schema.label.name,
                                name_of(schema.kind), options.model,
                                recipient ? describe(*recipient, names) : "the client"),
          .columns = columns_read(layout, tables.size()),
          .by_position = lies_side_by_side(layout),
          .learns = learns,
          .memory = prediction_memory(layout, schema)};
}

Proposal propose_description(const DescribeOptions& options, const std::vector<TableInfo>& tables) {
  const DescriptionPlan plan = plan_description(
      options, lay_out(tables, options.files, options.owners, selection_of(options)));
  Disclosures learns;
  learns.everyone =
      table_facts(plan.layout, options.by || options.statistics.median || plan.counts_keys);
  if (plan.counts_keys) learns.everyone.emplace_back(any_repeat_output);
  learns.add(figures_output(plan.report), {});
  if (options.by) learns.add(groups_output(plan.report), {});
  std::vector<std::vector<std::string>> columns = columns_read(plan.layout, tables.size());
  for (std::vector<std::string>& read : columns) {
    std::erase_if(read, [&](const std::string& name) {
      return !may_have_keys(plan.layout) &&
             std::ranges::count(plan.report.skipped, name_key(name), name_key) > 0;
    });
  }
  return {.action = fmt::format("{}describes {} column(s){}",
                                pairing_words(plan.layout, options.by_position),
                                plan.report.columns.size(),
                                plan.report.by ? fmt::format(" by '{}'", *plan.report.by) : ""),
          .columns = columns,
          .by_position = lies_side_by_side(plan.layout),
          .learns = learns,
          .memory = description_memory(plan)};
}

}  // namespace

Proposal propose(const Recipe& recipe, const std::vector<TableInfo>& tables,
                 const std::optional<Metadata>& model) {
  if (const auto* options = std::get_if<TrainOptions>(&recipe)) {
    return propose_training(*options, tables);
  }
  if (const auto* options = std::get_if<DescribeOptions>(&recipe)) {
    return propose_description(*options, tables);
  }
  const auto& options = std::get<PredictOptions>(recipe);
  return propose_prediction(options, tables, saved_schema(model, options.model));
}

}  // namespace mpc::analytics
