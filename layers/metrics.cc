#include "tercet/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "layers/building.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/nn.h"
#include "tercet/relational.h"

namespace mpc::layers {
namespace {

// The predicted class ids, in the shape of the labels.
Tensor predicted_ids(const Tensor& predicted, const Tensor& labels) {
  require_ids(labels, "labels");
  const Shape& shape = predicted.shape();
  const bool scores = predicted.type().kind == Kind::real;
  if (scores && (shape.rank() == 0 || shape[-1] < 2 || shape == labels.shape())) {
    throw ShapeError(fmt::format(
        "'predicted' has shape {} and 'labels' has shape {}, but scores need a last axis of two "
        "or more classes: compare a single score with its threshold, as in logits > 0",
        to_string(shape), to_string(labels.shape())));
  }
  if (scores ? !is_one_per_row(labels.shape(), shape, -1) : shape != labels.shape()) {
    throw ShapeError(
        fmt::format("'predicted' has shape {} and 'labels' has shape {}: give one label for each "
                    "prediction",
                    to_string(shape), to_string(labels.shape())));
  }
  if (labels.shape().size() == 0) throw ShapeError("there are no labels");
  return scores ? reshape(argmax(predicted, {.axes = {-1}}), labels.shape().extents()) : predicted;
}

// The class ids that a prediction can give, where its type says so. Ids that start at 0 and have
// an end, as those of argmax do, say so; others may be any numbers that the labels share.
Bounds predictable_ids(const Tensor& predicted) {
  const Type& type = predicted.type();
  if (type.kind == Kind::real) return {0, static_cast<double>(type.shape[-1] - 1)};
  if (type.bounds.low() != 0 || !type.bounds.known()) return {};
  return {0, std::max(type.bounds.high(), 1.0)};
}

std::int64_t class_count(const Tensor& predicted, const MetricOptions& options) {
  const bool scores = predicted.type().kind == Kind::real;
  const std::int64_t implied = scores ? predicted.shape()[-1] : 2;
  const std::int64_t classes = options.classes == 0 ? implied : options.classes;
  if (classes < 2)
    throw InputError(fmt::format("'classes' is {}, but must be at least 2", classes));
  if (scores && classes != implied) {
    throw ShapeError(fmt::format("'classes' is {}, but the scores have shape {}", classes,
                                 to_string(predicted.shape())));
  }
  if (options.average == Average::binary && classes != 2) {
    throw InputError(fmt::format(
        "there are {} classes, so 'average' must be Average::macro or Average::none", classes));
  }
  return classes;
}

// For each id a row of 0 and 1, with a column for each class that is described.
Tensor memberships(const Tensor& ids, std::int64_t classes, Average average) {
  const bool binary = average == Average::binary;
  if (binary && ids.type().kind == Kind::bit) return to_integer(reshape(ids, {-1, 1}));
  const Tensor all = to_integer(one_hot(reshape(ids, {-1}), classes, {"a metric's .classes"}));
  return binary ? slice(all, {.axis = 1, .start = 1}) : all;
}

// The hits of a class over the weighted mean of how often it was predicted
// and how often it occurs. Where that is zero so are the hits, and any other divisor gives 0.
Tensor hit_rate(std::string_view metric, int of_predicted, int of_labels, const Tensor& predicted,
                const Tensor& labels, const MetricOptions& options) {
  require_secret(predicted, metric, "predicted");
  return within_layer(metric, [&] {
    const Tensor ids = predicted_ids(predicted, labels);
    const std::int64_t classes = class_count(predicted, options);
    const Tensor said = memberships(ids, classes, options.average);
    const Tensor actual = memberships(labels, classes, options.average);
    const Tensor hits = sum(said * actual, {.axes = {0}}) * (of_predicted + of_labels);
    const Tensor total = maximum(sum(said * of_predicted + actual * of_labels, {.axes = {0}}), 1);
    const Tensor rates = clip(hits / total, 0, 1);  // A quotient may be a few ulps too large.
    if (options.average == Average::none) return reshape(rates, {classes}, {options.name});
    if (options.average == Average::binary) return mean(rates, {.name = options.name});
    // A class that is neither a label nor a prediction has the rate 0, and is not counted.
    const Tensor occurring = sum(to_integer(sum(said + actual, {.axes = {0}}) > 0));
    return clip(sum(rates) / occurring, 0, 1, {options.name});
  });
}

// For each distinct score, from the lowest, how many rows of each class have it; then zeros.
struct ScoreCounts {
  Tensor positive;
  Tensor negative;

