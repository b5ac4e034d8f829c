#include "cli/json.h"

#include "cli/json_text.h"

namespace mpc::cli {
namespace {

Json cost_json(const Cost& cost) {
  return {{"seconds", cost.seconds}, {"bytes", cost.bytes}, {"rounds", cost.rounds}};
}

Json score_json(std::int64_t rows, const analytics::Score& score) {
  Json json{{"rows", rows}, {"loss", score.loss}};
  if (score.accuracy) json["accuracy"] = *score.accuracy;
  return json;
}

Json model_json(const analytics::Schema& schema) {
  Json json{{"model", analytics::name_of(schema.kind)},
            {"label", schema.label.name},
            {"features", analytics::feature_names(schema)}};
  if (!schema.classes.empty()) json["classes"] = schema.classes;
  return json;
}

Json account_json(const Cost& cost, const analytics::PartyNames& parties,
                  const analytics::Disclosures& learned) {
  return {
      {"cost", cost_json(cost)},
      {"parties", parties},
      {"learned",
       {{"everyone", learned.everyone}, {"parties", learned.parties}, {"caller", learned.caller}}}};
}

}  // namespace

std::string train_json(const analytics::TrainReport& report) {
  Json json = score_json(report.rows, report.training);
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
  if (report.probabilities.empty()) {
    json["predictions"] = report.predictions;
  } else {
    json["predictions"] =
        std::vector<std::int64_t>(report.predictions.begin(), report.predictions.end());
    json["probabilities"] = report.probabilities;
  }
  return dump(json);
}

std::string bench_json(const BenchResults& results) {
  Json json = Json::object();
  for (const auto& [chosen, measurement] : results) {
    Json& entry = json[std::string(chosen.workload.name)] = cost_json(measurement.cost);
    entry["max_error"] = measurement.max_error;
    entry["size"] = chosen.size;
  }
  return dump(json);
}

}  // namespace mpc::cli
