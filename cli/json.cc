#include "cli/json.h"

#include <cmath>

#include "analytics/models/estimator.h"
#include "cli/json_text.h"
#include "mpc/network/link_kind.h"

namespace mpc::cli {
namespace {

Json score_json(std::int64_t rows, const analytics::Score& score) {
  Json json{{"rows", rows}, {"loss", score.loss}};
  if (score.accuracy) json["accuracy"] = *score.accuracy;
  return json;
}

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json class_json(const analytics::Schema& schema, std::int64_t value) {
  const bool is_number = schema.label.categories.empty() && value != analytics::other_class;
  return is_number ? Json(value) : Json(class_name(schema, value));
}

Json open_model_json(const analytics::Schema& schema, const analytics::OpenModel& model) {
  const std::vector<std::string> names = input_names(schema);
  Json json = Json::object();
  if (model.layers.size() > 1) {
    json["inputs"] = names;
    for (const auto& [weights, biases] : model.layers) {
      json["layers"].push_back({{"weights", weights}, {"biases", biases}});
    }
    return json;
  }
  for (std::size_t j = 0; j < names.size(); ++j) {
    json["coefficients"][names[j]] = or_null(coefficient_of(model, j));
  }
  json["intercept"] = or_null(coefficient_of(model, names.size()));
  if (model.standard_errors.empty()) return json;
  for (std::size_t j = 0; j < names.size(); ++j) {
    json["standard_errors"][names[j]] = or_null(model.standard_errors[j]);
  }
  json["intercept_standard_error"] = or_null(model.standard_errors.back());
  const auto digits = [&](std::size_t input) {
    const std::optional<std::int64_t> count = right_digits_of(model, input);
    return count ? Json(*count) : Json();
  };
  for (std::size_t j = 0; j < names.size(); ++j) json["digits"][names[j]] = digits(j);
  json["intercept_digits"] = digits(names.size());
  return json;
}

// Suppressed figures keep their keys, as nulls.
Json figures_json(const analytics::DescribeReport& report, const analytics::FigureRow& row) {
  Json json = Json::object();
  for (std::size_t j = 0; j < row.size(); ++j) {
    const analytics::Figures figures = row[j].value_or(analytics::Figures());
    Json& column = json[report.columns[j]];
    column["count"] = row[j] ? Json(figures.count) : Json();
    column["mean"] = row[j] ? Json(figures.mean) : Json();
    column["std"] = or_null(figures.deviation);
    if (report.statistics.min) column["min"] = or_null(figures.min);
    if (report.statistics.max) column["max"] = or_null(figures.max);
    if (report.statistics.median) column["median"] = or_null(figures.median);
  }
  return json;
}

Json model_json(const analytics::Schema& schema) {
  Json json{{"model", schema.imported ? "onnx" : analytics::name_of(schema.kind)},
            {"label", schema.label.name},
            {"features", analytics::feature_names(schema)}};
  for (const analytics::Column& feature : schema.features) {
    if (!feature.categories.empty()) json["categories"][feature.name] = feature.categories;
  }
  for (const std::int64_t value : schema.classes)
    json["classes"].push_back(class_json(schema, value));
  return json;
}

Json account_json(const Cost& cost, const analytics::PartyNames& parties,
                  const Disclosures& learned) {
  return {
      {"cost", cost_json(cost)},
      {"parties", parties},
      {"learned",
       {{"everyone", learned.everyone}, {"parties", learned.parties}, {"caller", learned.caller}}}};
}

}  // namespace

std::string train_json(const analytics::TrainReport& report) {
  Json json = score_json(report.rows, report.training);
  if (estimator_of(report.schema.kind).traits.least_squares)
    json["r_squared"] = or_null(report.r_squared);
  if (report.matched_rows) json["matched_rows"] = *report.matched_rows;
  json["dropped_rows"] = report.dropped_rows;
  if (report.model) json.update(open_model_json(report.schema, *report.model));
  if (report.held_out) {
    json["holdout"] = score_json(std::ssize(report.held_out_rows), *report.held_out);
    for (const std::int64_t row : report.held_out_rows) {
      json["holdout"]["row_numbers"].push_back(row + 1);
    }
  }
  json.update(model_json(report.schema));
  json["warnings"] = report.warnings;
  json.update(account_json(report.cost, report.schema.parties, report.learned));
  json["loss_history"] = report.loss_history;
  return dump(json);
}

std::string predict_json(const analytics::PredictReport& report) {
  Json json{{"rows", report.rows}};
  if (report.recipient) json["to"] = report.recipient->number();
  json.update(model_json(report.schema));
  json.update(account_json(report.cost, report.parties, report.learned));
  if (report.predictions.empty()) return dump(json);
  if (!report.keys.empty()) json["keys"] = report.keys;
  const bool classes = !report.probabilities.empty();
  Json predictions = Json::array();
  Json probabilities = Json::array();
  for (std::size_t row = 0; row < report.predictions.size(); ++row) {
    const double value = report.predictions[row];
    if (std::isnan(value)) {
      predictions.emplace_back();
      probabilities.emplace_back();
    } else if (classes) {
      predictions.push_back(class_json(report.schema, std::llround(value)));
      probabilities.push_back(report.probabilities[row]);
    } else {
      predictions.push_back(value);
    }
  }
  json["predictions"] = std::move(predictions);
  if (classes) json["probabilities"] = std::move(probabilities);
  return dump(json);
}

std::string describe_json(const analytics::DescribeReport& report) {
  Json json{{"columns", figures_json(report, report.whole)}};
  if (report.by) {
    json["by"] = *report.by;
    Json& groups = json["groups"] = Json::object();
    for (const auto& [value, figures] : report.groups)
      groups[value] = figures_json(report, figures);
  }
  json["text_columns"] = report.skipped;
  json["min_group"] = report.min_group;
  json["warnings"] = report.warnings;
  json.update(account_json(report.cost, report.parties, report.learned));
  return dump(json);
}

std::string bench_json(const BenchResults& results, LinkKind link) {
  Json json = Json::object();
  for (const auto& [chosen, measurement] : results) {
    Json& entry = json[std::string(chosen.workload.name)] = cost_json(measurement.cost);
    entry["max_error"] = measurement.max_error;
    entry["size"] = chosen.size;
    entry["link"] = name_of(link);
    entry["fastest"] = measurement.fastest;
    entry["slowest"] = measurement.slowest;
    entry["party_memory"] = measurement.party_memory;
    if (measurement.predicted_memory) entry["predicted_memory"] = *measurement.predicted_memory;
  }
  return dump(json);
}

}  // namespace mpc::cli
