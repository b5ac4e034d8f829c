// The ops that combine the elements along some axes.
#include <numeric>

#include "layers/onnx/operators.h"

namespace mpc::onnx {
namespace {

using Reduce = Tensor (*)(const Tensor&, const ReduceOptions&);

template <Reduce function>
Outputs reduced(const Call& call) {
  const Ints axes = call.list("axes", 1);
  if (axes.empty() && call.integer("noop_with_empty_axes", 0) != 0) return {call[0]};
  const Tensor result =
      function(as_secret(call[0]), {.axes = axes, .keepdims = call.integer("keepdims", 1) != 0});
  return {call[0].type().kind == Kind::real ? result : to_integer(result)};
}

template <Reduce function>
Outputs position_of(const Call& call) {
  const std::int64_t axis = call.axis(0);
  const ReduceOptions options{.axes = {axis}, .keepdims = call.integer("keepdims", 1) != 0};
  if (call.integer("select_last_index", 0) == 0) return {function(call[0], options)};
  require(call[0].shape()[axis] <= longest_axis, "its axis has more than 2^24 elements");
  Ints backwards(call[0].shape()[axis]);
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  return {std::ssize(backwards) - 1 -
          function(gather(call[0], axis, constant(backwards)), options)};
}

// Before operator set 13, all the axes from `axis` on count as one.
template <Tensor (*function)(const Tensor&, const SoftmaxOptions&)>
Outputs normalized_exponentials(const Call& call) {
  const Tensor x = as_secret(call[0]);
  if (call.opset() >= 13) return {function(x, {.axis = call.axis(-1)})};
  Ints merged(x.shape().extents().begin(), x.shape().extents().begin() + call.axis(1));
  merged.push_back(-1);
  return {reshape(function(reshape(x, merged), {}), x.shape().extents())};
}

// A row of zeros stays as it is.
Outputs unit_rows(const Call& call) {
  const Tensor x = as_real(as_secret(call[0]));
  const ReduceOptions rows{.axes = {-1}, .keepdims = true};
  const auto over = [](const Tensor& y, const Tensor& size) {
    return y / where(size == 0, 1, size);
  };
  const std::string norm = call.text("norm", "MAX");
  if (norm == "L1") return {over(x, sum(abs(x), rows))};
  // By the greatest size, as the model was trained in scikit-learn. ONNX Runtime keeps signs.
  const Tensor scaled = over(x, max(abs(x), rows));
  if (norm == "MAX") return {scaled};
  return {over(scaled, sqrt(sum(square(scaled), rows)))};  // Small values would have no squares.
}

}  // namespace

Operators reduction_operators() {
  constexpr const char* of_reductions = "axes keepdims noop_with_empty_axes";
  return {
      {"ArgMax", {position_of<argmax>, "axis keepdims select_last_index"}},
      {"ArgMin", {position_of<argmin>, "axis keepdims select_last_index"}},
      {"LogSoftmax", {normalized_exponentials<log_softmax>, "axis"}},
      {"Normalizer", {unit_rows, "norm=MAX|L1|L2"}},
      {"ReduceMax", {reduced<max>, of_reductions, 1, {1}}},
      {"ReduceMean", {reduced<mean>, of_reductions, 1, {1}}},
      {"ReduceMin", {reduced<min>, of_reductions, 1, {1}}},
      {"ReduceSum", {reduced<sum>, of_reductions, 1, {1}}},
      {"Softmax", {normalized_exponentials<softmax>, "axis"}},
  };
}

}  // namespace mpc::onnx
