#include "analytics/models/mlp/perceptron.h"

#include <fmt/format.h>

#include <algorithm>

#include "analytics/models/mlp/learner.h"
#include "analytics/with_context.h"
#include "tercet/autograd.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/optimizers.h"

namespace mpc::analytics {
namespace {

constexpr std::int64_t default_width = 32;
constexpr double default_rate = 0.1;
constexpr double perceptron_l2 = 1;
// Training has blown up if the loss grows by this factor, even if every number still fits.
constexpr double blow_up = 10;

// Momentum on gradients whose norm is clipped to 1. Without that, one row far from the others, as
// in any column of incomes, throws the weights off. Adam would cope too, but takes a root and a
// quotient for each parameter where this takes one root in all.
class ClippedSgd : public layers::Optimizer {
 public:
  ClippedSgd(const std::vector<Tensor>& trained, double first_rate, double weight_decay)
      : Optimizer("ClippedSgd", trained, first_rate), weight_decay_(weight_decay) {
    register_slots("velocity");
  }

  std::vector<Update> minimize(const Tensor& loss) const override {
    constexpr double momentum = 0.9;
    // An upper end makes the root cheaper, and the factor is down to its last bits there anyway.
    constexpr double largest_square = 1e8;
    const std::vector<Tensor> slopes = gradients(loss, parameters());
    std::vector<Tensor> squares;
    squares.reserve(slopes.size());
    for (const Tensor& slope : slopes) squares.push_back(sum(square(slope)));
    const Tensor factor = rsqrt(clip(sum(squares), 1.0, largest_square));

    std::vector<Update> updates;
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      const Tensor& parameter = parameters()[i];
      const Tensor velocity =
          momentum * slot(i, "velocity") + factor * slopes[i] + weight_decay_ * parameter;
      updates.push_back({slot(i, "velocity"), velocity});
      updates.push_back({parameter, parameter - rate() * velocity});
    }
    return updates;
  }

 private:
  double weight_decay_;
};

struct Schedule {
  std::int64_t batch_size;
  std::int64_t batches;
  std::int64_t epochs;
};

// By default, about a thousand steps; but a small table is not worth that many.
Schedule schedule_for(std::int64_t rows, const TrainOptions& options) {
  const std::int64_t batch_size =
      std::min(rows, options.batch_size.value_or(std::clamp<std::int64_t>(rows / 128, 32, 1024)));
  const std::int64_t batches = (rows + batch_size - 1) / batch_size;
  return {batch_size, batches,
          options.epochs.value_or(std::clamp<std::int64_t>(1000 / batches, 3, 40))};
}

std::vector<double> descend_in_batches(DisclosureLog& disclosure_log, const Learner& learner,
                                       double rate, const TrainOptions& options) {
  const Examples& rows = learner.training();
  const std::int64_t count = rows.inputs.shape()[0];
  const Schedule schedule = schedule_for(count, options);
  const ClippedSgd optimizer(learner.model().network.parameters(), rate,
                             options.l2.value_or(perceptron_l2) / static_cast<double>(count));
  disclosure_log.note_public(network_fact);
  BatchLoop steps(
      disclosure_log,
      disclosure_log.session().batches({rows.inputs, rows.targets}, schedule.batch_size),
      [&](const Batch& batch) {
        // Over the full size, so that the rows of a short batch weigh no more than
        // others.
        const Tensor loss = learner.loss({batch[0], batch[1]}, layers::Reduction::sum) /
                            static_cast<double>(schedule.batch_size);
        return Program("train/step").update(optimizer.minimize(loss));
      });
  const Tensor total = blank_state("train/loss", {}, Kind::real, usual_fraction_bits);
  const std::function<double()> loss = learner.training_loss(epoch_loss_output, total);
  Tensor objective = total;
  for (const Tensor& parameter : learner.model().network.parameters()) {
    objective = objective + sum(square(parameter)) * (options.l2.value_or(perceptron_l2) / 2);
  }

  std::vector<double> losses{loss()};
  const Tensor start = disclosure_log.keep("train/start", objective, usual_fraction_bits);
  const auto epochs = static_cast<double>(schedule.epochs);
  double steps_done = 0;
  for (std::int64_t epoch = 0; epoch < schedule.epochs; ++epoch) {
    optimizer.set_rate(disclosure_log.session(), rate * (1 - static_cast<double>(epoch) / epochs));
    steps.run([&](const Results&) {
      options.on_progress(
          {"training", ++steps_done / (epochs * static_cast<double>(schedule.batches))});
    });
    losses.push_back(loss());
    if (disclosure_log.announce(blow_up_fact, first_label_owner(learner.model().schema),
                                losses.back() > blow_up * losses.front())) {
      throw RangeError(
          fmt::format("the loss grew to over {} times its start by epoch {}", blow_up, epoch + 1));
    }
  }
  // On shares, since the penalty would tell the size of the weights. A little is left for rounding.
  const Program check =
      Program("train/check").reveal(blow_up_fact, objective > start * 1.001, to_everyone());
  if (disclosure_log.run(check).at(blow_up_fact).item() != 0) {
    throw RangeError("the loss, with its penalty, ended higher than it began");
  }
  return losses;
}

Fit fit_perceptron(DisclosureLog& disclosure_log, const TrainingData& data,
                   const ScaledData& scaled, const TrainOptions& options) {
  require_digits(disclosure_log, data.schema, scaled, 1);
  const Learner learner(disclosure_log, data, scaled);
  const double rate = options.rate.value_or(default_rate);
  const std::string advice = fmt::format("try a `rate` below {}{}", std::min(rate, default_rate),
                                         options.l2 ? ", or a smaller `l2`" : "");
  const std::vector<double> losses = with_context(
      fmt::format("training blew up at `rate` {}, and nothing was saved; {}", rate, advice),
      [&] { return descend_in_batches(disclosure_log, learner, rate, options); });
  return learner.finish(losses);
}

class Perceptron final : public Estimator {
 public:
  Perceptron()
      : Estimator({.article = "an",
                   .options = {"`l2`", "`task`", "`hidden`", "`epochs`", "`batch_size`", "`rate`"},
                   .in_epochs = true}) {}

  ClassRule class_rule(const TrainOptions& options, bool categorical) const override {
    if (options.task == Objective::regress) return {.may_be_quantity = true};
    if (options.task || categorical) return {.most = max_classes};
    return {.most = max_guessed_classes, .may_be_quantity = true};
  }

  std::vector<std::int64_t> hidden(const TrainOptions& options) const override {
    return options.hidden.empty() ? std::vector{default_width} : options.hidden;
  }

  std::vector<std::string> public_facts(const ClassRule& label) const override {
    if (label.may_be_quantity) return {constant_label_fact, network_fact, blow_up_fact};
    return {network_fact, blow_up_fact};
  }

  Fit fit(DisclosureLog& disclosure_log, const TrainingData& data, const ScaledData& scaled,
          const TrainOptions& options) const override {
    return fit_perceptron(disclosure_log, data, scaled, options);
  }

  layers::Sequential network(const Schema& schema, std::int64_t inputs) const override {
    layers::Sequential stack;
    std::int64_t width = inputs;
    for (const std::int64_t next : schema.hidden) {
      stack.push_back(layers::Linear(width, next));
      stack.push_back(layers::Relu());
      width = next;
    }
    stack.push_back(
        layers::Linear(width, schema.classes.size() > 2 ? std::ssize(schema.classes) : 1));
    return stack;
  }
};

}  // namespace

const Estimator& perceptron() {
  static const Perceptron estimator;
  return estimator;
}

}  // namespace mpc::analytics
