#include "mpc/core/kernels/strided.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "mpc/core/word.h"

namespace mpc {
namespace {

struct Axis {
  std::int64_t extent;
  std::int64_t stride;
};

// The same walk with as few and as long axes as possible, and at least one.
std::vector<Axis> merged_axes(const View& view) {
  std::vector<Axis> axes;
  for (std::size_t i = 0; i < view.strides.size(); ++i) {
    const Axis axis{view.shape.extents()[i], view.strides[i]};
    if (axis.extent == 1) continue;
    if (!axes.empty() && axes.back().stride == axis.extent * axis.stride) {
      axes.back() = {axes.back().extent * axis.extent, axis.stride};
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.empty()) axes.push_back({1, 1});
  return axes;
}

// Calls visit(dense offset, viewed offset, innermost axis) for each innermost run of `count`
// elements of the view from `start`. The dense offsets count from there.
template <class Visit>
void for_each_run(const View& view, std::int64_t start, std::int64_t count, Visit visit) {
  if (count == 0) return;
  std::vector<Axis> outer = merged_axes(view);
  const Axis run = outer.back();
  outer.pop_back();
  Ints index(outer.size());
  std::int64_t first = view.offset;
  std::int64_t above = start / run.extent;
  for (std::size_t i = outer.size(); i-- > 0; above /= outer[i].extent) {
    index[i] = above % outer[i].extent;
    first += index[i] * outer[i].stride;
  }
  vectorized([=, axes = std::span(outer), place = index.data()] {
    std::int64_t offset = first;
    for (std::int64_t dense = 0, skipped = start % run.extent; dense < count; skipped = 0) {
      const std::int64_t length = std::min(run.extent - skipped, count - dense);
      visit(dense, offset + skipped * run.stride, Axis{length, run.stride});
      dense += length;
      for (std::size_t i = axes.size(); i-- > 0;) {
        offset += axes[i].stride;
        if (++place[i] < axes[i].extent) break;
        offset -= axes[i].stride * axes[i].extent;
        place[i] = 0;
      }
    }
  });
}

template <class T>
void copy_run(T* __restrict to, const T* __restrict from, Axis run) {
  if (run.stride == 0) {
    std::fill_n(to, run.extent, *from);
  } else if (run.stride == 1) {
    for (std::int64_t i = 0; i < run.extent; ++i) to[i] = from[i];
  } else {
    for (std::int64_t i = 0; i < run.extent; ++i) to[i] = from[i * run.stride];
  }
}

template <class T>
void add_run(T* __restrict to, const T* __restrict from, Axis run) {
  if (run.stride == 0) {
    *to = std::accumulate(from, from + run.extent, *to);
  } else if (run.stride == 1) {
    for (std::int64_t i = 0; i < run.extent; ++i) to[i] += from[i];
  } else {
    for (std::int64_t i = 0; i < run.extent; ++i) to[i * run.stride] += from[i];
  }
}

// Rows of a transposed matrix, eight at a time, so that each cache line is fetched once.
template <class T>
void copy_transposed(T* to, const T* from, std::int64_t rows, Axis row) {
  constexpr std::int64_t band = 8;
  for (std::int64_t first = 0; first < rows; first += band) {
    const std::int64_t last = std::min(first + band, rows);
    for (std::int64_t left = 0; left < row.extent; left += band) {
      const Axis run{std::min(band, row.extent - left), row.stride};
      for (std::int64_t i = first; i < last; ++i) {
        copy_run(to + i * row.extent + left, from + i + left * row.stride, run);
      }
    }
  }
}

}  // namespace

View dense_view(const Shape& shape) {
  Ints strides(shape.rank());
  std::int64_t stride = 1;
  for (std::size_t axis = strides.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape.extents()[axis];
  }
  return {shape, strides};
}

View broadcast_view(const Shape& from, const Shape& to) {
  const Ints dense = dense_view(from).strides;
  Ints strides(to.rank());
  for (std::int64_t axis = 0; axis < from.rank(); ++axis) {
    if (from[axis] != 1) strides[to.rank() - from.rank() + axis] = dense[axis];
  }
  return {to, strides};
}

View transposed_view(const Shape& shape, const Ints& axes) {
  const Ints dense = dense_view(shape).strides;
  Ints extents;
  Ints strides;
  for (const std::int64_t axis : axes) {
    extents.push_back(shape[axis]);
    strides.push_back(dense[axis_index(shape, axis)]);
  }
  return {extents, strides};
}

View sliced_view(const Shape& shape, std::int64_t axis, std::int64_t start, std::int64_t step,
                 std::int64_t count) {
  View view = dense_view(shape);
  std::int64_t& stride = view.strides[axis_index(shape, axis)];
  view.offset = start * stride;
  if (count > 1) stride *= step;
  view.shape = with_extent(shape, axis, count);
  return view;
}

template <class T>
Buffer<T> gather(const Buffer<T>& source, const View& view, std::size_t start, std::size_t count) {
  const std::vector<Axis> axes = merged_axes(view);
  if (count > 0 && axes.size() == 1 && axes[0].stride == 1) {
    return source.slice(view.offset + start, count);
  }
  Buffer<T> result(count);
  if (axes.size() == 2 && axes[0].stride == 1 && axes[1].stride > 1 && count > 0 &&
      std::cmp_equal(count, view.shape.size())) {
    copy_transposed(result.data(), source.data() + view.offset, axes[0].extent, axes[1]);
    return result;
  }
  for_each_run(view, static_cast<std::int64_t>(start), static_cast<std::int64_t>(count),
               [to = result.data(), from = source.data()](std::int64_t dense, std::int64_t offset,
                                                          Axis run) {
                 copy_run(to + dense, from + offset, run);
               });
  return result;
}

template <class T>
Buffer<T> scatter(const Buffer<T>& source, const View& view, std::size_t size) {
  const Buffer<T> result = filled(size, T{0});
  for_each_run(view, 0, view.shape.size(),
               [to = result.data(), from = source.data()](std::int64_t dense, std::int64_t offset,
                                                          Axis run) {
                 add_run(to + offset, from + dense, run);
               });
  return result;
}

template <class T>
Buffer<T> interleave(std::span<const Buffer<T>> parts, std::size_t blocks) {
  std::size_t size = 0;
  for (const Buffer<T>& part : parts) size += part.size();
  Buffer<T> result(size);
  T* next = result.data();
  for (std::size_t block = 0; size > 0 && block < blocks; ++block) {
    for (const Buffer<T>& part : parts) {
      const std::size_t run = part.size() / blocks;
      next = std::copy_n(part.data() + block * run, run, next);
    }
  }
  return result;
}

template Buffer<u64> gather(const Buffer<u64>&, const View&, std::size_t, std::size_t);
template Buffer<u128> gather(const Buffer<u128>&, const View&, std::size_t, std::size_t);
template Buffer<u248> gather(const Buffer<u248>&, const View&, std::size_t, std::size_t);
template Buffer<std::int64_t> gather(const Buffer<std::int64_t>&, const View&, std::size_t,
                                     std::size_t);
template Buffer<double> gather(const Buffer<double>&, const View&, std::size_t, std::size_t);
template Buffer<u64> scatter(const Buffer<u64>&, const View&, std::size_t);
template Buffer<u128> scatter(const Buffer<u128>&, const View&, std::size_t);
template Buffer<u248> scatter(const Buffer<u248>&, const View&, std::size_t);
template Buffer<double> scatter(const Buffer<double>&, const View&, std::size_t);
template Buffer<u64> interleave(std::span<const Buffer<u64>>, std::size_t);
template Buffer<u128> interleave(std::span<const Buffer<u128>>, std::size_t);
template Buffer<u248> interleave(std::span<const Buffer<u248>>, std::size_t);
template Buffer<double> interleave(std::span<const Buffer<double>>, std::size_t);

}  // namespace mpc
