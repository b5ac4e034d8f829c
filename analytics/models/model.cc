#include "analytics/models/model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "analytics/models/estimator.h"
#include "analytics/precision.h"
#include "mpc/network/cluster.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

constexpr const char* version_key = "tercet.model";

std::string joined(const std::vector<std::int64_t>& numbers) {
  return fmt::format("{}", fmt::join(numbers, " "));
}

std::vector<std::int64_t> numbers_in(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::int64_t> numbers;
  for (std::int64_t number = 0; stream >> number;) numbers.push_back(number);
  return numbers;
}

Metadata to_metadata(const Schema& schema) {
  Metadata metadata{{version_key, std::to_string(schema.format)},
                    {"kind", std::string(name_of(schema.kind))},
                    {"classes", joined(schema.classes)},
                    {"hidden", joined(schema.hidden)}};
  const auto add_column = [&](const std::string& key, const Column& column) {
    std::vector<std::int64_t> owners(column.owners.size());
    std::ranges::transform(column.owners, owners.begin(), &Party::number);
    metadata[key] = column.name;
    metadata[key + ".owners"] = joined(owners);
    if (column.merged) metadata[key + ".merged"] = "1";
    for (std::size_t i = 0; i < column.categories.size(); ++i) {
      metadata[fmt::format("{}.category.{}", key, i)] = column.categories[i];
    }
  };
  add_column("label", schema.label);
  for (std::size_t i = 0; i < schema.features.size(); ++i) {
    add_column(fmt::format("feature.{}", i), schema.features[i]);
  }
  for (std::size_t i = 0; i < schema.parties.size(); ++i) {
    metadata[fmt::format("party.{}", i)] = schema.parties.at(i);
  }
  return metadata;
}

Schema to_schema(const Metadata& metadata, const std::string& path) {
  const auto text = [&](const std::string& key) {
    if (metadata.contains(key)) return metadata.at(key);
    throw InputError(fmt::format(
        "{} is a checkpoint, but not a model: it has no '{}'; train one with `save`", path, key));
  };
  const bool first_format = text(version_key) == "1";
  if (!first_format && text(version_key) != std::to_string(model_format)) {
    throw InputError(
        fmt::format("{} is a model of format {}, and this release reads formats up to {}; use the "
                    "release that saved it",
                    path, text(version_key), model_format));
  }
  const auto column = [&](const std::string& key) {
    Column result{.name = text(key), .owners = {}, .merged = metadata.contains(key + ".merged")};
    for (const std::int64_t owner : numbers_in(text(key + ".owners"))) {
      result.owners.emplace_back(static_cast<int>(owner));
    }
    for (int i = 0; metadata.contains(fmt::format("{}.category.{}", key, i)); ++i) {
      result.categories.push_back(text(fmt::format("{}.category.{}", key, i)));
    }
    return result;
  };
  Schema schema{.kind = model_kind(text("kind")),
                .parties = {text("party.0"), text("party.1"), text("party.2")},
                .features = {column("feature.0")},
                .label = column("label"),
                .classes = numbers_in(text("classes")),
                .hidden = numbers_in(text("hidden")),
                .format = first_format ? 1 : model_format};
  for (int i = 1; metadata.contains(fmt::format("feature.{}", i)); ++i) {
    schema.features.push_back(column(fmt::format("feature.{}", i)));
  }
  return schema;
}

std::vector<StateDict> parts_of(const Model& model) {
  std::vector<StateDict> parts{state_dict(model.input), model.network.state_dict()};
  if (const std::optional<Long>& words = model.coefficients) {
    parts.push_back({{"coefficients.high", words->high}, {"coefficients.low", words->low}});
  }
  if (model.output) parts.push_back(state_dict(*model.output));
  return parts;
}

bool has_coefficients(const Schema& schema) {
  return estimator_of(schema.kind).traits.has_coefficients && schema.format > 1;
}

}  // namespace

std::string_view name_of(ModelKind kind) {
  return model_kind_names.at(static_cast<std::size_t>(kind));
}

ModelKind model_kind(std::string_view name) {
  for (std::size_t i = 0; i < model_kind_names.size(); ++i) {
    if (model_kind_names.at(i) == name) return static_cast<ModelKind>(i);
  }
  throw InputError(fmt::format("`model` is '{}', but must be one of: {}", name,
                               fmt::join(model_kind_names, ", ")));
}

std::string describe(Party party, const PartyNames& names) {
  return describe_party(party, names.at(static_cast<std::size_t>(party.number())));
}

std::vector<std::string> feature_names(const Schema& schema) {
  std::vector<std::string> names(schema.features.size());
  std::ranges::transform(schema.features, names.begin(), &Column::name);
  return names;
}

std::vector<std::string> input_names(const Schema& schema) {
  std::vector<std::string> names;
  for (const Column& feature : schema.features) {
    std::ranges::copy(inputs_for(feature.name, feature.categories), std::back_inserter(names));
  }
  return names;
}

