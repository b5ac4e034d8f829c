#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/disclosures.h"
#include "analytics/models/model.h"
#include "analytics/models/scaled_columns.h"
#include "analytics/train/training_data.h"

// What `train` gives the recipe for each kind of model, and gets back.
namespace mpc::analytics {

inline constexpr const char* held_out_hint =
    "a held-out row is too far from the training rows to be scored; look for a value that is "
    "many times the others of its column";

/// The training rows.
struct ScaledData {
  ScaledColumns features;
  /// Unless it is classes.
  std::optional<ScaledColumns> label{};
  bool has_rounded = false;
};
ScaledData scale_training_rows(DisclosureLog& disclosure_log, const TrainingData& data);

/// At a party that holds none of the label, every score is NaN.
struct Fit {
  /// It may be missing unless the model `meets_new_rows`.
  std::optional<Model> model;
  Score training;
  std::optional<Score> held_out;
  std::vector<double> loss_history;
  /// Whether it was solved in closed form.
  bool direct = false;
  /// A bit for each input that is collinear with others, if any may be.
  std::optional<Tensor> collinear;
  /// The `errors_output`, at the caller.
  std::vector<double> errors;
};

/// Opens to everyone which features have any of these bits of the inputs, and lists their names.
std::string open_faulty_features(DisclosureLog& disclosure_log, const Schema& schema,
                                 const Tensor& bits);

/// Throws InputError, naming the columns, if they were shared with too few digits for a fit that
/// whitens them in so many passes.
void require_digits(DisclosureLog& disclosure_log, const Schema& schema, const ScaledData& data,
                    std::size_t passes);

/// Opens the `idle_output`, and returns it if this is the caller.
std::vector<double> find_idle_features(DisclosureLog& disclosure_log, const Schema& schema,
                                       const ScaledData& data, const Fit& fit);
/// A warning for each bit of it that is set. Throws InputError if it does not suit the schema.
std::vector<std::string> idle_warnings(const Schema& schema, const std::vector<double>& bits);

}  // namespace mpc::analytics
