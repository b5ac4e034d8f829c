#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "mpc/core/axes.h"
#include "mpc/core/buffer.h"
#include "mpc/core/word.h"
#include "tercet/shape.h"

// A ring tensor is a flat buffer with a run-time shape of any rank. Every change of layout is one
// of the kernels below. The strided ones work on words and on doubles.
namespace mpc {

/// A tensor inside a flat buffer: element (i, j, ...) is at offset + i * strides[0] + ...
struct View {
  Shape shape;
  Ints strides;
  std::int64_t offset = 0;
};

/// A whole row-major buffer.
View dense_view(const Shape& shape);
/// A buffer of shape `from`, repeated to fill `to`. It must broadcast to that.
View broadcast_view(const Shape& from, const Shape& to);
/// A buffer of `shape` with its axes in the order given.
View transposed_view(const Shape& shape, const Ints& axes);
/// The `count` positions start, start + step, ... along one axis of a buffer of `shape`.
View sliced_view(const Shape& shape, std::int64_t axis, std::int64_t start, std::int64_t step,
                 std::int64_t count);

/// The elements that `view` shows of `source`, in row-major order: `count` from `start`, or all.
template <class T>
Buffer<T> gather(const Buffer<T>& source, const View& view, std::size_t start, std::size_t count);
template <class T>
Buffer<T> gather(const Buffer<T>& source, const View& view) {
  return gather(source, view, 0, static_cast<std::size_t>(view.shape.size()));
}

/// The adjoint of gather: `size` zeros, with each element of `source` added where `view` puts it.
/// Through a broadcast view it sums over axes, in an order that no compiler flag changes.
template <class T>
Buffer<T> scatter(const Buffer<T>& source, const View& view, std::size_t size);

/// Cuts each part into `blocks` equal runs, and lays out the first run of each, then the second...
template <class T>
Buffer<T> interleave(std::span<const Buffer<T>> parts, std::size_t blocks);

/// The runs of `length` elements that `rows` name, in that order.
template <class T>
Buffer<T> take_runs(const Buffer<T>& source, const Buffer<u64>& rows, std::size_t length) {
  Buffer<T> result(rows.size() * length);
  T* next = result.data();
  for (const u64 row : rows) next = std::copy_n(source.data() + row * length, length, next);
  return result;
}

/// Its adjoint: `size` zeros, with each run of `source` added to the one that it names.
template <class T>
Buffer<T> add_runs(const Buffer<T>& source, const Buffer<u64>& rows, std::size_t length,
                   std::size_t size) {
  Buffer<T> totals = filled(size, T{0});
  const T* next = source.data();
  for (const u64 row : rows) {
    for (T& total : std::span(totals.data() + row * length, length)) total = total + *next++;
  }
  return totals;
}

/// The running totals along one axis of a buffer of `shape`, from its start or from its end.
template <class T>
Buffer<T> running_totals(const Buffer<T>& source, const Shape& shape, std::int64_t axis,
                         bool reverse) {
  Buffer<T> totals(source.size());
  const auto stride = static_cast<std::size_t>(dense_view(shape).strides[axis_index(shape, axis)]);
  const std::size_t block = stride * static_cast<std::size_t>(shape[axis]);
  for (std::size_t start = 0; start < source.size(); start += block) {
    const auto at = [&](std::size_t i) { return start + (reverse ? block - 1 - i : i); };
    for (std::size_t i = 0; i < block; ++i) {
      totals[at(i)] = i < stride ? source[at(i)] : totals[at(i - stride)] + source[at(i)];
    }
  }
  return totals;
}

}  // namespace mpc
