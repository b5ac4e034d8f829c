#pragma once

#include <cstddef>
#include <memory>

#include "mpc/core/buffer.h"
#include "mpc/core/kernels/ring_matmul.h"
#include "mpc/core/kernels/strided.h"

namespace mpc {

/// Where the matrices of a stack lie, if not end to end: how a convolution is a matrix product. The
/// first two axes of each view count the matrices, and the rest walk one matrix in row-major order.
struct Placement {
  View left;
  View right;
  /// Entries that fall on one element are added. Matrices that differ along the first axis share no
  /// element, unless its stride is 0.
  View result;
  std::size_t result_size;
  /// The most products in one element of the result. None of them may share an operand's element.
  std::size_t terms;
};

/// A stack of `count` matrix products.
struct MatmulStack {
  std::size_t count;
  MatmulExtents extents;
  std::shared_ptr<const Placement> placement{};

  std::size_t result_size() const {
    return placement ? placement->result_size : count * extents.rows * extents.columns;
  }
  std::size_t terms() const { return placement ? placement->terms : extents.inner; }
};

/// Overwrites its third matrix with the product of the first two.
template <class T>
using MatmulKernel = void (*)(const T*, const T*, T*, MatmulExtents);

/// The products of a stack, for words and for doubles. It lays out one pair of matrices at a time.
template <class T>
Buffer<T> stacked_product(const Buffer<T>& x, const Buffer<T>& y, const MatmulStack& stack,
                          MatmulKernel<T> kernel);

}  // namespace mpc
