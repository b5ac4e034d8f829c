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

// Each step leaves (1 - 2 * rate)^2 of the excess loss, so 64 leave 1e-16. The last few steps only
// show whether the loss has settled.
constexpr double rate = 0.125;
constexpr int converged_step = 64;
constexpr int steps = converged_step + 8;
// The relative error that the recipe promises.
constexpr double tolerance = 1e-3;

constexpr const char* loss_output = "the loss at each step";
constexpr const char* exponent_output = "the label's magnitude";
constexpr const char* gains_output = "the label's spread";
constexpr const char* coefficients_output = "the overall size of the scaled coefficients";
constexpr const char* faint_output = "which columns vary too little for their size";

// Squared norms are revealed times this power of two, so that tiny ones keep their digits.
constexpr int square_shift = 20;

Tensor shifted_square(const Tensor& column) {
  const Tensor flat = reshape(column, {-1});
  return scale(dot(flat, flat), std::ldexp(1.0, square_shift));
}

double read_square(const Results& results, const std::string& name) {
  return std::ldexp(results.at(name).item(), -square_shift);
}

Tensor without_column(const Tensor& matrix, std::int64_t column) {
  return concat(
      {slice(matrix, {.axis = 1, .stop = column}), slice(matrix, {.axis = 1, .start = column + 1})},
      {.axis = 1});
}

struct Descent {
  // The sum of squared errors after 0, 1, ..., `steps` steps.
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
  step.update(layers::Sgd(model.parameters(), {.rate = rate})
                  .minimize(layers::sum(layers::square_error_cost(prediction, target))));
  step.reveal(loss_output, shifted_square(prediction - target), recipients);
  Program evaluate("train/evaluate");
  evaluate.reveal(loss_output, shifted_square(model(x) - y), recipients);

  const auto loss_from = [&](const Program& program) {
    return read_square(ledger.run(program), loss_output);
  };
  Descent descent{.weights = transpose(model.weight())};
  for (int i = 0; i < steps; ++i) {
    if (i == converged_step) descent.converged_loss = loss_from(evaluate);
    descent.losses.push_back(loss_from(step));
    after_step();
  }
  descent.losses.push_back(loss_from(evaluate));
  return descent;
}

// The weights as coefficients of the columns before whitening, over `largest_gain` for each pass.
Tensor shrunk_coefficients(const Whitened& features, Tensor weights) {
  for (const Tensor& transform : features.transforms | std::views::reverse) {
    weights = matmul(transform, weights) / largest_gain;
  }
  return weights;
}

// The loss that comes from each weight being off by about an ulp, with room for bad luck.
double weight_error(const Layout& layout) {
  return std::ldexp(2 * static_cast<double>(layout.columns.size()) + 16, -2 * working_bits);
}

// How far rounding may have moved the final loss. The data's noise reaches each residual magnified
// by the coefficients and the label's gain. At variance v it adds rows * v, and a cross term with
// the residuals that is taken at four standard deviations.
double rounding_error(const Layout& layout, double loss, double squared_magnification) {
  const double variance = std::ldexp(1 + squared_magnification, -2 * fine_bits);
  return static_cast<double>(layout.rows) * variance + 8 * std::sqrt(variance * loss) +
         weight_error(layout);
}

// Directions of pure noise gain about a millionth of the loss in the last steps. A larger gain
// comes from a real direction that whitening did not reach.
bool still_falling(const Layout& layout, const Descent& descent) {
  const double loss = descent.losses.back();
  return descent.converged_loss - loss > 2e-5 * loss + weight_error(layout);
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
    options.on_progress({activity, work_done / ((whitening_passes + 1.0) * pass_work + steps)});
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
  finish.reveal(coefficients_output, shifted_square(shrunk_coefficients(x, descent.weights)));
  if (table.faint) finish.reveal(faint_output, *table.faint);
  const Results results = ledger.run(finish);

  double label_gain = 1;
  for (const double gain : results.at(gains_output).values()) label_gain *= gain;
  const double label_unit = std::exp2(results.at(exponent_output).item()) / label_gain;
  const double to_mean_square = label_unit * label_unit / static_cast<double>(layout.rows);
  const double shrinkage = std::pow(largest_gain, whitening_passes);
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
  if (still_falling(layout, descent)) {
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
