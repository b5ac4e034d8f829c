#include "analytics/predict/onnx_prediction.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analytics/disclosures.h"
#include "analytics/joint/joint_table.h"
#include "analytics/joint/pairing.h"
#include "analytics/joint/usable_rows.h"
#include "analytics/predict/scoring.h"
#include "analytics/with_context.h"
#include "mpc/io/names.h"
#include "tables/sources/owners_columns.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/nn.h"
#include "tercet/onnx.h"

namespace mpc::analytics {
namespace {

using layers::OnnxInput;
using layers::OnnxModel;
using Names = std::vector<std::string>;

std::int64_t row_width(const OnnxInput& input, const std::string& path) {
  const std::vector<std::int64_t>& extents = input.extents;
  if (extents.empty() || (extents[0] >= 0 && extents[0] != 1) ||
      std::any_of(extents.begin() + 1, extents.end(), [](std::int64_t n) { return n < 1; })) {
    throw InputError(fmt::format(
        "{}: the input '{}' has shape [{}], and predict needs a first axis of any size, or 1, and "
        "fixed others; export it with a dynamic batch size",
        path, input.name, fmt::join(extents, ", ")));
  }
  return Shape(std::vector(extents.begin() + 1, extents.end())).size();
}

// A file does not name the columns within an input, and nothing says that the order of the data's
// files, or of their columns, is that of training.
Names columns_for(const OnnxModel& model, Session& session, const PredictOptions& options,
                  const Names& given) {
  std::int64_t wanted = 0;
  Names names;
  for (const OnnxInput& input : model.inputs()) {
    wanted += row_width(input, options.model);
    names.push_back(input.name);
  }
  const bool one_each = wanted == std::ssize(names);
  Names columns = given.empty() && one_each ? names : given;
  if (given.empty() && (wanted == 1 || !one_each)) {
    const Names all =
        lay_out(session, options.files, options.owners, pairing_of(options), options.formats)
            .columns;
    if (!one_each || std::ranges::count(all, name_key(names[0]), name_key) == 0) columns = all;
  }
  for (const std::string& name : columns) require_not_the_key(options.key, "`columns`", name);
  if (wanted == 0 || wanted != std::ssize(columns)) {
    throw InputError(fmt::format(
        "{} takes {} column(s), and there are {}: {}; name its own, in its order, with `columns`",
        options.model, wanted, columns.size(), fmt::join(columns, ", ")));
  }
  if (one_each || !given.empty()) return columns;
  throw InputError(
      fmt::format("{} takes {} columns without naming them; list them with `columns`, in the order "
                  "that it was trained on. The files have {}",
                  options.model, wanted, fmt::join(columns, ",")));
}

std::string output_for(const OnnxModel& model, const std::string& path,
                       const std::optional<std::string>& given) {
  if (given && std::ranges::count(model.outputs(), *given) > 0) return *given;
  if (given) {
    throw InputError(fmt::format("{} has no output '{}'; give `model_output` one of: {}", path,
                                 *given, fmt::join(model.outputs(), ", ")));
  }
  if (model.predictions().size() == 1) return model.predictions().front();
  throw InputError(fmt::format(
      "{} has several outputs that could be its prediction: {}; choose one with `model_output`",
      path, fmt::join(model.predictions(), ", ")));
}

// Those columns of the table, in that order. Each owner shares all of its own at once.
Tensor joint_values(Session& session, const Table& joint, const Names& names, Kind kind) {
  Names fed = joint.columns();
  std::erase_if(fed, [&](const std::string& name) {
    return std::ranges::count(names, name_key(name), name_key) == 0;
  });
  const Tensor table = tables::gather(tables::owners_columns(session, joint.select(fed)),
                                      [&](const tables::OwnersTable& file, const Names& own) {
                                        return file.share("values", {file.rows(), std::ssize(own)},
                                                          {.kind = kind}, {.columns = own});
                                      });
  std::vector<std::int64_t> order;
  for (const std::string& name : names)
    order.push_back(std::ranges::find(fed, name_key(name), name_key) - fed.begin());
  return transpose(take(transpose(table), constant(order)));
}

// A matrix for each input.
std::vector<Tensor> feed_inputs(Session& session, const Table& joint, const OnnxModel& model,
                                const Names& columns) {
  std::map<Kind, Names> names;
  std::vector<SliceOptions> places;
  auto next = columns.begin();
  for (const OnnxInput& input : model.inputs()) {
    Names& list = names[input.kind];
    const std::int64_t width = row_width(input, "");
    places.push_back({.axis = 1, .start = std::ssize(list), .stop = std::ssize(list) + width});
    list.insert(list.end(), next, next + width);
    next += width;
  }
  std::map<Kind, Tensor> tables;
  for (const auto& [kind, list] : names)
    tables.emplace(kind, joint_values(session, joint, list, kind));
  std::vector<Tensor> inputs;
  for (const OnnxInput& input : model.inputs())
    inputs.push_back(slice(tables.at(input.kind), places[inputs.size()]));
  return inputs;
}

Tensor probabilities_from(const Tensor& logits, const OnnxModel& model, const std::string& output) {
  if (logits.type().bounds.low() > -1e-3 && logits.type().bounds.high() < 1 + 1e-3) {
    throw InputError(fmt::format(
        "the model's output '{}' lies from 0 to 1, and so is no logit; leave out `logits`",
        output));
  }
  if (logits.shape()[1] == 1) return sigmoid(logits);
  if (logits.shape()[1] > 2 || model.classes().size() != 2) return softmax(logits);
  // A classifier of two classes writes its one logit s as [-s, s], whose softmax is sigmoid(2 s).
  // Secret weights hide whether it is such a one, but its scores show it.
  const Tensor mirrored = max(abs(sum(logits, {.axes = {1}}))) < 0x1p-14;
  return softmax(where(mirrored, logits * 0.5, logits));
}

Tensor scores_for(const OnnxModel& model, const std::string& name, const Batch& block,
                  bool logits) {
  std::map<std::string, Tensor> inputs;
  for (const OnnxInput& input : model.inputs()) {
    std::vector<std::int64_t> extents = input.extents;
    extents[0] = block.size();
    inputs.emplace(input.name, reshape(block[inputs.size()], extents));
  }
  const Tensor output = model.run(inputs).at(name);
  if (output.shape().rank() == 0 || output.shape()[0] != block.size()) {
    throw InputError(
        fmt::format("the model's output '{}' has no row for each of its input's", name));
  }
  const Tensor rows = reshape(output, {block.size(), -1});
  return logits ? probabilities_from(rows, model, name) : rows;
}

// Numbers name themselves, and texts are categories.
void name_classes(Schema& schema, const Names& names, std::int64_t count) {
  schema.classes.resize(count);
  std::iota(schema.classes.begin(), schema.classes.end(), 0);
  if (std::ssize(names) != count) return;
  std::vector<std::int64_t> numbers;
  for (const std::string& name : names) {
    const std::int64_t number = std::strtoll(name.c_str(), nullptr, 10);
    if (std::to_string(number) == name) numbers.push_back(number);
  }
  numbers.size() == names.size() ? void(schema.classes = numbers)
                                 : void(schema.label.categories = names);
}

// Of two classes, only the second's probability is reported.
void take_as_probabilities(PredictOutcome& outcome, std::int64_t width, const std::string& path) {
  std::vector<double> seconds;
  for (std::size_t row = 0; row < outcome.gaps.size(); ++row) {
    const auto scores = std::span(outcome.scores).subspan(row * width, width);
    seconds.push_back(scores[1]);
    if (outcome.gaps[row] != 0 ||
        (std::ranges::min(scores) >= -1e-3 &&
         std::abs(std::accumulate(scores.begin(), scores.end(), -1.0)) <= 1e-2))
      continue;
    throw InputError(fmt::format(
        "{} gives {} numbers for each row, and they are not probabilities; if they are logits, add "
        "`logits`",
        path, width));
  }
  if (width == 2) outcome.scores = seconds;
}

PredictOutcome run_onnx(DisclosureLog& disclosure_log, const PredictOptions& options,
                        const OnnxOptions& onnx) {
  options.on_progress({"reading", 0});
  Session& session = disclosure_log.session();
  const std::optional<Party> recipient = find_recipient(options, options.parties);
  const OnnxModel model =
      onnx.owner ? OnnxModel(session, options.model,
                             {.owner = find_party("`model_owner`", *onnx.owner, options.parties)})
                 : OnnxModel(options.model);
  const Names columns = columns_for(model, session, options, onnx.columns);
  const std::string output = output_for(model, options.model, onnx.output);
  Schema schema{.label = {output, {}}, .imported = true};
  for (const std::string& name : columns) schema.features.push_back({name, {}});
  const PredictionPlan plan =
      plan_prediction(lay_out(session, options.files, options.owners, selection_of(options, schema),
                              options.formats),
                      schema, recipient, options.parties);
  disclosure_log.note_public(layout_fact);
  disclosure_log.note_public(onnx.owner ? architecture_fact : public_model_fact);
  require_rows_line_up(disclosure_log, plan.layout);
  const Table table = joint_table(disclosure_log, plan.layout, {.base = plan.parts.front()});
  std::vector<Tensor> data = feed_inputs(session, table, model, columns);
  data.push_back(usable_rows(session, table, {}));
  data = disclosure_log.keep_all("rows", predicted_rows(plan, data));

  const bool one_by_one = std::ranges::any_of(
      model.inputs(), [](const OnnxInput& input) { return input.extents[0] == 1; });
  PredictOutcome outcome{{.schema = schema, .parties = options.parties, .recipient = recipient}};
  outcome.scores = with_context(
      "a value is too large or too small to compute with; check each column's unit", [&] {
        return open_scores(
            disclosure_log, session.batches(data, one_by_one ? 1 : block_rows, {.shuffle = false}),
            [&](const Batch& block) { return scores_for(model, output, block, onnx.logits); },
            to_recipient(recipient), options.on_progress);
      });
  outcome = conclude_prediction(disclosure_log, options, plan, data.back(), std::move(outcome));
  const std::int64_t width = std::ssize(outcome.scores) / outcome.report.rows;
  if (width > 1) take_as_probabilities(outcome, width, options.model);
  if (width > 1 || onnx.logits)
    name_classes(outcome.report.schema, model.classes(), std::max<std::int64_t>(width, 2));
  return outcome;
}

}  // namespace

PredictReport predict_onnx(Session& session, const PredictOptions& options,
                           const OnnxOptions& onnx) {
  return predict_by(session, options,
                    [&](DisclosureLog& disclosure_log, const PredictOptions& with_keys) {
                      return run_onnx(disclosure_log, with_keys, onnx);
                    });
}

}  // namespace mpc::analytics
