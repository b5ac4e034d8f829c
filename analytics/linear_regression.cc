#include "analytics/linear_regression.h"

#include <cmath>
#include <limits>
#include <ranges>

#include "analytics/hints.h"
#include "analytics/precision.h"
#include "analytics/standard_errors.h"
#include "analytics/whitening.h"
#include "tercet/layers.h"
#include "tercet/nn.h"
#include "tercet/ops.h"
#include "tercet/optimizers.h"

// The features are centred and whitened, and the label is centred and scaled to unit norm. So the
// intercept is zero, the sum of squared errors starts at 1, and one learning rate suits all data.
namespace mpc::analytics {
namespace {

// Each step leaves (1 - 2 * rate)^2 of the excess loss, so 64 leave 1e-16. The last few steps only
// show whether the loss has settled.
constexpr double descent_rate = 0.125;
constexpr int converged_step = 64;
constexpr int descent_steps = converged_step + 8;

Tensor shifted_square(const Tensor& column) {
  const Tensor flat = reshape(column, {-1});
  return scale(dot(flat, flat), std::ldexp(1.0, square_shift));
}

double read_square(const Results& results, const std::string& name) {
  return std::ldexp(number_if_opened(results, name), -square_shift);
}

struct Descent {
  // The sum of squared errors after 0, 1, 2, ... steps; or before and after solving directly.
  std::vector<double> losses{};
  // The same at `converged_step`, as precisely as the last.
  double converged_loss = 0;
  Tensor weights;
};

Descent descend(Ledger& ledger, const Tensor& x, const Tensor& y, const RevealOptions& recipients,
                const std::function<void()>& after_step) {
  const layers::Linear model(x.shape()[1], 1, {.bias = false, .fraction_bits = working_bits});
  // A random start would never leave the directions that hold only rounding noise.
  ledger.run(Program("train/start").update(model.weight(), scale(model.weight(), 0)));

  // Rounded copies make steps cheap, and barely move the minimum. The losses that decide the result
  // are measured on the fine data.
  const Tensor prediction = model(ledger.store("train/features", x, working_bits));
  const Tensor target = ledger.store("train/label", y, working_bits);
  Program step("train/step");
  step.update(layers::Sgd(model.parameters(), {.rate = descent_rate})
                  .minimize(layers::sum(layers::square_error_cost(prediction, target))));
  step.reveal(loss_output, shifted_square(prediction - target), recipients);
  Program evaluate("train/evaluate");
  evaluate.reveal(loss_output, shifted_square(model(x) - y), recipients);

  const auto loss_from = [&](const Program& program) {
    return read_square(ledger.run(program), loss_output);
  };
  Descent descent{.weights = transpose(model.weight())};
  for (int i = 0; i < descent_steps; ++i) {
    if (i == converged_step) descent.converged_loss = loss_from(evaluate);
    descent.losses.push_back(loss_from(step));
    after_step();
  }
  descent.losses.push_back(loss_from(evaluate));
  return descent;
}

// The normal equations are G w = X'y. G is near I, so its inverse is the series of the powers of
// I - G. Its first terms count as much as the steps above: enough for the real directions, and too
// few to magnify the noise in collinear ones.
Descent solve_directly(Ledger& ledger, const Tensor& x, const Tensor& y,
                       const RevealOptions& recipients) {
  constexpr int steps_per_term = 4;
  const Tensor coarse = ledger.store("train/features", x, working_bits);
  const Tensor shortfall = ledger.store(
      "train/gram", identity(x.shape()[1]) - matmul(transpose(coarse), coarse), working_bits);
  const Tensor moments = ledger.store(
      "train/moments", matmul(transpose(coarse), ledger.store("train/label", y, working_bits)),
      working_bits);
  const auto with_terms = [&](Tensor weights, int steps) {
    for (int i = 0; i < steps; i += steps_per_term) weights = moments + matmul(shortfall, weights);
    return ledger.keep("train/weights", weights, working_bits);
  };
  const Tensor converged = with_terms(moments, converged_step - steps_per_term);
  const Tensor weights = with_terms(converged, descent_steps - converged_step);

  const auto square_of = [&](const Tensor& errors) { return reshape(shifted_square(errors), {1}); };
  const Tensor squares = concat(
      {square_of(y), square_of(matmul(x, converged) - y), square_of(matmul(x, weights) - y)});
  const Results results =
      ledger.run(Program("train/evaluate").reveal(loss_output, squares, recipients));
  std::vector<double> losses(3, std::numeric_limits<double>::quiet_NaN());
  if (results.has(loss_output)) losses = results.at(loss_output).values();
  for (double& loss : losses) loss = std::ldexp(loss, -square_shift);
  return {.losses = {losses[0], losses[2]}, .converged_loss = losses[1], .weights = weights};
}

// The weights as coefficients of the columns before whitening, over `largest_gain` for each pass.
Tensor shrunk_coefficients(const Whitened& features, Tensor weights) {
  for (const Tensor& transform : features.transforms | std::views::reverse) {
    weights = matmul(transform, weights) / largest_gain;
  }
  return weights;
}

// Directions of pure noise gain about a millionth of the loss in the last steps. A larger gain
// comes from a real direction that whitening did not reach.
bool still_falling(std::int64_t columns, const Descent& descent) {
  const double loss = descent.losses.back();
  return descent.converged_loss - loss > 2e-5 * loss + weight_error(columns);
}

struct Centered {
  Tensor rows;
  Tensor means;
};

Centered center(Ledger& ledger, const TrainingData& data, const Columns& columns) {
  if (data.centered) return {columns.mantissas, constant(0.0)};
  const Tensor rows = take(columns.mantissas, constant(data.split.training));
  const Tensor means = ledger.keep("column means", mean(rows, {.axes = {0}}), fine_bits);
  return {rows - means, means};
}

// The factor from the whitened label back to the label. Whitening leaves a squared norm s within
// 1e-3 of 1, where the series below is 1 / s.
Tensor spread_of(const Tensor& label, const Tensor& whitened) {
  const Tensor shortfall = 1 - sum(square(whitened));
  return sum(label * whitened, {.axes = {0}}) * (1 + shortfall + square(shortfall));
}

// The sum of the squared errors on the held-out rows, in the units of the whitened label.
double held_out_error(Ledger& ledger, const TrainingData& data, const Model& model,
                      const Whitened& label) {
  const Tensor x = held_out_inputs(ledger, data, model);
  const Tensor y = keep_rows(ledger, data.label.mantissas, data.split.held_out);
  Tensor errors = restore(model.output.value(), model.network(x)) - y;
  for (const Tensor& transform : label.transforms) {
    errors = errors * ledger.keep("held out/gain", transform, working_bits);
  }
  Program program("held out");
  program.reveal(held_out_loss_output, sum(square(errors)), data.label_owners);
  return number_if_opened(ledger.run(program), held_out_loss_output);
}

}  // namespace

Fit fit_linear(Ledger& ledger, const TrainingData& data, const TrainOptions& options) {
  // A pass over the whole table counts for several steps.
  constexpr int pass_work = 8;
  int work_done = 0;
  const auto advance = [&](std::string_view activity, int work) {
    work_done += work;
    options.on_progress({activity, work_done / ((whitening_passes + 1.0) * pass_work +
                                                (solves_directly(options) ? 0 : descent_steps))});
  };

  advance("whitening", pass_work);
  const Centered features = center(ledger, data, data.features);
  const Centered label = center(ledger, data, data.label);
  const std::int64_t width = features.rows.shape()[1];
  const double feature_norm = data.column_norm * std::sqrt(static_cast<double>(width));
  const Whitened x =
      whiten(ledger, features.rows, feature_norm, [&] { advance("whitening", pass_work); });
  const Whitened y = whiten(ledger, label.rows, data.column_norm, [] {});
  const Descent descent = solves_directly(options)
                              ? solve_directly(ledger, x.columns, y.columns, data.label_owners)
                              : descend(ledger, x.columns, y.columns, data.label_owners,
                                        [&] { advance("training", 1); });

  Program finish("train/finish");
  finish.reveal(magnitude_output, data.label.exponents, data.label_owners);
  finish.reveal(spread_output, concat(y.transforms), data.label_owners);
  finish.reveal(coefficients_output, shifted_square(shrunk_coefficients(x, descent.weights)));
  const Results results = ledger.run(finish);

  double label_gain = 1;
  if (results.has(spread_output)) {
    for (const double gain : results.at(spread_output).values()) label_gain *= gain;
  }
  const double label_unit = std::exp2(number_if_opened(results, magnitude_output)) / label_gain;
  const auto mean_square = [&](double error, const std::vector<std::int64_t>& rows) {
    return error * label_unit * label_unit / static_cast<double>(rows.size());
  };

  Fit fit;
  for (const double loss : descent.losses) {
    fit.loss_history.push_back(mean_square(loss, data.split.training));
  }
  fit.training.loss = fit.loss_history.back();
  fit.rounding = {.rows = std::ssize(data.split.training),
                  .columns = width + 1,
                  .loss = descent.losses.back(),
                  .label_gain = label_gain,
                  .label_unit = label_unit,
                  .coefficients = number_if_opened(results, coefficients_output)};
  if (still_falling(width + 1, descent)) {
    fit.warnings.emplace_back(
        "the error was still falling at the last step, so the optimum is lower: a column is almost "
        "constant, or almost a combination of others; replace it by its difference from them");
  }
  if (!meets_new_rows(options)) return fit;

  // The coefficients hold the features' scales, so the gains only silence constant columns.
  const Model model{
      .schema = data.schema,
      .input = input_scaling(ledger, data.features, features.means, varies(ledger, features.rows)),
      .network = make_network(data.schema),
      .output = output_scaling(ledger, data.label, label.means, spread_of(label.rows, y.columns))};
  ledger.run(Program("train/coefficients")
                 .update(model.network.parameters().front(),
                         transpose(coefficients_of(ledger, x, descent.weights))));
  if (!data.split.held_out.empty()) {
    const double error =
        with_hint(held_out_hint, [&] { return held_out_error(ledger, data, model, y); });
    fit.held_out = {.loss = mean_square(error, data.split.held_out)};
  }
  if (options.reveal_model && solves_directly(options)) {
    const Results errors = ledger.run(
        Program("train/errors").reveal(errors_output, error_factors(ledger, x, features.means)));
    if (errors.has(errors_output)) fit.errors = errors.at(errors_output).values();
  }
  fit.model = model;
  return fit;
}

}  // namespace mpc::analytics
