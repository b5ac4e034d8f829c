#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tercet/table.h"

// `describe`, `train` and `predict` on any table. They compute what the commands of those names do,
// and read an owner's column with all of its digits. Each makes several runs, and says what they
// opened. Their results go to the parties `to`, which `join` requires, or else to the caller alone.
namespace mpc {

/// Who learned what, in the order it was first opened.
struct Disclosures {
  /// Known to every party and to the caller.
  std::vector<std::string> everyone;
  /// Opened to each party, and to a caller who acts for it, which a daemon's client does not.
  std::array<std::vector<std::string>, 3> parties;
  /// Opened to the caller and to no party, or passed on to a daemon's client.
  std::vector<std::string> caller;

  /// Lists an output under its recipients, unless it is there already.
  void add(const std::string& name, const std::vector<Party>& to);

  friend bool operator==(const Disclosures&, const Disclosures&) = default;
};

struct DescriptionOptions {
  /// If empty, every column of numbers but the keys.
  std::vector<std::string> columns{};
  /// Also describes the rows of each of this column's values, of which there may be 1,000.
  std::optional<std::string> by{};
  /// Any of "min", "max" and "median". Each is some row's own value, or lies between two.
  std::vector<std::string> stats{};
  /// Nothing is opened of fewer people.
  std::int64_t min_group = 5;
  /// A column that names people, as the key of a join does. The rows of one are one person.
  std::optional<std::string> key{};
  std::vector<Party> to{};
};

struct Description {
  /// A row for each column: its "column", "count", "mean", "std" and any `stats`, which are missing
  /// if they are suppressed. With `by`, that column comes first. It is missing in the rows for the
  /// whole table, and those for each group follow. A party that is no recipient gets no columns.
  DataFrame figures;
  std::vector<std::string> warnings;
  Cost cost;
  Disclosures learned;
};

/// Exact statistics of each column, with those of small groups suppressed.
Description describe(Session& session, const Table& table, const DescriptionOptions& options = {});

namespace analytics {
struct Model;
}

/// A model on shares, which only the session that trained or loaded it can use.
class TrainedModel {
 public:
  /// From a folder that `save` or `tercet train --save` wrote. On daemons, by its name.
  static TrainedModel load(Session& session, const std::string& path);
  /// Has each party write its shares. It opens nothing.
  void save(Session& session, const std::string& path) const;

  /// "linear", "logistic" or "mlp".
  std::string kind() const;
  std::string label() const;
  std::vector<std::string> features() const;

  /// For the library's own use.
  explicit TrainedModel(std::shared_ptr<const analytics::Model> model) : model_(std::move(model)) {}
  const analytics::Model& impl() const { return *model_; }

 private:
  std::shared_ptr<const analytics::Model> model_;
};

/// They are those of `tercet train`.
struct TrainingOptions {
  std::string label{};
  /// "linear", "logistic" or "mlp".
  std::string model = "linear";
  /// The features. If empty, every other column but the keys.
  std::vector<std::string> columns{};
  /// Columns that are categories although they hold numbers. Those of text always are.
  std::vector<std::string> categorical{};
  /// By column: its categories, among which "" stands for any other. For a column without, the
  /// parties open those that are common.
  std::map<std::string, std::vector<std::string>> dictionaries{};
  /// The fraction of the rows that is kept from training, to measure the model on.
  double holdout = 0;
  /// The fewest people that a model is fitted to, and that it is scored on.
  std::int64_t min_group = 5;
  /// A column that names people, as the key of a join does. The rows of one are one person.
  std::optional<std::string> key{};
  bool reveal_model = false;
  std::optional<double> l2{};
  /// Only for "mlp". The task is "classify" or "regress".
  std::optional<std::string> task{};
  std::vector<std::int64_t> hidden{};
  std::optional<std::int64_t> epochs{};
  std::optional<std::int64_t> batch_size{};
  std::optional<double> rate{};
  std::vector<Party> to{};
};

/// How well a model does on some rows.
struct Score {
  std::int64_t rows = 0;
  /// The mean cross-entropy for classes, or else the mean squared error in the label's units.
  double loss = 0;
  /// For classes.
  std::optional<double> accuracy{};
};

/// One of a network's linear layers: a row of weights and a bias for each output.
struct OpenLayer {
  std::vector<std::vector<double>> weights;
  std::vector<double> biases;
};

/// At a party that is no recipient, every loss is NaN and nothing of the model is open.
struct Training {
  TrainedModel model;
  Score training{};
  std::optional<Score> holdout{};
  /// How many of the table's rows were left out for missing a value.
  std::int64_t dropped_rows = 0;
  /// Of a linear model, unless its label is constant.
  std::optional<double> r_squared{};
  std::vector<double> loss_history{};
  /// With `reveal_model`, a row for each "input". Unless the model has hidden layers, it has the
  /// "coefficient", and of a linear model the "standard_error", with the "(intercept)" last.
  DataFrame coefficients{};
  /// With `reveal_model`, in the data's units and with a ReLU between each two.
  std::vector<OpenLayer> layers{};
  std::vector<std::string> warnings{};
  Cost cost{};
  Disclosures learned{};
};

/// Fits a model to the rows that miss no value. Every party learns how many there are.
Training train(Session& session, const Table& table, const TrainingOptions& options);

struct Prediction {
  /// The columns that `tercet predict` writes, with a row for each of the table's in their order. A
  /// row that misses a value has none. A party that is no recipient gets no columns.
  DataFrame predictions;
  Cost cost;
  Disclosures learned;
};

/// Applies a model to the columns that it was trained on, and ignores any others.
Prediction predict(Session& session, const TrainedModel& model, const Table& table,
                   const RevealOptions& options = {});

}  // namespace mpc
