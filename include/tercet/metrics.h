#pragma once

#include <cstdint>
#include <string>

#include "tercet/ops.h"

// Metrics of a classifier, as secret reals: no count is opened. `labels` are class ids, as integers
// or bits. `predicted` is secret, and holds either class ids of the same shape, such as
// `logits > 0`, or real scores with the classes along a last axis, of which the first greatest
// wins. Beside scores, the labels lack that axis or have 1 there.
namespace mpc::layers {

/// The fraction of the predictions that equal their labels. A label of no class is a RangeError.
Tensor accuracy(const Tensor& predicted, const Tensor& labels, const NameOptions& options = {});

/// Which classes a metric describes.
enum class Average : std::uint8_t {
  binary,  ///< Class 1 of two.
  macro,   ///< The unweighted mean over the classes that are a label or a prediction.
  none,    ///< Each class: the result is a vector.
};

struct MetricOptions {
  Average average = Average::binary;
  /// How many there are. 0 stands for the extent of the scores, or else for two. An id that is no
  /// class ends the run with RangeError.
  std::int64_t classes = 0;
  std::string name{};
};

/// Of the rows predicted to be in a class, the fraction that are; 0 if there are none.
Tensor precision(const Tensor& predicted, const Tensor& labels, const MetricOptions& options = {});
/// Of the rows in a class, the fraction predicted to be; 0 if there are none.
Tensor recall(const Tensor& predicted, const Tensor& labels, const MetricOptions& options = {});
/// The harmonic mean of a class's precision and recall; 0 if both are 0.
Tensor f1_score(const Tensor& predicted, const Tensor& labels, const MetricOptions& options = {});

/// These two take a secret score for each label, higher for class 1, in the labels' shape. Each
/// costs a sort. If either class does not occur, the run ends with RangeError.
///
/// The area under the ROC curve: how often a row of class 1 outscores one of class 0. A tie counts
/// half.
Tensor auc(const Tensor& scores, const Tensor& labels, const NameOptions& options = {});
/// The Kolmogorov-Smirnov statistic: the widest gap between the two classes' distribution
/// functions.
Tensor ks_statistic(const Tensor& scores, const Tensor& labels, const NameOptions& options = {});

}  // namespace mpc::layers
