#include "analytics/logistic_regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analytics/learner.h"
#include "analytics/precision.h"
#include "analytics/whitening.h"
#include "tercet/autograd.h"
#include "tercet/compare.h"
#include "tercet/math.h"

// Real columns are correlated and real classes nearly separable, so gradient descent would need
// thousands of passes over the rows. Newton's method needs about ten, and has no rate to tune.
namespace mpc::analytics {
namespace {

// Small enough to leave an ordinary fit alone. It gives separable classes an optimum.
constexpr double default_l2 = 1e-4;
constexpr int most_steps = 50;
// A change of the mean penalised loss that counts as none. Rounding makes about a tenth of it.
constexpr double settled = 1e-5;
// Past this many, the rounding of a matrix with `fine_bits` would grow like its eigenvalues.
constexpr int most_squarings = 30;

// The x with h x = g, for a symmetric h with eigenvalues from `least` to 1. With M = I - h, the
// inverse is (I + M)(I + M^2)(I + M^4)... Stopping early only shortens x where h is nearly flat.
Tensor solve(const Tensor& h, const Tensor& g, double least) {
  const int squarings =
      least > 0 ? std::min(most_squarings, 3 - std::ilogb(least)) : most_squarings;
  // The powers stay within 1, and checking that would cost more than computing them. The step is
  // judged by the loss that it leads to, which is checked.
  Tensor power = bounded_by_construction(identity(h.shape()[0]) - h);
  Tensor x = g;
  for (int i = 0; i < squarings; ++i) {
    x = x + matmul(power, x);
    power = matmul(power, power);
  }
  return x;
}

// Newton steps on the sum of the rows' losses plus l2 / 2 times the squared weights.
class Newton {
 public:
  Newton(Ledger& ledger, const Learner& learner, double l2)
      : ledger_(&ledger),
        weight_(learner.model().network.parameters().at(0)),
        bias_(learner.model().network.parameters().at(1)),
        features_(weight_.shape()[1]),
        step_(
            blank_state("newton/step", {features_ + 1}, Kind::real, weight_.type().fraction_bits)) {
    const Tensor& x = learner.training().inputs;
    const std::int64_t rows = x.shape()[0];
    // Each standardised column and the intercept add at most rows / 4 to the Hessian's trace.
    const double largest = static_cast<double>(rows * (features_ + 1)) / 4 + l2;
    const double least = l2 / largest;
    const auto shrunk = [&](const Tensor& value) {
      return to_real(value, {.fraction_bits = fine_bits}) / largest;
    };

    const std::vector<Tensor> slopes =
        gradients(learner.loss(learner.training(), layers::Reduction::sum), {weight_, bias_});
    const Tensor gradient =
        concat({shrunk(reshape(slopes[0], {-1})) +
                    least * to_real(reshape(weight_, {-1}), {.fraction_bits = fine_bits}),
                shrunk(slopes[1])});
    const Tensor p = sigmoid(learner.model().network(x));
    const Tensor curvature = to_real(p, {.fraction_bits = working_bits}) * (1 - p);
    const Tensor design = concat({x, broadcast_to(constant(1.0), {rows, 1})}, {.axis = 1});
    const Tensor hessian =
        shrunk(matmul(transpose(design), design * curvature)) + least * identity(features_ + 1);
    find_step_ =
        ledger.routine(Program("newton/solve").update(step_, solve(hessian, gradient, least)));
  }

  void step() {
    find_step_();
    ledger_->run(move_by(-step_));
  }

  /// Takes back half of what is left of the last step.
  void retreat() {
    const Tensor half = step_ / 2;
    ledger_->run(move_by(half).update(step_, step_ - half));
  }

 private:
  Program move_by(const Tensor& change) const {
    return Program("newton/move")
        .update(weight_, weight_ + slice(change, {.stop = features_}))
        .update(bias_, bias_ + slice(change, {.start = features_}));
  }

  Ledger* ledger_;
  Tensor weight_;
  Tensor bias_;
  std::int64_t features_;
  Tensor step_;
  std::function<Results()> find_step_;
};

// Compares each penalised loss with the best so far. It does so on shares, since the penalty would
// tell the size of the coefficients.
class Judge {
 public:
  enum class Verdict : std::uint8_t { go_on, overshot, converged };

  /// `total` holds the sum of the rows' losses, at first for weights of zero.
  Judge(Ledger& ledger, const Learner& learner, const Tensor& total, double l2) {
    const Tensor best = ledger.keep("newton/best", total, total.type().fraction_bits);
    const Tensor weight = learner.model().network.parameters().front();
    const Tensor penalized = total + sum(square(scale(weight, std::sqrt(l2 / 2))));
    const double margin = settled * static_cast<double>(learner.training().inputs.shape()[0]);
    const Tensor gain = best - penalized;
    const Tensor rose = gain < -margin;
    const auto opening = [&](const Tensor& bits) {
      return ledger.routine(Program("newton/judge")
                                .update(best, where(rose, best, penalized))
                                .reveal(verdict_output, bits, to_everyone()));
    };
    after_retreat_ = opening(reshape(rose, {1}));
    after_step_ = opening(concat({reshape(rose, {1}), reshape(gain > margin, {1})}));
  }

  /// Only a whole step can show that the fit has converged.
  Verdict judge(bool whole_step) const {
    const std::vector<double> bits =
        (whole_step ? after_step_ : after_retreat_)().at(verdict_output).values();
    if (bits.front() != 0) return Verdict::overshot;
    return whole_step && bits.back() == 0 ? Verdict::converged : Verdict::go_on;
  }

 private:
  std::function<Results()> after_step_;
  std::function<Results()> after_retreat_;
};

}  // namespace

Fit fit_logistic(Ledger& ledger, const TrainingData& data, const TrainOptions& options) {
  options.on_progress({"scaling", 0.05});
  const Learner learner(ledger, data);
  const double l2 = options.l2.value_or(default_l2);
  Newton newton(ledger, learner, l2);
  const Tensor total = blank_state("newton/loss", {}, Kind::real, input_bits(data.schema.kind));
  const std::function<double()> loss = learner.training_loss(loss_output, total);

  std::vector<double> losses{loss()};
  const Judge judge(ledger, learner, total, l2);
  using Verdict = Judge::Verdict;
  Verdict verdict = Verdict::go_on;
  for (int i = 1; i <= most_steps && verdict != Verdict::converged; ++i) {
    options.on_progress({"training", 1 - std::pow(0.8, i)});
    const bool whole_step = verdict != Verdict::overshot;
    if (whole_step) {
      newton.step();
    } else {
      newton.retreat();
    }
    losses.push_back(loss());
    verdict = judge.judge(whole_step);
  }

  Fit fit = learner.finish(losses);
  if (verdict != Verdict::converged) {
    fit.warnings.push_back(
        fmt::format("the loss had not settled after {} steps, so the optimum is lower; raise --l2",
                    most_steps));
  }
  return fit;
}

}  // namespace mpc::analytics
