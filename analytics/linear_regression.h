#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analytics/ledger.h"
#include "tercet/cost.h"
#include "tercet/session.h"

namespace mpc::analytics {

/// How far a recipe has come.
struct Progress {
  std::string_view activity;
  /// From 0 to 1.
  double fraction = 0;
};

struct TrainOptions {
  /// CSV files of parties 0, 1 and 2 in turn. Only its owner opens each.
  std::vector<std::string> files{};
  /// The column to predict. Every other column is a feature.
  std::string label{};
  std::function<void(const Progress&)> on_progress = [](const Progress&) {};
};

struct TrainReport {
  std::int64_t rows = 0;
  std::vector<std::string> features;
  /// The mean squared error on the training rows, in the label's units squared.
  double loss = 0;
  /// The same after 0, 1, 2, ... steps. It starts at the label's variance and ends at `loss`.
  std::vector<double> loss_history;
  /// Each reason to doubt that `loss` is within 0.1% of the optimum.
  std::vector<std::string> warnings;
  /// Of the whole recipe; the seconds include reading the files.
  Cost cost;
  Disclosures learned;
};

/// Fits least squares with an intercept, on data of any scale. The caller must act for all three
/// parties. Throws InputError or LimitError, before any share is sent, for data it cannot use.
TrainReport train_linear(Session& session, const TrainOptions& options);

}  // namespace mpc::analytics
