#pragma once

#include <functional>
#include <optional>
#include <string>

#include "analytics/models/fitting.h"

namespace mpc::analytics {

/// What a network reads, and what it should give.
struct Examples {
  Tensor inputs;
  Tensor targets;
};

/// An untrained network with its standardised training rows, and the measures of how well it does.
/// Only the label's owners learn a measure, and at any other party it is NaN.
class Learner {
 public:
  /// All must outlive it.
  Learner(DisclosureLog& disclosure_log, const TrainingData& data, const ScaledData& scaled);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner() = default;

  const Model& model() const { return model_; }
  const Examples& training() const { return training_; }

  /// The cross-entropy for classes, or else the squared error of the standardised label.
  Tensor loss(const Examples& examples, layers::Reduction reduction) const;
  /// A function that opens the training loss as it then is, in the units of `Score`. It also leaves
  /// the sum of the rows' `loss` in the state `kept`.
  std::function<double()> training_loss(const std::string& output, const Tensor& kept) const;
  /// The result of training, of which `loss_history` is the record.
  Fit finish(const std::vector<double>& loss_history) const;

 private:
  Tensor class_targets_of(const std::vector<std::int64_t>& rows) const;
  Tensor standardized_label(const Tensor& mantissas) const;
  Examples held_out() const;
  Tensor correct(const Examples& examples) const;
  std::function<double()> mean_of(const std::string& output, const Examples& examples,
                                  const std::function<Tensor(const Examples&)>& total,
                                  const std::optional<Tensor>& kept = {}) const;
  std::function<double()> loss_on(const std::string& output, const Examples& examples,
                                  const std::optional<Tensor>& kept = {}) const;
  std::optional<double> accuracy_on(const std::string& output, const Examples& examples) const;

  DisclosureLog* disclosure_log_;
  const TrainingData* data_;
  const ScaledData* scaled_;
  /// If the label is a quantity.
  std::optional<Moments> label_;
  /// What one standard deviation of such a label is in its own units.
  double label_unit_ = 1;
  Model model_;
  Examples training_;
};

}  // namespace mpc::analytics
