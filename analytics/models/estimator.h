#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analytics/models/fitting.h"

namespace mpc::analytics {

/// What the code that all models share needs to know of one kind.
struct ModelTraits {
  /// "a" or "an", before its name.
  std::string_view article = "a";
  /// Of the options that only some models take, its own.
  std::vector<std::string_view> options{};
  /// Whether it is one coefficient for each input, which is found by whitening them.
  bool has_coefficients = false;
  /// Whether its loss is the squared error at the optimum, which gives R squared.
  bool least_squares = false;
  /// Whether it reports its loss after each epoch, and not after each step.
  bool in_epochs = false;
  /// The fraction bits of its network's inputs.
  int input_bits = usual_fraction_bits;
  /// The bytes that a party needs for each row of the training table, beside its cells.
  std::int64_t row_bytes = 400;
};

/// One kind of model. Reading and scaling the rows, and saving, revealing and applying the `Model`
/// that it fits, are common to all.
class Estimator {
 public:
  explicit Estimator(ModelTraits facts) : traits(std::move(facts)) {}
  Estimator(const Estimator&) = delete;
  Estimator& operator=(const Estimator&) = delete;
  virtual ~Estimator() = default;

  /// How it reads a label, which may be `categorical`.
  virtual ClassRule class_rule(const TrainOptions& options, bool categorical) const = 0;
  /// The width of each hidden layer.
  virtual std::vector<std::int64_t> hidden(const TrainOptions& /*options*/) const { return {}; }
  /// All that its `fit` may open to everyone, beside the `faults_output`.
  virtual std::vector<std::string> public_facts(const ClassRule& label) const = 0;

  /// Throws InputError, naming the columns, if the data has no one best fit, and LimitError or
  /// RangeError if it does not reach that.
  virtual Fit fit(DisclosureLog& disclosure_log, const TrainingData& data, const ScaledData& scaled,
                  const TrainOptions& options) const = 0;
  /// The untrained layers of a model without `coefficients`, as every model of format 1 is.
  virtual layers::Sequential network(const Schema& schema, std::int64_t inputs) const = 0;

  const ModelTraits traits;
};

const Estimator& estimator_of(ModelKind kind);

}  // namespace mpc::analytics
