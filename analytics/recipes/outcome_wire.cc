#include "analytics/recipes/outcome_wire.h"

#include <algorithm>
#include <limits>

#include "tercet/error.h"

namespace mpc::analytics {
namespace {

using Stored = v1::RecipeResult;

template <class Field, class Range>
void assign(Field* field, const Range& range) {
  field->Assign(range.begin(), range.end());
}

template <class Field>
std::vector<typename Field::value_type> listed(const Field& field) {
  return {field.begin(), field.end()};
}

template <class Field>
std::array<typename Field::value_type, 3> one_for_each_party(const Field& field) {
  if (field.size() == 3) return {field[0], field[1], field[2]};
  throw InputError(
      "the job's result is malformed; use one release of Tercet at the client and the parties");
}

void write_column(const Column& column, Stored::Column& stored) {
  stored.set_name(column.name);
  for (const Party owner : column.owners) stored.add_owners(owner.number());
  assign(stored.mutable_categories(), column.categories);
  stored.set_merged(column.merged);
}

Column column_in(const Stored::Column& stored) {
  return {.name = stored.name(),
          .owners = {stored.owners().begin(), stored.owners().end()},
          .categories = listed(stored.categories()),
          .merged = stored.merged()};
}

void write_schema(const Schema& schema, Stored::Schema& stored) {
  stored.set_kind(std::string(name_of(schema.kind)));
  assign(stored.mutable_parties(), schema.parties);
  for (const Column& feature : schema.features) write_column(feature, *stored.add_features());
  write_column(schema.label, *stored.mutable_label());
  assign(stored.mutable_classes(), schema.classes);
  assign(stored.mutable_hidden(), schema.hidden);
  stored.set_format(schema.format);
}

Schema schema_in(const Stored::Schema& stored) {
  Schema schema{.kind = model_kind(stored.kind()),
                .parties = one_for_each_party(stored.parties()),
                .label = column_in(stored.label()),
                .classes = listed(stored.classes()),
                .hidden = listed(stored.hidden()),
                .format = stored.format()};
  std::ranges::transform(stored.features(), std::back_inserter(schema.features), column_in);
  return schema;
}

void write_score(const Score& score, Stored::Score& stored) {
  stored.set_loss(score.loss);
  if (score.accuracy) stored.set_accuracy(*score.accuracy);
}

Score score_in(const Stored::Score& stored) {
  return {stored.loss(), stored.has_accuracy() ? std::optional(stored.accuracy()) : std::nullopt};
}

// What the reports of all recipes have.
Stored account_of(const Cost& cost, const Disclosures& learned) {
  Stored result;
  result.mutable_cost()->set_seconds(cost.seconds);
  result.mutable_cost()->set_bytes(cost.bytes);
  result.mutable_cost()->set_rounds(cost.rounds);
  Stored::Disclosures& stored = *result.mutable_learned();
  assign(stored.mutable_everyone(), learned.everyone);
  for (const auto& facts : learned.parties) assign(stored.add_parties()->mutable_texts(), facts);
  assign(stored.mutable_caller(), learned.caller);
  return result;
}

Cost cost_in(const Stored::Cost& cost) {
  return {.seconds = cost.seconds(), .bytes = cost.bytes(), .rounds = cost.rounds()};
}

Disclosures disclosures_in(const Stored::Disclosures& stored) {
  Disclosures learned{
      .everyone = listed(stored.everyone()), .parties = {}, .caller = listed(stored.caller())};
  std::ranges::transform(one_for_each_party(stored.parties()), learned.parties.begin(),
                         [](const v1::Texts& facts) { return listed(facts.texts()); });
  return learned;
}

}  // namespace

Stored encode_outcome(const TrainOutcome& outcome) {
  const TrainReport& report = outcome.report;
  Stored result = account_of(report.cost, report.learned);
  Stored::Train& stored = *result.mutable_train();
  write_schema(report.schema, *stored.mutable_schema());
  stored.set_rows(report.rows);
  assign(stored.mutable_held_out_rows(), report.held_out_rows);
  if (report.matched_rows) stored.set_matched_rows(*report.matched_rows);
  stored.set_dropped_rows(report.dropped_rows);
  stored.set_direct(report.direct);
  assign(stored.mutable_warnings(), report.warnings);
  if (report.loss_history.empty()) return result;
  assign(stored.mutable_loss_history(), report.loss_history);
  write_score(report.training, *stored.mutable_training());
  if (report.held_out) write_score(*report.held_out, *stored.mutable_held_out());
  return result;
}

TrainOutcome train_outcome(const Stored& result) {
  const Stored::Train& stored = result.train();
  TrainOutcome outcome{.report = {.schema = schema_in(stored.schema()),
                                  .rows = stored.rows(),
                                  .training = {std::numeric_limits<double>::quiet_NaN()},
                                  .dropped_rows = stored.dropped_rows(),
                                  .held_out_rows = listed(stored.held_out_rows()),
                                  .held_out = {},
                                  .loss_history = listed(stored.loss_history()),
                                  .direct = stored.direct(),
                                  .warnings = listed(stored.warnings()),
                                  .cost = cost_in(result.cost()),
                                  .learned = disclosures_in(result.learned())}};
  if (stored.has_matched_rows()) outcome.report.matched_rows = stored.matched_rows();
  if (stored.has_training()) outcome.report.training = score_in(stored.training());
  if (stored.has_held_out()) outcome.report.held_out = score_in(stored.held_out());
  for (const v1::Texts& of_file : stored.column_warnings())
    outcome.column_warnings.push_back(listed(of_file.texts()));
  if (stored.has_rounding()) {
    const Stored::Rounding& rounding = stored.rounding();
    outcome.rounding = {.rows = rounding.rows(),
                        .columns = rounding.columns(),
                        .loss = rounding.loss(),
                        .label_gain = rounding.label_gain(),
                        .label_unit = rounding.label_unit()};
  }
  return outcome;
}

Stored encode_outcome(const PredictOutcome& outcome) {
  const PredictReport& report = outcome.report;
  Stored result = account_of(report.cost, report.learned);
  Stored::Predict& stored = *result.mutable_predict();
  write_schema(report.schema, *stored.mutable_schema());
  stored.set_rows(report.rows);
  assign(stored.mutable_parties(), report.parties);
  if (report.recipient) stored.set_recipient(report.recipient->number());
  if (report.key) stored.set_key(*report.key);
  assign(stored.mutable_keys(), report.keys);
  assign(stored.mutable_scores(), outcome.scores);
  if (std::ranges::count(outcome.gaps, 1.0) > 0) assign(stored.mutable_gaps(), outcome.gaps);
  return result;
}

PredictOutcome predict_outcome(const Stored& result) {
  const Stored::Predict& stored = result.predict();
  PredictOutcome outcome{.report = {.schema = schema_in(stored.schema()),
                                    .parties = one_for_each_party(stored.parties()),
                                    .rows = stored.rows(),
                                    .keys = listed(stored.keys()),
                                    .cost = cost_in(result.cost()),
                                    .learned = disclosures_in(result.learned())},
                         .scores = listed(stored.scores()),
                         .gaps = listed(stored.gaps())};
  if (stored.has_recipient()) outcome.report.recipient = stored.recipient();
  if (stored.has_key()) outcome.report.key = stored.key();
  return outcome;
}

Stored encode_outcome(const DescribeOutcome& outcome) {
  const DescribeReport& report = outcome.report;
  Stored result = account_of(report.cost, report.learned);
  Stored::Describe& stored = *result.mutable_describe();
  assign(stored.mutable_parties(), report.parties);
  stored.set_min_group(report.min_group);
  if (report.by) stored.set_by(*report.by);
  assign(stored.mutable_columns(), report.columns);
  assign(stored.mutable_skipped(), report.skipped);
  assign(stored.mutable_stats(), names_of(report.statistics));
  return result;
}

DescribeOutcome describe_outcome(const Stored& result) {
  const Stored::Describe& stored = result.describe();
  return {.report = {.columns = listed(stored.columns()),
                     .skipped = listed(stored.skipped()),
                     .by = stored.has_by() ? std::optional(stored.by()) : std::nullopt,
                     .statistics = order_statistics(listed(stored.stats())),
                     .min_group = stored.min_group(),
                     .parties = one_for_each_party(stored.parties()),
                     .cost = cost_in(result.cost()),
                     .learned = disclosures_in(result.learned())}};
}

}  // namespace mpc::analytics
