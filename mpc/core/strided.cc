#include "mpc/core/strided.h"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

#include "mpc/core/word.h"

namespace mpc {
namespace {

template <class T>
using Column = Eigen::Array<T, Eigen::Dynamic, 1>;
template <class T>
using DenseRun = Eigen::Map<Column<T>>;
template <class T>
using StridedRun = Eigen::Map<Column<T>, Eigen::Unaligned, Eigen::InnerStride<>>;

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

// Calls visit(dense offset, viewed offset, innermost axis) for each innermost run of the view.
template <class Visit>
void for_each_run(const View& view, Visit visit) {
  if (view.shape.size() == 0) return;
  std::vector<Axis> outer = merged_axes(view);
  const Axis run = outer.back();
  outer.pop_back();
  Ints index(outer.size());
  std::int64_t offset = view.offset;
  for (std::int64_t dense = 0; dense < view.shape.size(); dense += run.extent) {
    visit(dense, offset, run);
    for (std::size_t i = outer.size(); i-- > 0;) {
      offset += outer[i].stride;
      if (++index[i] < outer[i].extent) break;
      offset -= outer[i].stride * outer[i].extent;
      index[i] = 0;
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
Buffer<T> gather(const Buffer<T>& source, const View& view) {
  const std::vector<Axis> axes = merged_axes(view);
  if (view.shape.size() > 0 && axes.size() == 1 && axes[0].stride == 1) {
    return source.slice(view.offset, view.shape.size());
  }
  Buffer<T> result(view.shape.size());
  for_each_run(view, [&](std::int64_t dense, std::int64_t offset, Axis run) {
    DenseRun<T> to(&result[dense], run.extent);
    if (run.stride == 0) {
      to.setConstant(source[offset]);
    } else if (run.stride == 1) {
      to = DenseRun<T>(&source[offset], run.extent);
    } else {
      to = StridedRun<T>(&source[offset], run.extent, Eigen::InnerStride<>(run.stride));
    }
  });
  return result;
}

template <class T>
Buffer<T> scatter(const Buffer<T>& source, const View& view, std::size_t size) {
  const Buffer<T> result = filled(size, T{0});
  for_each_run(view, [&](std::int64_t dense, std::int64_t offset, Axis run) {
    const DenseRun<T> from(&source[dense], run.extent);
    if (run.stride == 0) {
      // Not Eigen's sum, whose order of doubles depends on alignment and would part the parties.
      result[offset] = std::accumulate(from.data(), from.data() + run.extent, result[offset]);
    } else if (run.stride == 1) {
      DenseRun<T>(&result[offset], run.extent) += from;
    } else {
      StridedRun<T>(&result[offset], run.extent, Eigen::InnerStride<>(run.stride)) += from;
    }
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

template Buffer<u64> gather(const Buffer<u64>&, const View&);
template Buffer<u128> gather(const Buffer<u128>&, const View&);
template Buffer<std::int64_t> gather(const Buffer<std::int64_t>&, const View&);
template Buffer<double> gather(const Buffer<double>&, const View&);
template Buffer<u64> scatter(const Buffer<u64>&, const View&, std::size_t);
template Buffer<u128> scatter(const Buffer<u128>&, const View&, std::size_t);
template Buffer<double> scatter(const Buffer<double>&, const View&, std::size_t);
template Buffer<u64> interleave(std::span<const Buffer<u64>>, std::size_t);
template Buffer<u128> interleave(std::span<const Buffer<u128>>, std::size_t);
template Buffer<double> interleave(std::span<const Buffer<double>>, std::size_t);

}  // namespace mpc