Tensor any_by_feature(const Schema& schema, const Tensor& bits) {
  const std::int64_t features = std::ssize(schema.features);
  std::vector<std::int64_t> membership;
  for (std::int64_t j = 0; j < features; ++j) {
    const Column& feature = schema.features[j];
    for (std::size_t i = inputs_for(feature.name, feature.categories).size(); i > 0; --i) {
      membership.resize(membership.size() + features);
      membership.end()[j - features] = 1;
    }
  }
  const Shape shape{bits.shape()[0], features};
  return matmul(to_integer(bits), constant(Array(shape, std::move(membership)))) > 0;
}

std::string class_name(const Schema& schema, std::int64_t value) {
  if (value == other_class) return "(other)";
  const Categories& categories = schema.label.categories;
  if (value < 0 || value >= std::ssize(categories)) return std::to_string(value);
  return categories[value].empty() ? "(other)" : categories[value];
}

Long linear_predictor(DisclosureLog& disclosure_log, const Long& coefficients,
                      const Long& mantissas) {
  const std::int64_t inputs = mantissas.high.shape()[1];
  const auto part = [&](std::int64_t start, std::int64_t stop) {
    const auto of = [&](const Tensor& x) {
      return slice(bounded_by_construction(x), {.start = start, .stop = stop});
    };
    return Long{of(coefficients.high), of(coefficients.low)};
  };
  const Long slopes = part(0, inputs);
  constexpr int shift = far_shift + coefficient_shift - predictor_shift;
  // So far down, no product of words wraps.
  constexpr int safe_shift = -32;
  require_room(disclosure_log, product_word(mantissas.high, slopes.high, safe_shift),
               shift - safe_shift + 12);
  return store(disclosure_log, "predictor",
               product(mantissas, slopes, shift) +
                   shifted(part(inputs, inputs + 1), coefficient_shift - predictor_shift));
}

Tensor network_inputs(DisclosureLog& disclosure_log, const Model& model, const Columns& columns,
                      const std::optional<Tensor>& usable) {
  const int input_bits = estimator_of(model.schema.kind).traits.input_bits;
  const Long far = far_mantissas(disclosure_log, model.input, columns, usable);
  if (!model.coefficients) {
    const Tensor mantissas = checked_word(disclosure_log, far, far_shift);
    return standardize(disclosure_log, model.input,
                       usable ? where(*usable, mantissas, model.input.means) : mantissas,
                       input_bits);
  }
  const Long predictor = linear_predictor(disclosure_log, *model.coefficients, far);
  if (model.output) return checked_word(disclosure_log, predictor, predictor_shift);
  return disclosure_log.keep(
      "logits", saturated(word_of(predictor, predictor_shift), predictor.high, predictor_shift),
      input_bits);
}

layers::Sequential make_network(const Schema& schema) {
  if (has_coefficients(schema)) return layers::Sequential();
  return estimator_of(schema.kind).network(schema, std::ssize(input_names(schema)));
}

Model blank_model(const Schema& schema) {
  const std::int64_t inputs = std::ssize(input_names(schema));
  Model model{.schema = schema,
              .input = blank_input_scaling(inputs, schema.format > 1),
              .network = make_network(schema)};
  if (has_coefficients(schema)) {
    model.coefficients = {blank_state("coefficients/high", {inputs + 1, 1}, Kind::real, fine_bits),
                          blank_state("coefficients/low", {inputs + 1, 1}, Kind::real, fine_bits)};
  }
  if (schema.classes.empty()) model.output = blank_output_scaling();
  return model;
}

Schema saved_schema(const std::optional<Metadata>& metadata, const std::string& path) {
  if (metadata) return to_schema(*metadata, path);
  throw InputError(
      fmt::format("there is no model in {}; check the path, or train one with `save`", path));
}

void require_no_other_checkpoint(Session& session, const std::string& path) {
  std::optional<Metadata> metadata;
  try {
    metadata = session.find_checkpoint(path);
  } catch (const InputError&) {
    return;  // Nothing could load it.
  }
  if (!metadata || metadata->contains(version_key)) return;
  throw InputError(fmt::format(
      "`save` '{}': it holds a checkpoint that is not a model; choose another path", path));
}

void save_model(Session& session, const std::string& path, const Model& model) {
  session.save(path, parts_of(model), {.metadata = to_metadata(model.schema)});
}

Model load_model(Session& session, const std::string& path) {
  const std::optional<Metadata> metadata = session.find_checkpoint(path);
  const Model model = blank_model(saved_schema(metadata, path));
  if (session.load(path, parts_of(model)) != metadata) {
    throw InputError(fmt::format("{} was replaced while it was read; try again", path));
  }
  return model;
}

}  // namespace mpc::analytics
