#include "analytics/models/mlp/learner.h"

#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "analytics/with_context.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/nn.h"

namespace mpc::analytics {
namespace {

Model untrained_model(DisclosureLog& disclosure_log, const Schema& schema, const ScaledData& scaled,
                      const std::optional<Moments>& label) {
  const Moments features = measure(disclosure_log, scaled.features);
  Model model{
      .schema = schema,
      .input = input_scaling(disclosure_log, scaled.features, features.means, features.gains),
      .network = make_network(schema)};
  if (label)
    model.output = output_scaling(disclosure_log, *scaled.label, label->means, label->spreads);
  return model;
}

Tensor mantissas_of(const ScaledColumns& columns) { return shifted(columns.rows, -word_shift); }

}  // namespace

Learner::Learner(DisclosureLog& disclosure_log, const TrainingData& data, const ScaledData& scaled)
    : disclosure_log_(&disclosure_log),
      data_(&data),
      scaled_(&scaled),
      label_(scaled.label ? std::optional(measure(disclosure_log, *scaled.label)) : std::nullopt),
      model_(untrained_model(disclosure_log, data.schema, scaled, label_)),
      training_{standardize(disclosure_log, model_.input, mantissas_of(scaled.features),
                            usual_fraction_bits),
                label_ ? standardized_label(mantissas_of(*scaled.label))
                       : class_targets_of(data.split.training)} {
  if (!label_) return;
  Program units("train/label units");
  units.reveal(magnitude_output, scaled.label->exponents, data.label_owners);
  units.reveal(spread_output, label_->spreads, data.label_owners);
  const Results results = disclosure_log.run(units);
  label_unit_ = number_if_opened(results, spread_output) *
                std::exp2(number_if_opened(results, magnitude_output));
  if (disclosure_log.announce(constant_label_fact, first_label_owner(data.schema),
                              label_unit_ == 0)) {
    throw InputError(fmt::format(
        "the label '{}' is the same in every training row, so there is nothing to learn; "
        "add rows with other values, or choose another column",
        data.schema.label.name));
  }
}

Tensor Learner::class_targets_of(const std::vector<std::int64_t>& rows) const {
  const Classes& classes = data_->classes.value();
  return disclosure_log_->keep(
      "targets", class_targets({classes.values, take(classes.labels, constant(rows))}));
}

Tensor Learner::standardized_label(const Tensor& mantissas) const {
  const Moments& label = label_.value();
  return disclosure_log_->keep("targets", (mantissas - label.means) * label.gains,
                               usual_fraction_bits);
}

Examples Learner::held_out() const {
  const std::vector<std::int64_t>& rows = data_->split.held_out;
  const Tensor inputs = network_inputs(*disclosure_log_, model_, take_rows(data_->features, rows));
  if (!label_) return {inputs, class_targets_of(rows)};
  const Long label =
      far_mantissas(*disclosure_log_, scaled_->label.value(), take_rows(data_->label, rows));
  return {inputs, standardized_label(checked_word(*disclosure_log_, label, far_shift))};
}

Tensor Learner::loss(const Examples& examples, layers::Reduction reduction) const {
  const Tensor outputs = model_.network(examples.inputs);
  if (!data_->classes) return layers::mse_loss(outputs, examples.targets, {.reduction = reduction});
  if (outputs.shape()[1] == 1) {
    return layers::sigmoid_cross_entropy(outputs, examples.targets, {.reduction = reduction});
  }
  return layers::softmax_cross_entropy(outputs, to_real(examples.targets, {usual_fraction_bits}),
                                       {.reduction = reduction});
}

// How many rows are given their own class.
Tensor Learner::correct(const Examples& examples) const {
  const Tensor outputs = model_.network(examples.inputs);
  const Tensor hits = outputs.shape()[1] == 1 ? !((outputs > 0) ^ examples.targets)
                                              : argmax(outputs, {.axes = {1}}) ==
                                                    argmax(examples.targets, {.axes = {1}});
  return sum(to_real(hits, {usual_fraction_bits}));
}

// The blocks' totals are added on shares, so that only the whole is opened.
std::function<double()> Learner::mean_of(const std::string& output, const Examples& examples,
                                         const std::function<Tensor(const Examples&)>& total,
                                         const std::optional<Tensor>& kept) const {
  const Tensor so_far = blank_state("total", {}, Kind::real, usual_fraction_bits);
  const auto blocks = std::make_shared<BatchLoop>(
      *disclosure_log_,
      disclosure_log_->session().batches({examples.inputs, examples.targets}, block_rows,
                                         {.shuffle = false}),
      [=](const Batch& block) {
        return Program("train/measure").update(so_far, so_far + total({block[0], block[1]}));
      });
  Program opening("train/open");
  opening.update(so_far, scale(so_far, 0)).reveal(output, so_far, data_->label_owners);
  if (kept) opening.update(*kept, so_far);
  const auto open = disclosure_log_->routine(opening);
  return [=, rows = static_cast<double>(examples.inputs.shape()[0])] {
    blocks->run();
    return number_if_opened(open(), output) / rows;
  };
}

std::function<double()> Learner::loss_on(const std::string& output, const Examples& examples,
                                         const std::optional<Tensor>& kept) const {
  const auto standard = mean_of(
      output, examples,
      [this](const Examples& block) { return loss(block, layers::Reduction::sum); }, kept);
  return [standard, unit = label_unit_] { return standard() * unit * unit; };
}

std::optional<double> Learner::accuracy_on(const std::string& output,
                                           const Examples& examples) const {
  if (!data_->classes) return std::nullopt;
  return mean_of(output, examples, [this](const Examples& block) { return correct(block); })();
}

std::function<double()> Learner::training_loss(const std::string& output,
                                               const Tensor& kept) const {
  return loss_on(output, training_, kept);
}

Fit Learner::finish(const std::vector<double>& loss_history) const {
  Fit fit;
  fit.model = model_;
  fit.loss_history = loss_history;
  fit.training = {loss_history.back(), accuracy_on(accuracy_output, training_)};
  if (data_->split.held_out.empty()) return fit;
  fit.held_out = with_context(held_out_hint, [&] {
    const Examples rows = held_out();
    return Score{loss_on(held_out_loss_output, rows)(),
                 accuracy_on(held_out_accuracy_output, rows)};
  });
  return fit;
}

}  // namespace mpc::analytics
