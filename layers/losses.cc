#include "tercet/losses.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <string_view>
#include <vector>

#include "layers/building.h"
#include "mpc/core/axes.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/nn.h"
#include "tercet/statistics.h"

namespace mpc::layers {
namespace {

void require_same_shape(std::string_view loss, std::string_view x_name, const Tensor& x,
                        std::string_view y_name, const Tensor& y) {
  if (x.shape() == y.shape()) return;
  throw ShapeError(fmt::format("{}: '{}' has shape {} and '{}' has shape {}: reshape one of them",
                               loss, x_name, to_string(x.shape()), y_name, to_string(y.shape())));
}

// The op's losses, reduced. The name goes to whichever node comes last. If `widens`, the total is
// made precise before it is divided, so that a small mean keeps the digits that it has.
Tensor reduced(const OpDef& op, const std::vector<Tensor>& operands, const Attributes& attributes,
               Reduction reduction, const std::string& name, bool widens = false) {
  const auto widened = [&](const Tensor& x, const std::string& label) {
    return to_real(x, {.fraction_bits = precise, .name = label});
  };
  if (reduction == Reduction::none) {
    return widens ? widened(apply(op, operands, attributes), name)
                  : apply(op, operands, attributes, name);
  }
  Tensor losses = apply(op, operands, attributes);
  const ReduceOptions all{.name = name};
  if (reduction == Reduction::sum) return widens ? widened(sum(losses), name) : sum(losses, all);
  if (const std::optional<Tensor> kept = kept_rows(losses)) {
    // A batch may hold nothing but dropped rows, and then changes no weight.
    const int bits = losses.type().fraction_bits == precise ? precise : usual_fraction_bits;
    losses = zero_if_dropped(losses) *
             divide(kept->shape().size(), to_real(maximum(count(*kept), 1), {bits}));
  }
  if (!widens || losses.shape().size() == 0) return mean(losses, all);
  // Autograd keeps the factor of a `scale` out of the gradients until they have been summed.
  return apply(ops::scale(), {widened(sum(losses), "")},
               {{"divisor", static_cast<double>(losses.shape().size())}}, name);
}

// A computed probability, such as a quotient, may pass either end by a few ulps.
Tensor as_probabilities(const Tensor& x, const std::string& name) {
  const double slack = x.type().kind == Kind::real ? std::ldexp(4, -usual_fraction_bits) : 0;
  return in_range(x, {0 - slack, 1 + slack}, name);
}

// A module's scores have no more digits than it gave them, so their loss is computed in its fixed
// point.
Tensor as_scores(const Tensor& x) {
  const std::optional<int> bits = earlier_bits(x);
  return bits ? to_fixed(x, *bits) : x;
}

Tensor beside(const Tensor& labels, const Tensor& scores) {
  const int bits = bits_as_real(scores);
  return labels.type().fraction_bits == precise && bits != precise ? to_fixed(labels, bits)
                                                                   : labels;
}

// Class ids as bits in the shape of the scores.
Tensor class_bits(const Tensor& ids, const Shape& scores, std::int64_t axis) {
  if (!is_one_per_row(ids.shape(), scores, axis)) {
    throw ShapeError(fmt::format(
        "'labels' has shape {}, but must have shape {} for soft labels or {} for class ids",
        to_string(ids.shape()), to_string(scores),
        to_string(reduced_shape(scores, {axis}, false))));
  }
  require_ids(ids, "labels");
  const Tensor bits = one_hot(reshape(ids, reduced_shape(scores, {axis}, false).extents()),
                              scores[axis], {"the labels of a loss"});
  const std::int64_t last = scores.rank() - 1;
  if (axis == last) return bits;
  Ints order(last);
  std::iota(order.begin(), order.end(), 0);
  order.insert(order.begin() + axis, last);
  return transpose(bits, {.axes = order});
}

// `for_ids` are the attributes that hold only for hard labels.
Tensor class_loss(std::string_view loss, const OpDef& op, const Tensor& scores,
                  const Tensor& labels, const CrossEntropyOptions& options,
                  const Attributes& for_ids, bool widens) {
  require_secret(labels, loss, "labels");
  return within_layer(loss, [&] {
    const auto axis = static_cast<std::int64_t>(axis_index(scores.shape(), options.axis));
    if (scores.shape()[axis] < 2) {
      throw ShapeError(fmt::format(
          "shape {} has fewer than two classes on axis {}: one score needs sigmoid_cross_entropy",
          to_string(scores.shape()), options.axis));
    }
    const bool soft = labels.shape() == scores.shape();
    Attributes attributes = soft ? Attributes() : for_ids;
    attributes.emplace("axis", options.axis);
    const Tensor weights = soft ? in_range(labels, {0, 1}, fmt::format("the labels of {}", loss))
                                : class_bits(labels, scores.shape(), axis);
    return reduced(op, {scores, beside(weights, scores)}, attributes, options.reduction,
                   options.name, widens);
  });
}

}  // namespace

Tensor square_error_cost(const Tensor& input, const Tensor& label, const NameOptions& options) {
  require_secret_number(input, "square_error_cost", "input");
  require_secret_number(label, "square_error_cost", "label");
  require_same_shape("square_error_cost", "input", input, "label", label);
  return square(elementwise_sub(input, label), options);
}

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  require_secret_number(input, "mse_loss", "input");
  require_same_shape("mse_loss", "input", input, "target", target);
  return within_layer("mse_loss", [&] {
    return reduced(ops::square(), {input - target}, {}, options.reduction, options.name);
  });
}

// -y ln(sigmoid(x)) - (1 - y) ln(1 - sigmoid(x)) = ln(1 + e^x) - x y.
Tensor sigmoid_cross_entropy(const Tensor& logits, const Tensor& labels,
                             const LossOptions& options) {
  require_secret_number(logits, "sigmoid_cross_entropy", "logits");
  require_same_shape("sigmoid_cross_entropy", "logits", logits, "labels", labels);
  return within_layer("sigmoid_cross_entropy", [&] {
    const Tensor x = as_scores(logits);
    const Tensor shares =
        beside(as_probabilities(labels, "the labels of sigmoid_cross_entropy"), x);
    return reduced(ops::sub(), {apply(ops::softplus(), {x}), x * shares}, {}, options.reduction,
                   options.name, earlier_bits(logits).has_value());
  });
}

Tensor softmax_cross_entropy(const Tensor& logits, const Tensor& labels,
                             const CrossEntropyOptions& options) {
  require_secret_number(logits, "softmax_cross_entropy", "logits");
  return class_loss("softmax_cross_entropy", ops::softmax_cross_entropy(), as_scores(logits),
                    labels, options, {{"normalized", true}}, earlier_bits(logits).has_value());
}

Tensor cross_entropy(const Tensor& probabilities, const Tensor& labels,
                     const CrossEntropyOptions& options) {
  require_secret_number(probabilities, "cross_entropy", "probabilities");
  return class_loss(
      "cross_entropy", ops::cross_entropy(),
      as_probabilities(as_scores(probabilities), "the probabilities of cross_entropy"), labels,
      options, {}, earlier_bits(probabilities).has_value());
}

}  // namespace mpc::layers
