#include "analytics/models/logistic/logistic_regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <optional>
#include <utility>

#include "analytics/models/design.h"
#include "analytics/models/standard_errors.h"
#include "analytics/precision.h"
#include "analytics/with_context.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/nn.h"

// Newton's method, as least squares with weights. A row's margin m is its logit, negated for the
// smaller class. With the row scaled by s = sqrt(p (1 - p)), the step fits the target e^(-m/2).
//
// The scaled rows are whitened anew for each step, and no Hessian is formed from them: an outlier
// sets the scale of its column at the start and has no weight at the end, which leaves that column
// a million times weaker, and its entry in the Hessian beyond any word.
namespace mpc::analytics {
namespace {

constexpr int most_trials = 200;
constexpr int step_passes = design_passes + 1;
// No singular value of a whitened design is larger.
constexpr double whitened_norm = 1.1;
constexpr int loss_bits = 20;
// As many as a sigmoid gets right.
constexpr int logistic_bits = 20;
// Past the largest margin a row has no weight, since its pull would drown in the rounding of the
// others. Below the least, its pull is the same to seven digits.
constexpr double least_margin = -16;
constexpr double largest_margin = 32;
// A rise of the mean loss that rounding can make.
constexpr double loss_noise = 4e-6;

Tensor signs_of(DisclosureLog& disclosure_log, const Classes& classes,
                const std::vector<std::int64_t>& rows) {
  const Tensor larger = class_targets({classes.values, take(classes.labels, constant(rows))});
  return store_all(disclosure_log, "signs", {2 * to_integer(larger) - 1}).front();
}

// The parts of each row's loss and weight, from margins with `fine_bits`.
struct RowTerms {
  explicit RowTerms(const Tensor& margins)
      : clipped(clip(margins, least_margin, largest_margin)),
        decay(exp(abs(clipped) * -0.5)),
        divisor(1 + square(to_real(decay, {.fraction_bits = working_bits}))),
        total_loss(sum(log(divisor)) + sum(relu(-to_real(margins, {.fraction_bits = loss_bits})))) {
  }

