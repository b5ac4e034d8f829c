// Dense, normalising and recurrent layers.
#include <algorithm>
#include <numeric>

#include "layers/onnx/operators.h"
#include "mpc/graph/node.h"
#include "tercet/error.h"
#include "tercet/modules.h"

namespace mpc::onnx {
namespace {

Outputs general_product(const Call& call) {
  const auto factor = [&](std::size_t input, const char* flag) {
    Ints order(call[input].shape().rank());
    if (call.integer(flag, 0) == 0 || order.size() < 2) return call[input];
    std::iota(order.begin(), order.end(), 0);
    std::swap(order.back(), order.end()[-2]);
    return transpose(call[input], {.axes = order});
  };
  const auto times = [&](const Tensor& x, const char* name) {
    return call.real(name, 1) == 1 ? x : x * call.real(name, 1);
  };
  const Tensor product = times(matmul(factor(0, "transA"), factor(1, "transB")), "alpha");
  return {call.has(2) ? product + times(call[2], "beta") : product};
}

Tensor by_channel(const Tensor& values, const Tensor& x) {
  Ints extents(std::max<std::int64_t>(x.shape().rank() - 1, 1), 1);
  extents[0] = x.shape().rank() > 1 ? x.shape()[1] : 1;
  return reshape(values, extents);
}

// (x - mean) * factor + bias.
Outputs scaled_channels(const Call& call) {
  const Tensor& x = call[0];
  return {(x - by_channel(call[3], x)) * by_channel(call[1], x) + by_channel(call[2], x)};
}

Outputs layer_normalized(const Call& call) {
  const Tensor x = as_secret(call[0]);
  ReduceOptions options{.keepdims = true};
  Ints extents;
  for (std::int64_t axis = call.axis(-1); axis < x.shape().rank(); ++axis) {
    options.axes.push_back(axis);
    extents.push_back(x.shape()[axis]);
  }
  const bool is_precise = bits_as_real(x) == precise;
  const double eps = std::max(call.real("epsilon", 1e-5), is_precise ? 0 : 1e-7);
  const Tensor centre = mean(x, options);
  const Tensor fine = to_real(x - centre, {.fraction_bits = is_precise ? precise : 30});
  const Tensor inverse = rsqrt(mean(square(fine), options) + eps);
  const Tensor y =
      (is_precise ? fine * inverse : layers::LayerNorm(extents, {.eps = eps, .affine = false})(x)) *
      call[1];
  return {call.has(2) ? y + call[2] : y, centre, inverse};
}

Tensor slice_at(const Tensor& x, std::int64_t index) {
  const Ints& extents = x.shape().extents();
  if (extents.empty() || index >= extents[0]) throw ShapeError("an input lacks a direction");
  return reshape(slice(x, {.start = index, .stop = index + 1}),
                 {extents.begin() + 1, extents.end()});
}

Tensor stacked(std::vector<Tensor> parts) {
  Ints extents = parts.at(0).shape().extents();
  extents.insert(extents.begin(), 1);
  for (Tensor& part : parts) part = reshape(part, extents);
  return concat(parts);
}

// One direction's state after each step, by the steps' positions. The gates lie in the order
// update, reset and new.
std::vector<Tensor> gated_states(const Call& call, const Tensor& x, Tensor state,
                                 std::int64_t direction, bool backwards) {
  const std::int64_t size = state.shape()[1];
  const auto gates = [&](const Tensor& all, std::int64_t first, std::int64_t count) {
    return slice(all, {.axis = -1, .start = first * size, .stop = (first + count) * size});
  };
  const Tensor recurrence = transpose(slice_at(call[2], direction));
  const Tensor biases = call.has(3) ? slice_at(call[3], direction) : zeros(x, {6 * size});
  const Tensor from_inputs =
      matmul(x, transpose(slice_at(call[1], direction))) + gates(biases, 0, 3);
  const auto recur = [&](const Tensor& from, std::int64_t first, std::int64_t count) {
    return matmul(from, gates(recurrence, first, count)) + gates(biases, 3 + first, count);
  };
  const std::int64_t steps = x.shape()[0];
  require(steps <= 1 << 16, "its sequence has more than 2^16 steps, and each is unrolled");
  std::vector states(steps, state);
  for (std::int64_t i = 0; i < steps; ++i) {
    const std::int64_t step = backwards ? steps - 1 - i : i;
    const Tensor given = slice_at(from_inputs, step);
    const Tensor open = sigmoid(gates(given, 0, 2) + recur(state, 0, 2));
    const Tensor reset = gates(open, 1, 1);
    const Tensor kept = call.integer("linear_before_reset", 0) != 0 ? reset * recur(state, 2, 1)
                                                                    : recur(reset * state, 2, 1);
    const Tensor proposed = tanh(gates(given, 2, 1) + kept);
    states[step] = state = proposed + gates(open, 0, 1) * (state - proposed);
  }
  return states;
}

Outputs gated_recurrence(const Call& call) {
  require(!call.has(4), "sequences of different lengths are not supported");
  const bool batch_first = call.integer("layout", 0) != 0;
  const auto swapped = [&](const Tensor& y) {
    return batch_first ? transpose(y, {.axes = {1, 0, 2}}) : y;
  };
  const Tensor x = swapped(as_secret(call[0]));
  const std::string way = call.text("direction", "forward");
  const Shape all_states{way == "bidirectional" ? 2 : 1, x.shape()[1], call[2].shape()[-1]};
  const Tensor initial = call.has(5) ? swapped(call[5]) : zeros(x, all_states);
  if (x.shape().rank() != 3 || x.shape()[0] == 0 || initial.shape() != all_states)
    throw ShapeError("its input or its first state has the wrong shape");

  std::vector<Tensor> sequences;
  std::vector<Tensor> last;
  for (std::int64_t direction = 0; direction < all_states[0]; ++direction) {
    const bool backwards = direction == 1 || way == "reverse";
    const std::vector<Tensor> states =
        gated_states(call, x, slice_at(initial, direction), direction, backwards);
    sequences.push_back(stacked(states));
    last.push_back(backwards ? states.front() : states.back());
  }
  return {
      transpose(stacked(sequences), {.axes = batch_first ? Ints{2, 1, 0, 3} : Ints{1, 0, 2, 3}}),
      swapped(stacked(last))};
}

}  // namespace

Operators neural_operators() {
  return {
      {channel_affine, {scaled_channels}},
      {"GRU",
       {gated_recurrence,
        "activations=Sigmoid,Tanh|Sigmoid,Tanh,Sigmoid,Tanh "
        "direction=forward|reverse|bidirectional "
        "hidden_size layout linear_before_reset",
        2}},
      {"Gemm", {general_product, "alpha beta transA transB"}},
      {"LayerNormalization", {layer_normalized, "axis epsilon stash_type", 3}},
      {"MatMul", {[](const Call& call) -> Outputs { return {matmul(call[0], call[1])}; }}},
  };
}

}  // namespace mpc::onnx
