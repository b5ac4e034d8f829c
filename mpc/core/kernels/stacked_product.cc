#include "mpc/core/kernels/stacked_product.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "mpc/core/kernels/workers.h"

namespace mpc {
namespace {

// The matrices of one view of a placement, each as runs along the view's last axis.
template <class T>
class Matrices {
 public:
  explicit Matrices(const View& view)
      : view_(&view), length_(view.shape.extents().back()), step_(view.strides.back()) {
    for (std::int64_t axis = 2; axis < view.shape.rank() - 1; ++axis) {
      for (const std::int64_t outer : std::exchange(runs_, {})) {
        for (std::int64_t i = 0; i < view.shape.extents()[axis]; ++i) {
          runs_.push_back(outer + i * view.strides[axis]);
        }
      }
    }
    dense_ = step_ == 1 || length_ == 1;
    for (std::int64_t i = 0; i < std::ssize(runs_); ++i) dense_ = dense_ && runs_[i] == i * length_;
    if (dense_) {
      length_ *= std::ssize(std::exchange(runs_, {0}));
      step_ = 1;
    }
    matrix_ = Buffer<T>(runs_.size() * length_);
  }

  const T* read(const Buffer<T>& whole, std::size_t index) {
    const T* first = whole.data() + start(index);
    if (dense_) return first;
    if (std::exchange(held_, first) != first) {
      pair_up(first, [](T& entry, const T& element) { entry = element; });
    }
    return matrix_.data();
  }

  T* scratch() const { return matrix_.data(); }
  void add_scratch(const Buffer<T>& whole, std::size_t index) const {
    pair_up(whole.data() + start(index), [](const T& entry, T& element) { element += entry; });
  }

 private:
  std::int64_t start(std::size_t index) const {
    const auto minor = static_cast<std::size_t>(view_->shape[1]);
    return view_->offset + static_cast<std::int64_t>(index / minor) * view_->strides[0] +
           static_cast<std::int64_t>(index % minor) * view_->strides[1];
  }

  // fn(entry of the matrix, its element) for each, in order.
  template <class Element, class Fn>
  void pair_up(Element* first, Fn fn) const {
    const auto one_run = [fn](T* __restrict entries, Element* __restrict elements,
                              std::int64_t length, std::int64_t step) {
      for (std::int64_t i = 0; i < length; ++i) fn(entries[i], elements[i * step]);
    };
    vectorized([=, runs = std::span(runs_), length = length_, step = step_, matrix = scratch()] {
      T* entries = matrix;
      for (const std::int64_t run : runs) {
        step == 1 ? one_run(entries, first + run, length, 1)
                  : one_run(entries, first + run, length, step);
        entries += length;
      }
    });
  }

  const View* view_;
  std::int64_t length_;
  std::int64_t step_;
  std::vector<std::int64_t> runs_{0};
  bool dense_ = false;
  Buffer<T> matrix_;
  const T* held_ = nullptr;
};

// Adds the products from `first` to below `last` into their places.
template <class T>
void add_placed(const Buffer<T>& x, const Buffer<T>& y, const MatmulStack& stack,
                MatmulKernel<T> kernel, std::size_t first, std::size_t last,
                const Buffer<T>& product) {
  Matrices<T> left(stack.placement->left);
  Matrices<T> right(stack.placement->right);
  const Matrices<T> results(stack.placement->result);
  for (std::size_t i = first; i < last; ++i) {
    kernel(left.read(x, i), right.read(y, i), results.scratch(), stack.extents);
    results.add_scratch(product, i);
  }
}

// Into how many parts threads cut a stack of so many. A short stack is left to the kernel's own
// threads, and doubles are never cut, since the order of their sums would show.
template <class T>
std::size_t parallel_parts(const MatmulStack& stack, std::size_t count) {
  const auto [rows, inner, columns] = stack.extents;
  if (!Word<T> || count < Workers::available()) return 1;
  return std::clamp<std::size_t>(stack.count * rows * inner * columns / least_parallel_products, 1,
                                 Workers::available());
}

template <class T>
Buffer<T> placed_product(const Buffer<T>& x, const Buffer<T>& y, const MatmulStack& stack,
                         MatmulKernel<T> kernel) {
  const View& result = stack.placement->result;
  const auto outer = static_cast<std::size_t>(result.shape[0]);
  // Each part lays out matrices of its own. Large ones are better shared, by the kernel's threads.
  const auto [rows, inner, columns] = stack.extents;
  const bool small = (rows * inner + inner * columns + 2 * rows * columns) * sizeof(T) <= 1 << 21;
  const std::size_t parts = small ? parallel_parts<T>(stack, outer) : 1;
  const bool overlap = result.strides[0] == 0;
  std::vector<Buffer<T>> sums(overlap ? parts : 1);
  for (Buffer<T>& sum : sums) sum = filled<T>(stack.result_size(), 0);
  Workers::in_parallel(parts, [&](std::size_t part) {
    const auto edge = [&](std::size_t i) { return outer * i / parts * (stack.count / outer); };
    add_placed(x, y, stack, kernel, edge(part), edge(part + 1), sums[overlap ? part : 0]);
  });
  for (std::size_t i = 1; i < sums.size(); ++i) sums[0] = map(std::plus(), sums[0], sums[i]);
  return sums[0];
}

}  // namespace

template <class T>
Buffer<T> stacked_product(const Buffer<T>& x, const Buffer<T>& y, const MatmulStack& stack,
                          MatmulKernel<T> kernel) {
  const MatmulExtents& each = stack.extents;
  if (stack.count * each.rows * each.inner * each.columns == 0) {
    return filled<T>(stack.result_size(), 0);
  }
  if (stack.placement) return placed_product(x, y, stack, kernel);
  const Buffer<T> product(stack.result_size());
  const std::size_t parts = parallel_parts<T>(stack, stack.count);
  Workers::in_parallel(parts, [&](std::size_t part) {
    for (std::size_t i = stack.count * part / parts; i < stack.count * (part + 1) / parts; ++i) {
      kernel(x.data() + i * each.rows * each.inner, y.data() + i * each.inner * each.columns,
             product.data() + i * each.rows * each.columns, each);
    }
  });
  return product;
}

template Buffer<u64> stacked_product(const Buffer<u64>&, const Buffer<u64>&, const MatmulStack&,
                                     MatmulKernel<u64>);
template Buffer<u128> stacked_product(const Buffer<u128>&, const Buffer<u128>&, const MatmulStack&,
                                      MatmulKernel<u128>);
template Buffer<u248> stacked_product(const Buffer<u248>&, const Buffer<u248>&, const MatmulStack&,
                                      MatmulKernel<u248>);
template Buffer<double> stacked_product(const Buffer<double>&, const Buffer<double>&,
                                        const MatmulStack&, MatmulKernel<double>);

}  // namespace mpc
