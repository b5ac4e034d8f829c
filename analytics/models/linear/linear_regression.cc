#include "analytics/models/linear/linear_regression.h"

#include <cmath>
#include <limits>

#include "analytics/models/design.h"
#include "analytics/models/standard_errors.h"
#include "analytics/precision.h"
#include "analytics/with_context.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/layers.h"
#include "tercet/nn.h"
#include "tercet/ops.h"
#include "tercet/optimizers.h"

// The design is whitened and the label has a norm near 1. So the weights are within 1, the normal
// equations are nearly solved by X'y, and one learning rate suits all data.
namespace mpc::analytics {
namespace {

// Each step leaves (1 - 2 * rate)^2 of the excess loss, so these leave 1e-16.
constexpr double descent_rate = 0.125;
constexpr int descent_steps = 64;
// Each leaves 1e-7 of the error in the weights.
constexpr int refinements = 3;

LeastSquaresBasis find_basis(DisclosureLog& disclosure_log, Design& design) {
  Whitening whitening = design.whiten(design_passes);
  std::optional<Tensor> collinear;
  Tensor surplus = constant(0.0);
  if (!whitening.complete) {
    const NullSpace missing = null_space(disclosure_log, whitening);
    collinear = disclosure_log.keep(
        "collinear",
        slice(involved_rows(missing.basis, collinear_share), {.stop = design.width() - 1}));
    surplus = missing.dimension;
    design.penalize(missing);
    // A direction that is half whitened, and so not in the null space, takes one more pass.
    whitening = design.whiten(design_passes + 1);
  }
  if (!whitening.complete) {
    throw LimitError(
        "the columns are too nearly collinear to fit; leave out those that repeat others");
  }
  const Tensor columns = whitened_columns(disclosure_log, whitening);
  return {whitening.transforms, columns, finishing_transform(disclosure_log, columns), collinear,
          surplus};
}

// Its two words, times 2^word_shift.
Tensor sum_of_squares(const Tensor& column) {
  const Tensor row = reshape(column, {1, -1});
  const Long total = long_of([&](int shift) { return row_squares(row, shift - word_shift); });
  return concat({total.high, total.low});
}

// Each such sum in an output, or NaN for `count` of them at a party that did not get it.
std::vector<double> read_squares(const Results& results, std::size_t count) {
  std::vector<double> sums(count, std::numeric_limits<double>::quiet_NaN());
  if (!results.has(loss_output)) return sums;
  const std::vector<double> words = results.at(loss_output).values();
  for (std::size_t i = 0; i < count; ++i) {
    const double total = words.at(2 * i) + std::ldexp(words.at(2 * i + 1), -low_word_shift);
    sums[i] = std::ldexp(total, -word_shift);
  }
  return sums;
}

// Returns the weights as words, and adds the sum of squared errors after each step but the last.
Tensor descend(DisclosureLog& disclosure_log, const Tensor& x, const Tensor& y,
               const RevealOptions& recipients, std::vector<double>& losses,
               const ProgressListener& on_progress) {
  const layers::Linear model(x.shape()[1], 1,
                             {.bias = false, .fraction_bits = working_bits, .weight_init = 0.0});
  const Tensor prediction =
      model(disclosure_log.store("train/features", shifted(x, -word_shift), working_bits));
  const Tensor target = disclosure_log.store("train/label", shifted(y, -word_shift), working_bits);
  const Tensor errors = reshape(prediction - target, {-1});
  Program program("train/step");
  program.update(layers::Sgd(model.parameters(), {.rate = descent_rate})
                     .minimize(layers::sum(layers::square_error_cost(prediction, target))));
  program.reveal(loss_output, shifted(dot(errors, errors), word_shift), recipients);
  const auto step = disclosure_log.routine(program);
  for (int i = 0; i < descent_steps; ++i) {
    const double loss = std::ldexp(number_if_opened(step(), loss_output), -word_shift);
    if (i > 0) losses.push_back(loss);
    on_progress({"training", 0.5 + 0.5 * i / descent_steps});
  }
  return shifted(disclosure_log.store("train/weights", transpose(model.weight()), fine_bits),
                 word_shift);
}

// The output scaling rounds the label's origin, and the intercept takes up the difference.
Long with_rest_of_origin(const Long& coefficients, const ScaledColumns& label,
                         const OutputScaling& output) {
  const auto in_mantissas = [&](const Tensor& x, const Tensor& exponent) {
    return ColumnShifts(exponent - label.exponents -
                        coefficient_shift)(bounded_by_construction(reshape(x, {1, 1})));
  };
  const Long rest = in_mantissas(label.origins, label.origin_exponents) -
                    in_mantissas(output.mean, output.exponent);
  const Tensor zeros = scale(slice(coefficients.high, {.stop = -1}), 0);
  return coefficients + Long{concat({zeros, rest.high}), concat({zeros, rest.low})};
}

// The mean squared error on the held-out rows, in the units of the label's mantissas.
double held_out_error(DisclosureLog& disclosure_log, const TrainingData& data,
                      const InputScaling& input, const Long& coefficients,
                      const ScaledColumns& label) {
  const std::vector<std::int64_t>& rows = data.split.held_out;
  const Long x = far_mantissas(disclosure_log, input, take_rows(data.features, rows));
  const Long y = far_mantissas(disclosure_log, label, take_rows(data.label, rows));
  const Long errors =
      linear_predictor(disclosure_log, coefficients, x) - shifted(y, far_shift - predictor_shift);
  const Tensor total = squares_as_floats(disclosure_log, errors, constant(predictor_shift));
  const Results results = disclosure_log.run(
      Program("held out").reveal(held_out_loss_output, total, data.label_owners));
  if (!results.has(held_out_loss_output)) return std::numeric_limits<double>::quiet_NaN();
  const std::vector<double> parts = results.at(held_out_loss_output).values();
  return parts.at(0) * std::exp2(parts.at(1)) / static_cast<double>(rows.size());
}

Fit fit_linear(DisclosureLog& disclosure_log, const TrainingData& data, const ScaledData& scaled,
               const TrainOptions& options) {
  options.on_progress({"whitening", 0.3});
  const ScaledColumns& label = scaled.label.value();
  Design design(disclosure_log, scaled.features, 0);
  const LeastSquaresBasis basis = find_basis(disclosure_log, design);
  require_digits(disclosure_log, data.schema, scaled, basis.transforms.size());
  const Tensor& x = basis.columns;
  const Tensor y = concat({label.rows, broadcast_to(constant(0.0), {design.width(), 1})});

  std::vector<double> losses;
  std::optional<Tensor> weights;
  const bool direct = options.solver != Solver::sgd;
  if (!direct) {
    weights = descend(disclosure_log, x, y, data.label_owners, losses, options.on_progress);
  }
  const auto residuals = [&] { return weights ? y - product_word(x, *weights, -word_shift) : y; };
  for (int i = 0; i < refinements; ++i) {
    const Tensor moments = product_word(transpose(residuals()), x, -word_shift);
    const Tensor step = matmul(basis.finish, transpose(matmul(moments, basis.finish)));
    weights = weights ? *weights + step : step;
  }
  const Tensor solution = blank_state("train/weights", {design.width(), 1}, Kind::real, fine_bits);
  const Tensor squares =
      concat({sum_of_squares(label.rows - column_means(label.rows)),
              sum_of_squares(slice(residuals(), {.stop = label.rows.shape()[0]}))});
  const Results results =
      disclosure_log.run(Program("train/solve")
                             .update(solution, *weights)
                             .reveal(loss_output, squares, data.label_owners)
                             .reveal(magnitude_output, label.exponents, data.label_owners));
  const std::vector<double> ends = read_squares(results, 2);
  losses.insert(losses.begin(), ends.front());
  losses.push_back(ends.back());

  const double squared_unit = std::exp2(2 * number_if_opened(results, magnitude_output));
  Fit fit;
  for (const double loss : losses) {
    fit.loss_history.push_back(loss * squared_unit / static_cast<double>(label.rows.shape()[0]));
  }
  fit.training.loss = fit.loss_history.back();
  fit.direct = direct;
  fit.collinear = basis.collinear;
  if (!meets_new_rows(options)) return fit;

  const Tensor word = bounded_by_construction(solution);
  const Long coefficients =
      store(disclosure_log, "train/coefficients",
            design.coefficients(basis.transforms, {word, scale(word, 0)}, -word_shift));
  const Tensor zero = scale(label.origins, 0);
  const OutputScaling output = output_scaling(disclosure_log, label, zero, zero + 1);
  Model model = design.model(data.schema, with_rest_of_origin(coefficients, label, output));
  model.output = output;
  if (!data.split.held_out.empty()) {
    fit.held_out = {.loss = squared_unit * with_context(held_out_hint, [&] {
                              return held_out_error(disclosure_log, data, model.input, coefficients,
                                                    label);
                            })};
  }
  if (options.reveal_model)
    fit.errors = open_error_factors(disclosure_log, design, scaled.features, basis);
  fit.model = model;
  return fit;
}

class LinearRegression final : public Estimator {
 public:
  LinearRegression()
      : Estimator({.options = {"`solver`"},
                   .has_coefficients = true,
                   .least_squares = true,
                   .input_bits = fine_bits}) {}

  ClassRule class_rule(const TrainOptions& /*options*/, bool /*categorical*/) const override {
    return {.may_be_quantity = true};
  }

  std::vector<std::string> public_facts(const ClassRule& /*label*/) const override {
    return {passes_output};
  }

  Fit fit(DisclosureLog& disclosure_log, const TrainingData& data, const ScaledData& scaled,
          const TrainOptions& options) const override {
    return fit_linear(disclosure_log, data, scaled, options);
  }

  layers::Sequential network(const Schema& /*schema*/, std::int64_t inputs) const override {
    return layers::Sequential(layers::Linear(
        inputs, 1, {.bias = false, .fraction_bits = working_bits, .weight_init = 0.0}));
  }
};

}  // namespace

const Estimator& linear_regression() {
  static const LinearRegression estimator;
  return estimator;
}

}  // namespace mpc::analytics
