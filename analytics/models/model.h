#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analytics/models/scaling.h"
#include "tercet/layers.h"
#include "tercet/session.h"

namespace mpc::analytics {

enum class ModelKind : std::uint8_t { linear, logistic, mlp };
/// In the order of `ModelKind`.
inline constexpr std::array<std::string_view, 3> model_kind_names{"linear", "logistic", "mlp"};
std::string_view name_of(ModelKind kind);
/// Throws InputError if there is no such kind.
ModelKind model_kind(std::string_view name);

/// What people call the parties; "" for one without a name.
using PartyNames = std::array<std::string, 3>;
/// "party 1 (lab)".
std::string describe(Party party, const PartyNames& names);

struct Column {
  std::string name;
  /// Who held some of it in training.
  std::vector<Party> owners;
  /// None for numbers.
  Categories categories{};
  /// Whether rare categories were merged: into "" if `categories` has it, and else into the first.
  bool merged = false;
};

/// In format 1, linear and logistic models are networks of one layer, and nothing has origins.
inline constexpr int model_format = 2;

/// The public part of a model.
struct Schema {
  ModelKind kind = ModelKind::linear;
  PartyNames parties{};
  std::vector<Column> features{};
  Column label{};
  /// In ascending order; none if the label is a quantity. Of a label with categories, positions.
  std::vector<std::int64_t> classes{};
  /// The width of each hidden layer.
  std::vector<std::int64_t> hidden{};
  /// Whether it describes an ONNX file instead, which has no `kind`.
  bool imported = false;
  int format = model_format;
};

std::vector<std::string> feature_names(const Schema& schema);
/// For each feature, whether any of its inputs has its bit set.
Tensor any_by_feature(const Schema& schema, const Tensor& bits);
/// What the network reads: the `inputs_for` each feature.
std::vector<std::string> input_names(const Schema& schema);
/// The class of all rows whose own class is rare. No label has this value.
inline constexpr std::int64_t other_class = 1'000'000'001;
/// A class as the data writes it.
std::string class_name(const Schema& schema, std::int64_t value);

/// Long coefficients are held over this power of two.
inline constexpr int coefficient_shift = 30;

/// A model on shares.
struct Model {
  Schema schema;
  InputScaling input;
  /// Of a linear or logistic model, whose network then has no layers: [inputs + 1, 1], for the
  /// inputs' mantissas and then the intercept.
  std::optional<Long> coefficients{};
  /// It gives a quantity, the logit of the larger of two classes, or a logit for each of more.
  layers::Sequential network;
  /// For a quantity.
  std::optional<OutputScaling> output{};
};

/// A model's linear predictor is held over this power of two.
inline constexpr int predictor_shift = 46;
/// What the `coefficients` give for rows of `far_mantissas`. Beyond 3e16 it ends in RangeError.
Long linear_predictor(DisclosureLog& disclosure_log, const Long& coefficients,
                      const Long& mantissas);

/// What the model's network reads for new rows. If there are `usable` bits, it is in range for the
/// rows without one. A value that is too far from the training rows ends in RangeError.
Tensor network_inputs(DisclosureLog& disclosure_log, const Model& model, const Columns& columns,
                      const std::optional<Tensor>& usable = {});

/// An untrained network for a schema.
layers::Sequential make_network(const Schema& schema);

/// States of a model's types, to load into.
Model blank_model(const Schema& schema);

/// The schema in the metadata of the checkpoint `path`. Throws InputError if there is no such
/// checkpoint, or it is no model in a format that this release reads.
Schema saved_schema(const std::optional<Metadata>& metadata, const std::string& path);

/// Throws InputError if a save to `path` would replace a checkpoint that is not a model.
void require_no_other_checkpoint(Session& session, const std::string& path);
/// Saves a model as a checkpoint, with its schema as the metadata. It opens nothing.
void save_model(Session& session, const std::string& path, const Model& model);
/// Throws InputError unless `path` holds a whole model in a format that this release reads.
Model load_model(Session& session, const std::string& path);

}  // namespace mpc::analytics
