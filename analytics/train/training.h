#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/models/model.h"
#include "analytics/models/open_model.h"
#include "analytics/progress.h"
#include "tercet/cost.h"
#include "tercet/session.h"

namespace mpc::analytics {

/// What a multilayer perceptron makes of its label.
enum class Objective : std::uint8_t { classify, regress };
inline std::string_view name_of(Objective objective) {
  return objective == Objective::classify ? "classify" : "regress";
}
/// Throws InputError if there is none of that name.
Objective objective_named(std::string_view name);

/// How a linear model is fitted: from the normal equations, or by gradient descent through layers.
enum class Solver : std::uint8_t { direct, sgd };
inline std::string_view name_of(Solver solver) {
  return solver == Solver::direct ? "direct" : "sgd";
}
/// Likewise.
Solver solver_named(std::string_view name);

struct TrainOptions {
  /// CSV files, or a daemon's datasets. Only its owner opens each.
  std::vector<std::string> files{};
  /// The party of each of `files`. If empty, parties 0, 1 and 2 in turn.
  std::vector<Party> owners{};
  /// One for each of `files`, or none. Not for datasets, which have their owners'.
  std::vector<CsvFormat> formats{};
  /// The column that names each row. Files with different columns are joined on it.
  std::optional<std::string> key{};
  /// The key's name in each of `files`, where they differ. `key` is then the first of them.
  std::vector<std::string> file_keys{};
  /// Lays files side by side although each has a column that could be a key.
  bool by_position = false;
  /// The column to predict.
  std::string label{};
  /// The features. If empty, every other column.
  std::vector<std::string> columns{};
  /// Columns that are categories although they hold numbers. Those of text always are.
  std::vector<std::string> categorical{};
  /// By column. For any other categorical column, the owners open a joint one.
  std::map<std::string, Categories> dictionaries{};
  ModelKind model = ModelKind::linear;
  /// The fraction of the rows that is kept from training, to measure the model on.
  double holdout = 0;
  /// The fewest people that a model is fitted to, and that it is scored on. A recipe has
  /// `least_people` unless told. A caller who holds every file has nothing to be kept from.
  std::optional<std::int64_t> min_group{};
  /// The folder in which the parties save the model, or its name on daemons.
  std::optional<std::string> save{};
  /// Opens the model to the caller.
  bool reveal_model = false;
  /// The model is wanted as shares, whether or not it is saved.
  bool keeps_model = false;
  /// Saved with the model.
  PartyNames parties{};
  /// Refuses fewer usable rows with PolicyError. A daemon sets it from its standing rule.
  std::int64_t least_rows = 0;

  /// Only for linear models; by default direct.
  std::optional<Solver> solver{};
  /// Not for linear models: adds l2 / 2 times the squared weights to the sum of the rows' losses.
  std::optional<double> l2{};
  /// Only for a multilayer perceptron. Each has a default that suits the data.
  std::optional<Objective> task{};
  std::vector<std::int64_t> hidden{};
  std::optional<std::int64_t> epochs{};
  std::optional<std::int64_t> batch_size{};
  std::optional<double> rate{};

  ProgressListener on_progress = [](const Progress&) {};
};

/// How well a model does on some rows.
struct Score {
  /// The mean cross-entropy for classes, or else the mean squared error in the label's units.
  double loss = 0;
  /// For classes.
  std::optional<double> accuracy{};
};

struct TrainReport {
  Schema schema;
  /// How many rows it was trained on, and how well it does there.
  std::int64_t rows = 0;
  Score training;
  /// Of a linear model, unless its label is constant: the part of the variance that it explains.
  std::optional<double> r_squared{};
  /// How many rows a join matched, and how many rows were dropped for missing a value.
  std::optional<std::int64_t> matched_rows{};
  std::int64_t dropped_rows = 0;
  /// The positions of the other rows among the usable ones, and the same for them if there are any.
  std::vector<std::int64_t> held_out_rows;
  std::optional<Score> held_out;
  /// The training loss after 0, 1, 2, ... steps, or epochs of a multilayer perceptron. In the
  /// report of a party that holds none of the label it is empty, and there are no scores: the loss
  /// is NaN.
  std::vector<double> loss_history;
  /// Whether a linear model was solved in closed form. Its history is then the start and the end.
  bool direct = false;
  /// If it was revealed to this reader.
  std::optional<OpenModel> model{};
  /// What the user should know about the columns.
  std::vector<std::string> warnings;
  /// Of the whole recipe; the seconds include reading the files.
  Cost cost;
  Disclosures learned;
};

/// Fits a model to data of any scale. The caller must act for all three parties. Throws InputError
/// or LimitError for data or options that it cannot use or that have no best fit, and RangeError if
/// training blows up. Then nothing has been saved.
TrainReport train(Session& session, const TrainOptions& options);

}  // namespace mpc::analytics
