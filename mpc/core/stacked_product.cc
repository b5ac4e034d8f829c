#include "mpc/core/stacked_product.h"

#include <cstdint>
#include <utility>
#include <vector>

namespace mpc {
namespace {

// The matrices of one view of a placement.
template <class T>
class Matrices {
 public:
  explicit Matrices(const View& view) : view_(&view) {
    for (std::int64_t axis = 2; axis < view.shape.rank(); ++axis) {
      for (const std::int64_t outer : std::exchange(offsets_, {})) {
        for (std::int64_t i = 0; i < view.shape.extents()[axis]; ++i) {
          offsets_.push_back(outer + i * view.strides[axis]);
        }
      }
    }
    for (std::int64_t i = 0; i < std::ssize(offsets_); ++i) dense_ = dense_ && offsets_[i] == i;
    matrix_ = Buffer<T>(offsets_.size());
  }

  const T* read(const Buffer<T>& whole, std::size_t index) {
    const T* first = whole.data() + start(index);
    if (dense_) return first;
    if (std::exchange(held_, first) != first) {
      T* next = matrix_.data();
      for (const std::int64_t offset : offsets_) *next++ = first[offset];
    }
    return matrix_.data();
  }

  T* scratch() const { return matrix_.data(); }
  void add_scratch(const Buffer<T>& whole, std::size_t index) const {
    T* first = whole.data() + start(index);
    const T* next = matrix_.data();
    for (const std::int64_t offset : offsets_) first[offset] += *next++;
  }

 private:
  std::int64_t start(std::size_t index) const {
    const auto minor = static_cast<std::size_t>(view_->shape[1]);
    return view_->offset + static_cast<std::int64_t>(index / minor) * view_->strides[0] +
           static_cast<std::int64_t>(index % minor) * view_->strides[1];
  }

  const View* view_;
  std::vector<std::int64_t> offsets_{0};
  bool dense_ = true;
  Buffer<T> matrix_;
  const T* held_ = nullptr;
};

}  // namespace

template <class T>
Buffer<T> stacked_product(const Buffer<T>& x, const Buffer<T>& y, const MatmulStack& stack,
                          MatmulKernel<T> kernel) {
  const auto [rows, inner, columns] = stack.extents;
  if (stack.count * rows * inner * columns == 0) return filled<T>(stack.result_size(), 0);
  if (!stack.placement) {
    const Buffer<T> product(stack.result_size());
    for (std::size_t i = 0; i < stack.count; ++i) {
      kernel(x.data() + i * rows * inner, y.data() + i * inner * columns,
             product.data() + i * rows * columns, stack.extents);
    }
    return product;
  }

  Matrices<T> left(stack.placement->left);
  Matrices<T> right(stack.placement->right);
  const Matrices<T> results(stack.placement->result);
  const Buffer<T> product = filled<T>(stack.result_size(), 0);
  for (std::size_t i = 0; i < stack.count; ++i) {
    kernel(left.read(x, i), right.read(y, i), results.scratch(), stack.extents);
    results.add_scratch(product, i);
  }
  return product;
}

template Buffer<u64> stacked_product(const Buffer<u64>&, const Buffer<u64>&, const MatmulStack&,
                                     MatmulKernel<u64>);
template Buffer<u128> stacked_product(const Buffer<u128>&, const Buffer<u128>&, const MatmulStack&,
                                      MatmulKernel<u128>);
template Buffer<double> stacked_product(const Buffer<double>&, const Buffer<double>&,
                                        const MatmulStack&, MatmulKernel<double>);

}  // namespace mpc