  Tensor clipped;
  Tensor decay;
  Tensor divisor;
  Tensor total_loss;
};

// Weights of the whitened columns, over 2^coefficient_shift, with what follows from them.
struct Point {
  Long weights;
  Tensor margins;
  Tensor clipped;
  // For the penalty rows too.
  Tensor scales;
  Tensor targets;
  Tensor loss;
  Tensor penalized_loss;
};

Point evaluate(DisclosureLog& disclosure_log, const Tensor& x, const Tensor& signs,
               const Long& at) {
  const std::int64_t rows = signs.shape()[0];
  const Long weights = store(disclosure_log, "newton/weights", at);
  const Tensor values = saturated(product_word(x, weights, coefficient_shift - word_shift),
                                  product_word(x, weights, -word_shift), coefficient_shift);
  const std::vector<Tensor> parts = disclosure_log.keep_all(
      "newton/margins", {slice(values, {.stop = rows}) * signs, slice(values, {.start = rows})});

  const RowTerms terms(parts[0]);
  const Tensor scales = terms.decay * reciprocal(terms.divisor) * (terms.clipped < largest_margin);
  const Tensor targets = bounded_by_construction(exp(terms.clipped * -0.5)) * signs;
  // Any point with a larger one is worse than the start.
  const Tensor penalties = clip(parts[1], -2048.0, 2048.0);
  const Tensor penalty = sum(square(to_real(penalties, {.fraction_bits = loss_bits}))) / 2;
  const std::vector<Tensor> kept =
      store_all(disclosure_log, "newton/point",
                {terms.clipped, concat({scales, broadcast_to(constant(1.0), penalties.shape())}),
                 concat({targets, -bounded_by_construction(penalties)}), terms.total_loss,
                 terms.total_loss + penalty});
  return {weights, parts[0], kept[0], kept[1], kept[2], kept[3], kept[4]};
}

// Until a second pass is needed, the scaled rows are formed only roughly, and their products with
// the targets come from the unscaled ones. With the `finishing_transform`, the step is exact.
Long newton_step(DisclosureLog& disclosure_log, const Tensor& x, const Point& point,
                 const Whitening& scaled, const std::optional<Tensor>& finish = {}) {
  const bool formed = scaled.transforms.size() > 1;
  const Tensor row = transpose(formed ? point.targets : point.targets * point.scales);
  const Long moments = long_of([&](int shift) {
    return transpose(product_word(row, formed ? scaled.columns : x, shift - word_shift));
  });
  Long whitened = product(transpose(scaled.transforms.back()), moments, -gain_shift);
  if (finish) {
    const Tensor inverse = bounded_by_construction(matmul(*finish, transpose(*finish)));
    whitened = product(inverse, store(disclosure_log, "newton/moments", whitened), 0);
  }
  const int shift = gain_shift * static_cast<int>(scaled.transforms.size() + 1) - coefficient_shift;
  return store(disclosure_log, "newton/step",
               shifted(transformed(scaled.transforms, whitened), shift));
}

struct Judgement {
  double loss;
  bool overshot;
  // The step left every row's weight as it was, so that the quadratic which it solved was the loss.
  // A small change of the loss would not do: that is flat while an outlier's weight dies away.
  bool calm;
  // No row can be on the wrong side.
  bool separated;
};

// It compares on shares, since the penalty would tell the size of the coefficients.
Judgement judge(DisclosureLog& disclosure_log, const Point& before, const Point& after,
                bool penalized, const RevealOptions& label_owners) {
  constexpr int shift = -10;
  const auto rows = static_cast<double>(after.margins.shape()[0]);
  const Tensor rose = after.penalized_loss - before.penalized_loss > loss_noise * rows;
  const Tensor moved = row_squares(transpose(after.clipped - before.clipped), shift);
  std::vector<Tensor> bits{reshape(rose, {1}), moved < std::ldexp(1.0 / 256, shift)};
  if (!penalized) bits.push_back(reshape(after.loss < 0.5, {1}));
  const Results results =
      disclosure_log.run(Program("newton/judge")
                             .reveal(loss_output, after.loss, label_owners)
                             .reveal(steps_output, concat(bits), to_everyone()));
  const std::vector<double> set = results.at(steps_output).values();
  return {number_if_opened(results, loss_output) / rows, set[0] != 0, set[1] != 0,
          !penalized && set[2] != 0};
}

[[noreturn]] void refuse_separation(const std::string& columns, double l2) {
  throw InputError(fmt::format(
      "the classes are separated by {}, in all rows or in some, so the coefficients grow without "
      "end, and nothing was saved; {}",
      columns.empty() ? "the features" : columns,
      l2 > 0 ? "raise `l2`" : "leave that out, or give a penalty such as `l2` 1"));
}

// The features in a direction along which no row has any weight left.
std::string separating_features(DisclosureLog& disclosure_log, const Schema& schema,
                                const std::vector<Tensor>& transforms, const Whitening& scaled) {
  const Tensor basis = null_space(disclosure_log, scaled).basis;
  const Tensor directions = transformed(transforms, {basis, scale(basis, 0)}).high;
  return open_faulty_features(disclosure_log, schema,
                              slice(involved_rows(directions, 1.0 / 64), {.stop = -1}));
}

// The whitened design, and its transforms.
std::pair<Tensor, std::vector<Tensor>> independent_columns(DisclosureLog& disclosure_log,
                                                           const Schema& schema,
                                                           const Design& design, double l2) {
  const Whitening whitening = design.whiten(design_passes);
  if (whitening.complete)
    return {whitened_columns(disclosure_log, whitening), whitening.transforms};
  const Tensor bits = involved_rows(null_space(disclosure_log, whitening).basis, collinear_share);
  const std::string columns =
      open_faulty_features(disclosure_log, schema, slice(bits, {.stop = -1}));
  throw InputError(fmt::format(
      "{} are collinear, so no one set of coefficients fits best, and nothing was saved; leave one "
      "out with `columns`, or {}",
      columns.empty() ? "some columns" : "the columns " + columns,
      l2 > 0 ? "raise `l2`" : "give a penalty such as `l2` 1"));
}

double open_accuracy(DisclosureLog& disclosure_log, const std::string& output,
                     const Tensor& margins, const RevealOptions& label_owners) {
  const Results results = disclosure_log.run(
      Program("accuracy").reveal(output, sum(to_integer(margins > 0)), label_owners));
  return number_if_opened(results, output) / static_cast<double>(margins.shape()[0]);
}

Score score_held_out(DisclosureLog& disclosure_log, const TrainingData& data, const Model& model) {
  const std::vector<std::int64_t>& rows = data.split.held_out;
  const Long logits =
      linear_predictor(disclosure_log, model.coefficients.value(),
                       far_mantissas(disclosure_log, model.input, take_rows(data.features, rows)));
  const Tensor signs = signs_of(disclosure_log, data.classes.value(), rows);
  const Tensor margins = disclosure_log.keep(
      "held out/margins",
      saturated(word_of(logits, predictor_shift), logits.high, predictor_shift) * signs, fine_bits);

  // What saturating took from the loss of rows that are far on the wrong side.
  constexpr int far_bits = 36;
  const Tensor excess = relu(word_of(logits, predictor_shift - far_bits) * -signs -
                             std::ldexp(1.0, word_shift - far_bits));
  const Tensor far = bounded_by_construction(disclosure_log.keep(
      "held out/far", sum(disclosure_log.keep("held out/far", excess, fine_bits)), fine_bits));
  const Tensor near = disclosure_log.store(
      "held out/near", RowTerms(margins).total_loss / static_cast<double>(rows.size()), fine_bits);
  const Long mean = long_of([&](int shift) {
    return reshape(
        shifted(far / static_cast<double>(rows.size()), shift) + shifted(near, shift - far_bits),
        {1});
  });
  const Results results = disclosure_log.run(
      Program("held out")
          .reveal(held_out_loss_output, concat({mean.high, mean.low}), data.label_owners));
  Score score{std::numeric_limits<double>::quiet_NaN(),
              open_accuracy(disclosure_log, held_out_accuracy_output, margins, data.label_owners)};
  if (results.has(held_out_loss_output)) {
    const std::vector<double> words = results.at(held_out_loss_output).values();
    score.loss = std::ldexp(words.at(0) + std::ldexp(words.at(1), -low_word_shift), far_bits);
  }
  return score;
}

Fit fit_logistic(DisclosureLog& disclosure_log, const TrainingData& data, const ScaledData& scaled,
                 const TrainOptions& options) {
  options.on_progress({"whitening", 0.1});
  const double l2 = options.l2.value_or(0);
  const Design design(disclosure_log, scaled.features, l2);
  const auto whitened = independent_columns(disclosure_log, data.schema, design, l2);
  const Tensor& x = whitened.first;
  const std::vector<Tensor>& transforms = whitened.second;
  const Tensor rough = rough_copy(disclosure_log, x, whitened_norm);
  const Tensor signs = signs_of(disclosure_log, data.classes.value(), data.split.training);

  const Tensor zeros = bounded_by_construction(
      blank_state("newton/start", {design.width(), 1}, Kind::real, fine_bits));
  Point point = evaluate(disclosure_log, x, signs, {zeros, zeros});
  Fit fit;
  const auto judged = [&](const Point& next) {
    if (std::ssize(fit.loss_history) > most_trials) {
      throw LimitError(fmt::format(
          "the fit had not settled after {} steps, and nothing was saved; look for outliers, or "
          "give a larger penalty with `l2`",
          most_trials));
    }
    const Judgement judgement = judge(disclosure_log, point, next, l2 > 0, data.label_owners);
    fit.loss_history.push_back(judgement.loss);
    options.on_progress({"training", 1 - std::pow(0.8, fit.loss_history.size())});
    return judgement;
  };
  judged(point);

  const auto weighted_rows = [&] {
    const Tensor rough_scales = to_real(point.scales, {.fraction_bits = working_bits});
    const Whitening weighted =
        whiten(disclosure_log, x * point.scales, whitened_norm, step_passes, rough * rough_scales);
    if (!weighted.complete) {
      refuse_separation(separating_features(disclosure_log, data.schema, transforms, weighted), l2);
    }
    return weighted;
  };
  // The weaker a direction, the more rounding there is in a step, which may then be calm by chance.
  std::size_t passes = 1;
  for (std::size_t calm_steps = 0; calm_steps < std::min<std::size_t>(passes, 3);) {
    const Whitening weighted = weighted_rows();
    passes = weighted.transforms.size();
    Long step = newton_step(disclosure_log, x, point, weighted);
    Point next = evaluate(disclosure_log, x, signs, point.weights + step);
    Judgement judgement = judged(next);
    calm_steps = judgement.calm && !judgement.overshot ? calm_steps + 1 : 0;
    while (judgement.overshot) {
      step = store(disclosure_log, "newton/step", shifted(step, -1));
      next = evaluate(disclosure_log, x, signs, point.weights + step);
      judgement = judged(next);
    }
    if (judgement.separated) {
      refuse_separation(data.schema.features.size() == 1
                            ? "'" + data.schema.features.front().name + "'"
                            : "the features together",
                        l2);
    }
    point = next;
  }
  require_digits(disclosure_log, data.schema, scaled, transforms.size() + passes);

  fit.training = {fit.loss_history.back(),
                  open_accuracy(disclosure_log, accuracy_output, point.margins, data.label_owners)};
  if (!meets_new_rows(options)) return fit;
  Long weights = point.weights;
  // Coefficients that are read get the digits of one more step, and the Hessian that bounds them.
  if (options.reveal_model) {
    const Whitening weighted = weighted_rows();
    const Tensor columns = whitened_columns(disclosure_log, weighted);
    LeastSquaresBasis basis{.transforms = transforms,
                            .columns = columns,
                            .finish = finishing_transform(disclosure_log, columns),
                            .surplus = constant(0.0),
                            .last_place = coefficient_shift +
                                          gain_shift * static_cast<int>(transforms.size()) -
                                          fine_bits - low_word_shift};
    std::ranges::copy(weighted.transforms, std::back_inserter(basis.transforms));
    weights = store(disclosure_log, "newton/weights",
                    weights + newton_step(disclosure_log, x, point, weighted, basis.finish));
    fit.errors = open_error_factors(disclosure_log, design, scaled.features, basis);
  }
  fit.model =
      design.model(data.schema, design.coefficients(transforms, weights, coefficient_shift));
  if (!data.split.held_out.empty()) {
    fit.held_out = with_context(held_out_hint,
                                [&] { return score_held_out(disclosure_log, data, *fit.model); });
  }
  return fit;
}

class LogisticRegression final : public Estimator {
 public:
  LogisticRegression()
      : Estimator({.options = {"`l2`"},
                   .has_coefficients = true,
                   .input_bits = logistic_bits,
                   .row_bytes = 1000}) {}

  ClassRule class_rule(const TrainOptions& /*options*/, bool /*categorical*/) const override {
    return {.most = 2};
  }

  std::vector<std::string> public_facts(const ClassRule& /*label*/) const override {
    return {passes_output, steps_output};
  }

  Fit fit(DisclosureLog& disclosure_log, const TrainingData& data, const ScaledData& scaled,
          const TrainOptions& options) const override {
    return fit_logistic(disclosure_log, data, scaled, options);
  }

  layers::Sequential network(const Schema& /*schema*/, std::int64_t inputs) const override {
    return layers::Sequential(layers::Linear(
        inputs, 1, {.fraction_bits = logistic_bits, .weight_init = 0.0, .bias_init = 0.0}));
  }
};

}  // namespace

const Estimator& logistic_regression() {
  static const LogisticRegression estimator;
  return estimator;
}

}  // namespace mpc::analytics