  Tensor share_of_pairs(const Tensor& count, int each, const std::string& name) const {
    const Tensor pairs = sum(positive) * sum(negative) * each;
    return clip(divide(count, pairs, {"over the pairs of a row of each class"}), 0, 1, {name});
  }
};

ScoreCounts count_by_score(const Tensor& scores, const Tensor& labels) {
  require_ids(labels, "labels");
  if (scores.shape() != labels.shape()) {
    throw ShapeError(fmt::format(
        "'scores' has shape {} and 'labels' has shape {}: give one score for each label",
        to_string(scores.shape()), to_string(labels.shape())));
  }
  if (labels.shape().size() == 0) throw ShapeError("there are no labels");
  const Tensor all = reshape(scores, {-1});
  const Groups ties({all_places(all)});
  const Tensor ones =
      with_dropped_rows(reshape(memberships(labels, 2, Average::binary), {-1}), kept_rows(all));
  const Tensor positive = ties.sum(zero_if_dropped(ones));
  if (kept_rows(ones)) return {positive, ties.sum(zero_if_dropped(1 - ones))};
  return {positive, ties.count() - positive};
}

}  // namespace

Tensor accuracy(const Tensor& predicted, const Tensor& labels, const NameOptions& options) {
  require_secret(predicted, "accuracy", "predicted");
  return within_layer("accuracy", [&] {
    Tensor said = predicted_ids(predicted, labels);
    if (labels.type().kind == Kind::bit && predicted.type().kind == Kind::integer)
      said = in_range(said, {0, 1}, "the predictions of accuracy");
    const Tensor actual = in_range(labels, predictable_ids(predicted), "the labels of accuracy");
    return mean(to_integer(said == actual), {.name = options.name});
  });
}

Tensor precision(const Tensor& predicted, const Tensor& labels, const MetricOptions& options) {
  return hit_rate("precision", 1, 0, predicted, labels, options);
}

Tensor recall(const Tensor& predicted, const Tensor& labels, const MetricOptions& options) {
  return hit_rate("recall", 0, 1, predicted, labels, options);
}

Tensor f1_score(const Tensor& predicted, const Tensor& labels, const MetricOptions& options) {
  return hit_rate("f1_score", 1, 1, predicted, labels, options);
}

Tensor auc(const Tensor& scores, const Tensor& labels, const NameOptions& options) {
  require_secret(scores, "auc", "scores");
  return within_layer("auc", [&] {
    const ScoreCounts counts = count_by_score(scores, labels);
    const Tensor halves_won = dot(counts.positive, cumsum(counts.negative) * 2 - counts.negative);
    return counts.share_of_pairs(halves_won, 2, options.name);
  });
}

Tensor ks_statistic(const Tensor& scores, const Tensor& labels, const NameOptions& options) {
  require_secret(scores, "ks_statistic", "scores");
  return within_layer("ks_statistic", [&] {
    const ScoreCounts counts = count_by_score(scores, labels);
    const Tensor gaps = cumsum(counts.positive) * sum(counts.negative) -
                        cumsum(counts.negative) * sum(counts.positive);
    return counts.share_of_pairs(max(abs(gaps)), 1, options.name);
  });
}

}  // namespace mpc::layers
