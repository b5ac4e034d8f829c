#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "analytics/train/classes.h"
#include "analytics/train/training.h"

// What follows for `train` from its options and the files' public facts, before anything runs.
namespace mpc::analytics {

/// Throws InputError for an option that is out of range, or that the model does not use.
void check_options(const TrainOptions& options);

/// Whether the model will be used on other rows than it is trained on.
inline bool meets_new_rows(const TrainOptions& options) {
  return options.holdout > 0 || options.save || options.reveal_model || options.keeps_model;
}

/// How the model reads its label. Throws InputError if it cannot take one that is `categorical`.
ClassRule class_rule(const TrainOptions& options, const std::string& label, bool categorical);

Selection selection_of(const TrainOptions& options);

struct TrainingPlan {
  /// With the dictionaries that were given.
  Layout layout;
  /// Without the classes and the categories, which only the data can tell.
  Schema schema;
  /// The columns that need a joint dictionary.
  std::vector<std::string> undefined{};
  ClassRule classes{};
};

/// Throws InputError if the label is missing or alone, or `holdout` leaves no rows on one side.
TrainingPlan plan_training(const TrainOptions& options, const Layout& layout);

/// The party that decides on the label's behalf, and passes the report on to a daemon's client.
inline Party first_label_owner(const Schema& schema) { return schema.label.owners.front(); }

/// What the parties tell a daemon's client, in the words of the account.
std::vector<std::string> passed_on(const TrainingPlan& plan);

}  // namespace mpc::analytics
