#include "analytics/linear_regression.h"

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <ranges>

#include "analytics/layout.h"
#include "analytics/pooling.h"
#include "analytics/precision.h"
#include "analytics/whitening.h"
#include "tercet/error.h"
#include "tercet/layers.h"
#include "tercet/ops.h"

// The features are centred and whitened, and the label is centred and scaled to unit norm. So the
// intercept is zero, the sum of squared errors starts at 1, and one learning rate suits all data.
namespace mpc::analytics {
namespace {

// Each step leaves (1 - 2 * rate)^2 of the excess loss, and all of them together 1e-16.
constexpr double rate = 0.125;
constexpr int steps = 64;
// The relative error that the recipe promises.
constexpr double tolerance = 1e-3;

constexpr const char* loss_output = "the loss at each step";
constexpr const char* exponent_output = "the label's magnitude";
constexpr const char* gains_output = "the label's spread";
constexpr const char* coefficients_output = "the overall size of the scaled coefficients";
constexpr const char* faint_output = "which columns vary too little for their size";

// The squared norm of a column, times 2^working_bits so that none of its bits is rounded away.
Tensor precise_square(const Tensor& column) {
  const Tensor flat = reshape(column, {-1});
  return scale(dot(flat, flat), std::ldexp(1.0, working_bits));
}

double read_square(const Results& results, const std::string& name) {
  return std::ldexp(results.at(name).item(), -working_bits);
}

Tensor without_column(const Tensor& matrix, std::int64_t column) {
  return concat(
      {slice(matrix, {.axis = 1, .stop = column}), slice(matrix, {.axis = 1, .start = column + 1})},
      {.axis = 1});
}

struct Descent {
  // The sum of squared errors after 0, 1, ..., `steps` steps.
  std::vector<double> losses;
  Tensor weights;
};

Descent descend(Ledger& ledger, const Tensor& x, const Tensor& y, const RevealOptions& recipients,
                const std::function<void()>& after_step) {
  const layers::Linear model(x.shape()[1], 1, {.bias = false, .fraction_bits = working_bits});
  // A random start would never leave the directions that hold only rounding noise.
  ledger.run(Program("train/start").update(model.weight(), model.weight() - model.weight()));

  const Tensor prediction = model(x);
  Program evaluate("train/step");
  evaluate.reveal(loss_output, precise_square(prediction - y), recipients);
  Program step = evaluate;
  step.update(layers::Sgd(model.parameters(), {.rate = rate})
                  .minimize(layers::sum(layers::square_error_cost(prediction, y))));

  Descent descent{.losses = {}, .weights = transpose(model.weight())};
  for (int i = 0; i <= steps; ++i) {
    descent.losses.push_back(read_square(ledger.run(i < steps ? step : evaluate), loss_output));
    after_step();
  }
  return descent;
}

// Weights stay below 3 even in directions that are only partly whitened.
constexpr double largest_weight = 4;

// The weights as coefficients of the columns before whitening, divided by the most they can be.
Tensor shrunk_coefficients(const Whitened& features, const Tensor& weights) {
  Tensor coefficients = weights / largest_weight;
  for (const Tensor& transform : features.transforms | std::views::reverse) {
    coefficients = matmul(transform, coefficients) / largest_gain;
  }
  return coefficients;
}

// How far rounding may have moved the final loss. A residual carries noise from the working values,
// and from the fine ones magnified by the coefficients and the label's gain. Noise of variance v
// adds rows * v, and a cross term with the residuals that is taken at four standard deviations.
double rounding_error(const Layout& layout, double loss, double squared_magnification) {
  const auto rows = static_cast<double>(layout.rows);
  const auto columns = static_cast<double>(layout.columns.size());
  const double variance = std::ldexp(0.5 + columns / rows, -2 * working_bits) +
                          std::ldexp(squared_magnification, -2 * fine_bits);
  return rows * variance + 8 * std::sqrt(variance * loss);
}

// Whitened directions have converged long before the last steps, and pure noise gains about a
// millionth in them. A larger gain comes from a direction that whitening did not reach.
bool still_falling(const std::vector<double>& losses, double rounding) {
  const double fall = losses[losses.size() - 9] - losses.back();
  return fall > 2e-5 * losses.back() + 2 * rounding + 1e-13;
}

std::vector<std::string> faint_warnings(const Layout& layout, const Array& faint) {
  std::vector<std::string> warnings;
  for (std::size_t column = 0; column < layout.columns.size(); ++column) {
    if (faint.integers()[column] == 0) continue;
    warnings.push_back(fmt::format(
        "column '{}' varies by less than about {:.0e} of its size within each file, so the fit may "
        "miss it; subtract one constant from it in every file",
        layout.columns[column], std::ldexp(1.0, -faint_bits)));
  }
  return warnings;
}

}  // namespace

TrainReport train_linear(Session& session, const TrainOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  // A pass over the whole table counts for several steps.
  constexpr int pass_work = 8;
  int work_done = 0;
  const auto advance = [&](std::string_view activity, int work) {
    work_done += work;
    options.on_progress({activity, work_done / ((whitening_passes + 1.0) * pass_work + steps + 1)});
  };

  advance("reading", 0);
  const Layout layout = lay_out(session, options.files);
  const std::int64_t label = column_position(layout, options.label);
  if (layout.columns.size() == 1) {
    throw InputError(fmt::format(
        "the label '{}' is the only column; add a file or a column of features", options.label));
  }
  const RevealOptions label_owners{.to = column_owners(layout, options.label)};
  Ledger ledger(session);
  const PooledTable table = pool(session, ledger, layout);
  ledger.note_public("which column is the label");

  advance("whitening", pass_work);
  const double feature_norm =
      table.column_norm * std::sqrt(static_cast<double>(layout.columns.size() - 1));
  const Whitened x = whiten(ledger, without_column(table.mantissas, label), feature_norm,
                            [&] { advance("whitening", pass_work); });
  const Whitened y =
      whiten(ledger, slice(table.mantissas, {.axis = 1, .start = label, .stop = label + 1}),
             table.column_norm, [] {});
  const Descent descent =
      descend(ledger, x.columns, y.columns, label_owners, [&] { advance("training", 1); });

  Program finish("train/finish");
  finish.reveal(exponent_output, slice(table.exponents, {.start = label, .stop = label + 1}),
                label_owners);
  finish.reveal(gains_output, concat(y.transforms), label_owners);
  finish.reveal(coefficients_output, precise_square(shrunk_coefficients(x, descent.weights)));
  if (table.faint) finish.reveal(faint_output, *table.faint);
  const Results results = ledger.run(finish);

  double label_gain = 1;
  for (const double gain : results.at(gains_output).values()) label_gain *= gain;
  const double label_unit = std::exp2(results.at(exponent_output).item()) / label_gain;
  const double to_mean_square = label_unit * label_unit / static_cast<double>(layout.rows);
  const double shrinkage = largest_weight * std::pow(largest_gain, whitening_passes);
  const double rounding = rounding_error(
      layout, descent.losses.back(),
      read_square(results, coefficients_output) * shrinkage * shrinkage + label_gain * label_gain);

  TrainReport report;
  report.rows = layout.rows;
  report.features = layout.columns;
  report.features.erase(report.features.begin() + label);
  for (const double loss : descent.losses) report.loss_history.push_back(loss * to_mean_square);
  report.loss = report.loss_history.back();
  if (table.faint) report.warnings = faint_warnings(layout, results.at(faint_output));
  if (rounding > tolerance * descent.losses.back()) {
    report.warnings.push_back(fmt::format(
        "the error is near the limit of the arithmetic: rounding may have moved it by up to {:.2g}",
        rounding * to_mean_square));
  }
  if (still_falling(descent.losses, rounding)) {
    report.warnings.emplace_back(
        "the error was still falling at the last step, so the optimum is lower: a column is almost "
        "constant, or almost a combination of others; replace it by its difference from them");
  }
  report.cost = ledger.cost();
  report.cost.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  report.learned = ledger.disclosures();
  return report;
}

}  // namespace mpc::analytics
