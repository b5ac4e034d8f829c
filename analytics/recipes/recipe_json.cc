#include <fmt/format.h>

#include <cmath>

#include "analytics/recipes/json_fields.h"
#include "analytics/recipes/recipe.h"
#include "analytics/train/training_plan.h"
#include "tercet/error.h"

// A recipe as text. An option that was not given has no key.
namespace mpc::analytics {
namespace {

// A recipe has the lowest version that can say it, since approvals and rules bind its text. Version
// 2 adds "file_keys", "by_position", and a training's "min_group".
constexpr std::int64_t recipe_version = 2;
constexpr std::size_t most_bytes = 1 << 20;

Json json_of(const TrainOptions& options) {
  // JSON has no such numbers, and this names the option that holds one.
  if (!std::isfinite(options.holdout + options.l2.value_or(0) + options.rate.value_or(0))) {
    check_options(options);
  }
  Json json{{"recipe", "train"},
            {"files", options.files},
            {"label", options.label},
            {"model", name_of(options.model)}};
  if (options.holdout != 0) json["holdout"] = options.holdout;
  put(json, "min_group", options.min_group);
  if (options.task) json["task"] = name_of(*options.task);
  if (!options.hidden.empty()) json["hidden"] = options.hidden;
  if (options.solver) json["solver"] = name_of(*options.solver);
  if (options.reveal_model) json["reveal_model"] = true;
  if (!options.dictionaries.empty()) json["dictionaries"] = options.dictionaries;
  put_names(json, "columns", options.columns);
  put_names(json, "categorical", options.categorical);
  put(json, "key", options.key);
  put(json, "save", options.save);
  put(json, "l2", options.l2);
  put(json, "epochs", options.epochs);
  put(json, "batch_size", options.batch_size);
  put(json, "rate", options.rate);
  return json;
}

Json json_of(const PredictOptions& options) {
  Json json{{"recipe", "predict"}, {"files", options.files}, {"model", options.model}};
  put(json, "key", options.key);
  put(json, "to", options.to);
  return json;
}

Json json_of(const DescribeOptions& options) {
  Json json{{"recipe", "describe"}, {"files", options.files}, {"min_group", options.min_group}};
  put(json, "key", options.key);
  put(json, "by", options.by);
  put_names(json, "columns", options.columns);
  put_names(json, "stats", names_of(options.statistics));
  return json;
}

TrainOptions train_options(const Json& json) {
  TrainOptions options{.files = field<std::vector<std::string>>(json, "files"),
                       .key = optional_field<std::string>(json, "key"),
                       .label = field<std::string>(json, "label"),
                       .columns = names_field(json, "columns"),
                       .categorical = names_field(json, "categorical"),
                       .model = model_kind(field<std::string>(json, "model")),
                       .holdout = optional_field<double>(json, "holdout").value_or(0),
                       .min_group = optional_field<std::int64_t>(json, "min_group"),
                       .save = optional_field<std::string>(json, "save"),
                       .reveal_model = json.contains("reveal_model"),
                       .l2 = optional_field<double>(json, "l2"),
                       .hidden = optional_field<Integers>(json, "hidden").value_or(Integers{}),
                       .epochs = optional_field<std::int64_t>(json, "epochs"),
                       .batch_size = optional_field<std::int64_t>(json, "batch_size"),
                       .rate = optional_field<double>(json, "rate")};
  if (json.contains("dictionaries")) json.at("dictionaries").get_to(options.dictionaries);
  const auto solver = optional_field<std::string>(json, "solver");
  for (const Solver choice : {Solver::direct, Solver::sgd}) {
    if (solver == name_of(choice)) options.solver = choice;
  }
  const auto task = optional_field<std::string>(json, "task");
  for (const Objective objective : {Objective::classify, Objective::regress}) {
    if (task == name_of(objective)) options.task = objective;
  }
  return options;
}

Recipe options_in(const Json& json) {
  if (field<std::string>(json, "recipe") == "train") return train_options(json);
  if (field<std::string>(json, "recipe") == "describe") {
    return DescribeOptions{.files = names_field(json, "files"),
                           .key = optional_field<std::string>(json, "key"),
                           .columns = names_field(json, "columns"),
                           .by = optional_field<std::string>(json, "by"),
                           .statistics = order_statistics(names_field(json, "stats")),
                           .min_group = field<std::int64_t>(json, "min_group")};
  }
  return PredictOptions{.files = field<std::vector<std::string>>(json, "files"),
                        .key = optional_field<std::string>(json, "key"),
                        .model = field<std::string>(json, "model"),
                        .to = optional_field<std::string>(json, "to")};
}

Recipe recipe_in(const Json& json) {
  Recipe recipe = options_in(json);
  std::visit(
      [&](auto& options) {
        options.file_keys = names_field(json, "file_keys");
        options.by_position = json.contains("by_position");
      },
      recipe);
  return recipe;
}

void require_short(std::string_view text) {
  if (text.size() <= most_bytes) return;
  throw InputError("the recipe is over 1 MiB, the limit; use shorter names");
}

}  // namespace

std::string encode_recipe(const Recipe& recipe) {
  const Json json = std::visit(
      [](const auto& options) {
        Json fields = json_of(options);
        put_names(fields, "file_keys", options.file_keys);
        if (options.by_position) fields["by_position"] = true;
        const bool floor = fields.at("recipe") == "train" && fields.contains("min_group");
        fields["version"] = options.by_position || !options.file_keys.empty() || floor ? 2 : 1;
        return fields;
      },
      recipe);
  try {
    std::string text = json.dump(-1, ' ', /*ensure_ascii=*/true);
    require_short(text);
    return text;
  } catch (const Json::type_error&) {
    throw InputError("a name in the recipe is not UTF-8; type it in that encoding");
  }
}

// Encoding it again finds whatever the reading passed over, so that one recipe has one text.
Recipe decode_recipe(std::string_view text) {
  require_short(text);
  Recipe recipe = read_versioned("the recipe", text, recipe_version, recipe_in);
  if (encode_recipe(recipe) == text) return recipe;
  throw InputError(
      "the recipe has an unknown key or value, or is not in its canonical form; submit it with the "
      "same release of Tercet as the parties run");
}

}  // namespace mpc::analytics
