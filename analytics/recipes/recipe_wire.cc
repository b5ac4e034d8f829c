// A recipe as a message.
#include <algorithm>
#include <iterator>

#include "analytics/recipes/recipe.h"
#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

constexpr std::size_t most_recipe_bytes = 1 << 20;

void write_options(const TrainOptions& options, v1::Recipe& recipe) {
  v1::Recipe::Train& train = *recipe.mutable_train();
  train.set_label(options.label);
  train.set_model(std::string(name_of(options.model)));
  train.mutable_columns()->Assign(options.columns.begin(), options.columns.end());
  train.mutable_categorical()->Assign(options.categorical.begin(), options.categorical.end());
  for (const auto& [column, categories] : options.dictionaries) {
    v1::Recipe::Train::Dictionary& dictionary = *train.add_dictionaries();
    dictionary.set_column(column);
    dictionary.mutable_categories()->Assign(categories.begin(), categories.end());
  }
  train.set_holdout(options.holdout);
  if (options.min_group) train.set_min_group(*options.min_group);
  if (options.save) train.set_save(*options.save);
  train.set_reveal_model(options.reveal_model);
  if (options.solver) train.set_solver(std::string(name_of(*options.solver)));
  if (options.l2) train.set_l2(*options.l2);
  if (options.task) train.set_task(std::string(name_of(*options.task)));
  train.mutable_hidden()->Assign(options.hidden.begin(), options.hidden.end());
  if (options.epochs) train.set_epochs(*options.epochs);
  if (options.batch_size) train.set_batch_size(*options.batch_size);
  if (options.rate) train.set_rate(*options.rate);
}

void write_options(const PredictOptions& options, v1::Recipe& recipe) {
  recipe.mutable_predict()->set_model(options.model);
  if (options.to) recipe.mutable_predict()->set_to(*options.to);
}

void write_options(const DescribeOptions& options, v1::Recipe& recipe) {
  v1::Recipe::Describe& description = *recipe.mutable_describe();
  description.mutable_columns()->Assign(options.columns.begin(), options.columns.end());
  if (options.by) description.set_by(*options.by);
  for (const std::string& name : names_of(options.statistics)) description.add_stats(name);
  description.set_min_group(options.min_group);
}

std::string name_in(const std::string& bytes) {
  if (is_utf8(bytes)) return bytes;
  throw InputError("a name in the recipe is not UTF-8; type it in that encoding");
}

std::vector<std::string> names_in(const google::protobuf::RepeatedPtrField<std::string>& field) {
  std::vector<std::string> names;
  std::ranges::transform(field, std::back_inserter(names), name_in);
  return names;
}

TrainOptions options_in(const v1::Recipe::Train& train) {
  TrainOptions options{.label = name_in(train.label()),
                       .columns = names_in(train.columns()),
                       .categorical = names_in(train.categorical()),
                       .model = model_kind(name_in(train.model())),
                       .holdout = train.holdout(),
                       .reveal_model = train.reveal_model(),
                       .hidden = {train.hidden().begin(), train.hidden().end()}};
  for (const v1::Recipe::Train::Dictionary& dictionary : train.dictionaries())
    options.dictionaries[name_in(dictionary.column())] = names_in(dictionary.categories());
  if (train.has_min_group()) options.min_group = train.min_group();
  if (train.has_save()) options.save = name_in(train.save());
  if (train.has_solver()) options.solver = solver_named(name_in(train.solver()));
  if (train.has_l2()) options.l2 = train.l2();
  if (train.has_task()) options.task = objective_named(name_in(train.task()));
  if (train.has_epochs()) options.epochs = train.epochs();
  if (train.has_batch_size()) options.batch_size = train.batch_size();
  if (train.has_rate()) options.rate = train.rate();
  return options;
}

PredictOptions options_in(const v1::Recipe::Predict& predict) {
  PredictOptions options{.model = name_in(predict.model())};
  if (predict.has_to()) options.to = name_in(predict.to());
  return options;
}

DescribeOptions options_in(const v1::Recipe::Describe& description) {
  DescribeOptions options{.columns = names_in(description.columns()),
                          .statistics = order_statistics(names_in(description.stats())),
                          .min_group = description.min_group()};
  if (description.has_by()) options.by = name_in(description.by());
  return options;
}

}  // namespace

v1::Recipe encode_recipe(const Recipe& recipe) {
  v1::Recipe message;
  std::visit(
      [&](const auto& options) {
        message.mutable_files()->Assign(options.files.begin(), options.files.end());
        if (options.key) message.set_key(*options.key);
        message.mutable_file_keys()->Assign(options.file_keys.begin(), options.file_keys.end());
        message.set_by_position(options.by_position);
        write_options(options, message);
      },
      recipe);
  return message;
}

Recipe decode_recipe(const v1::Recipe& message) {
  if (message.ByteSizeLong() > most_recipe_bytes)
    throw InputError("the recipe is over 1 MiB, the limit; use shorter names");
  const auto with_files = [&](auto options) {
    options.files = names_in(message.files());
    if (message.has_key()) options.key = name_in(message.key());
    options.file_keys = names_in(message.file_keys());
    options.by_position = message.by_position();
    return options;
  };
  if (message.has_train()) return with_files(options_in(message.train()));
  if (message.has_predict()) return with_files(options_in(message.predict()));
  if (message.has_describe()) return with_files(options_in(message.describe()));
  throw InputError(
      "the recipe is of no known kind; submit it with the same release of Tercet as the parties "
      "run");
}

}  // namespace mpc::analytics
