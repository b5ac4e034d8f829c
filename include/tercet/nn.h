#pragma once

#include <cstdint>
#include <string>

#include "tercet/ops.h"

// The ops behind the layers of a network. Images have shape [batch, channels, height, width].
namespace mpc {

/// A height and a width. One number stands for both.
struct Size2d {
  Size2d(std::int64_t both) : height(both), width(both) {}
  Size2d(std::int64_t rows, std::int64_t columns) : height(rows), width(columns) {}

  std::int64_t height;
  std::int64_t width;
};

struct ConvolutionOptions {
  Size2d stride = 1;
  /// Zeros on each side.
  Size2d padding = 0;
  Size2d dilation = 1;
  std::int64_t groups = 1;
  std::string name{};
};
/// The cross-correlation of images with `filters`, of shape [out, channels / groups, height,
/// width]. Each element of the result is rounded once.
Tensor conv2d(const Tensor& x, const Tensor& filters, const ConvolutionOptions& options = {});

struct PoolOptions {
  /// 0 stands for the window's size.
  Size2d stride = 0;
  /// On each side, and at most half of the window.
  Size2d padding = 0;
  std::string name{};
};
/// The greatest element of each window; padding never wins. The first of a tie gets the gradient.
Tensor max_pool2d(const Tensor& x, Size2d window, const PoolOptions& options = {});
/// The mean of each window, in which padding counts as zeros.
Tensor avg_pool2d(const Tensor& x, Size2d window, const PoolOptions& options = {});

/// The rows of x, along its first axis, that the integers `rows` name, in their shape. A row that
/// does not exist is a RangeError. Public `rows` cost no message; each secret one costs a
/// comparison for every row of x.
Tensor take(const Tensor& x, const Tensor& rows, const NameOptions& options = {});

/// Bits with a new last axis of extent `depth`, set at each id. An id outside 0 to depth - 1 ends
/// the run with RangeError.
Tensor one_hot(const Tensor& ids, std::int64_t depth, const NameOptions& options = {});

}  // namespace mpc
