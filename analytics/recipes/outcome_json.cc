#include "analytics/recipes/outcome_json.h"

#include <algorithm>
#include <limits>

#include "analytics/recipes/json_fields.h"

namespace mpc::analytics {
namespace {

constexpr std::int64_t outcome_version = 2;

using Phrases = std::vector<std::string>;

Party party_of(std::int64_t number) {
  return std::in_range<int>(number) ? static_cast<int>(number) : -1;
}

Json json_of(const Column& column) {
  Integers owners;
  for (const Party owner : column.owners) owners.push_back(owner.number());
  Json json{{"name", column.name}, {"owners", owners}};
  put_names(json, "categories", column.categories);
  if (column.merged) json["merged"] = true;
  return json;
}

Column column_in(const Json& json) {
  Column column{.name = field<std::string>(json, "name"),
                .owners = {},
                .categories = names_field(json, "categories"),
                .merged = json.contains("merged")};
  for (const std::int64_t owner : field<Integers>(json, "owners")) {
    column.owners.push_back(party_of(owner));
  }
  return column;
}

Json json_of(const Schema& schema) {
  Json features = Json::array();
  for (const Column& feature : schema.features) features.push_back(json_of(feature));
  return {{"kind", name_of(schema.kind)},   {"parties", schema.parties}, {"features", features},
          {"label", json_of(schema.label)}, {"classes", schema.classes}, {"hidden", schema.hidden},
          {"format", schema.format}};
}

Schema schema_in(const Json& json) {
  Schema schema{
      .kind = model_kind(field<std::string>(json, "kind")),
      .parties = field<PartyNames>(json, "parties"),
      .label = column_in(json.at("label")),
      .classes = field<Integers>(json, "classes"),
      .hidden = field<Integers>(json, "hidden"),
      .format = optional_field<std::int64_t>(json, "format").value_or(1) == 1 ? 1 : model_format};
  for (const Json& feature : json.at("features")) schema.features.push_back(column_in(feature));
  return schema;
}

Json json_of(const Score& score) {
  Json json{{"loss", score.loss}};
  put(json, "accuracy", score.accuracy);
  return json;
}

Score score_in(const Json& json) {
  return {field<double>(json, "loss"), optional_field<double>(json, "accuracy")};
}

Rounding rounding_in(const Json& json) {
  return {.rows = field<std::int64_t>(json, "rows"),
          .columns = field<std::int64_t>(json, "columns"),
          .loss = field<double>(json, "loss"),
          .label_gain = field<double>(json, "label_gain"),
          .label_unit = field<double>(json, "label_unit")};
}

// What the reports of all recipes have.
template <class Report>
Json common_json(const char* recipe, const Report& report) {
  const Cost& cost = report.cost;
  const Disclosures& learned = report.learned;
  Json json{
      {"version", outcome_version},
      {"recipe", recipe},
      {"cost", {{"seconds", cost.seconds}, {"bytes", cost.bytes}, {"rounds", cost.rounds}}},
      {"learned",
       {{"everyone", learned.everyone}, {"parties", learned.parties}, {"caller", learned.caller}}}};
  if constexpr (requires { report.schema; }) {
    json["schema"] = json_of(report.schema);
    json["rows"] = report.rows;
  }
  return json;
}

template <class Report>
void read_common(const Json& json, Report& report) {
  const Json& cost = json.at("cost");
  const Json& learned = json.at("learned");
  if constexpr (requires { report.schema; }) {
    report.schema = schema_in(json.at("schema"));
    report.rows = field<std::int64_t>(json, "rows");
  }
  report.cost = {.seconds = field<double>(cost, "seconds"),
                 .bytes = field<std::int64_t>(cost, "bytes"),
                 .rounds = field<std::int64_t>(cost, "rounds")};
  report.learned = {.everyone = field<Phrases>(learned, "everyone"),
                    .parties = field<std::array<Phrases, 3>>(learned, "parties"),
                    .caller = field<Phrases>(learned, "caller")};
}

Json json_of(const TrainOutcome& outcome) {
  const TrainReport& report = outcome.report;
  Json json = common_json("train", report);
  json["held_out_rows"] = report.held_out_rows;
  put(json, "matched_rows", report.matched_rows);
  if (report.dropped_rows > 0) json["dropped_rows"] = report.dropped_rows;
  if (report.direct) json["direct"] = true;
  json["warnings"] = report.warnings;
  if (report.loss_history.empty()) return json;
  json["loss_history"] = report.loss_history;
  json["training"] = json_of(report.training);
  if (report.held_out) json["held_out"] = json_of(*report.held_out);
  return json;
}

TrainOutcome train_outcome(const Json& json) {
  TrainOutcome outcome;
  if (json.contains("column_warnings")) {
    outcome.column_warnings = field<std::vector<Phrases>>(json, "column_warnings");
  }
  TrainReport& report = outcome.report;
  read_common(json, report);
  report.held_out_rows = field<Integers>(json, "held_out_rows");
  report.matched_rows = optional_field<std::int64_t>(json, "matched_rows");
  report.dropped_rows = optional_field<std::int64_t>(json, "dropped_rows").value_or(0);
  report.direct = json.contains("direct");
  report.warnings = field<Phrases>(json, "warnings");
  report.training.loss = std::numeric_limits<double>::quiet_NaN();
  if (!json.contains("loss_history")) return outcome;
  report.loss_history = field<std::vector<double>>(json, "loss_history");
  report.training = score_in(json.at("training"));
  if (json.contains("held_out")) report.held_out = score_in(json.at("held_out"));
  if (json.contains("rounding")) outcome.rounding = rounding_in(json.at("rounding"));
  return outcome;
}

Json json_of(const PredictOutcome& outcome) {
  Json json = common_json("predict", outcome.report);
  json["parties"] = outcome.report.parties;
  if (outcome.report.recipient) json["recipient"] = outcome.report.recipient->number();
  put(json, "key", outcome.report.key);
  put_names(json, "keys", outcome.report.keys);
  if (outcome.scores.empty()) return json;
  json["scores"] = outcome.scores;
  if (std::ranges::count(outcome.gaps, 1.0) > 0) json["gaps"] = outcome.gaps;
  return json;
}

PredictOutcome predict_outcome(const Json& json) {
  PredictOutcome outcome;
  read_common(json, outcome.report);
  outcome.report.parties = field<PartyNames>(json, "parties");
  if (const auto number = optional_field<std::int64_t>(json, "recipient")) {
    outcome.report.recipient = party_of(*number);
  }
  outcome.report.key = optional_field<std::string>(json, "key");
  outcome.report.keys = names_field(json, "keys");
  if (!json.contains("scores")) return outcome;
  outcome.scores = field<std::vector<double>>(json, "scores");
  if (json.contains("gaps")) outcome.gaps = field<std::vector<double>>(json, "gaps");
  return outcome;
}

Json json_of(const DescribeOutcome& outcome) {
  const DescribeReport& report = outcome.report;
  Json json = common_json("describe", report);
  json["parties"] = report.parties;
  json["min_group"] = report.min_group;
  put(json, "by", report.by);
  put_names(json, "columns", report.columns);
  put_names(json, "skipped", report.skipped);
  put_names(json, "stats", names_of(report.statistics));
  return json;
}

DescribeOutcome describe_outcome(const Json& json) {
  DescribeOutcome outcome{.report = {.columns = names_field(json, "columns"),
                                     .skipped = names_field(json, "skipped"),
                                     .by = optional_field<std::string>(json, "by"),
                                     .statistics = order_statistics(names_field(json, "stats")),
                                     .min_group = field<std::int64_t>(json, "min_group"),
                                     .parties = field<PartyNames>(json, "parties")}};
  read_common(json, outcome.report);
  return outcome;
}

}  // namespace

std::string encode_outcome(const Outcome& outcome) {
  return std::visit([](const auto& chosen) { return json_of(chosen); }, outcome)
      .dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Outcome decode_outcome(std::string_view text) {
  return read_versioned("the job's result", text, outcome_version, [](const Json& json) -> Outcome {
    if (field<std::string>(json, "recipe") == "train") return train_outcome(json);
    if (field<std::string>(json, "recipe") == "describe") return describe_outcome(json);
    return predict_outcome(json);
  });
}

}  // namespace mpc::analytics
