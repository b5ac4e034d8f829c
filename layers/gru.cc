#include <fmt/format.h>

#include <optional>
#include <vector>

#include "layers/building.h"
#include "layers/precision.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/modules.h"

namespace mpc::layers {
namespace {

constexpr std::int64_t most_layers = 1024;

std::string gru_title(std::int64_t input_size, std::int64_t hidden_size) {
  return fmt::format("Gru({}, {})", input_size, hidden_size);
}

std::string key(std::string_view stem, std::int64_t layer) {
  return fmt::format("{}_l{}", stem, layer);
}

// Appends the slices of x along its first axis. The gradient of a slice is as large as what it was
// cut from, so halving keeps the backward pass from growing with the square of the length.
void split_steps(const Tensor& x, std::vector<Tensor>& steps) {
  const std::int64_t half = x.shape()[0] / 2;
  if (half == 0) {
    steps.push_back(x);
    return;
  }
  split_steps(slice(x, {.stop = half}), steps);
  split_steps(slice(x, {.start = half}), steps);
}

// The next state, given what the input and the state each add to the three gates.
Tensor advance(const Tensor& from_input, const Tensor& from_state, const Tensor& state) {
  const std::int64_t size = state.shape()[-1];
  const auto part = [&](const Tensor& x, std::int64_t first, std::int64_t count) {
    return slice(x, {.axis = -1, .start = first * size, .stop = (first + count) * size});
  };
  const Tensor gates = sigmoid(part(from_input, 0, 2) + part(from_state, 0, 2));
  const Tensor reset = part(gates, 0, 1);
  const Tensor update = part(gates, 1, 1);
  const Tensor fresh = tanh(part(from_input, 2, 1) + reset * part(from_state, 2, 1));
  return fresh + update * (state - fresh);
}

}  // namespace

Gru::Gru(std::int64_t input_size, std::int64_t hidden_size, const GruOptions& options)
    : layers_(options.layers), batch_first_(options.batch_first) {
  const StateMaker make{gru_title(input_size, hidden_size), "gru", options.name,
                        options.fraction_bits};
  require_sizes(make.layer, {input_size, hidden_size});
  require_option(make.layer, "layers", static_cast<double>(layers_), 1, most_layers);
  const std::int64_t rows = Shape{3, hidden_size}.size();
  const auto add = [&](const std::string& name, const Shape& shape,
                       const std::optional<Initializer>& chosen) {
    register_parameter(name, make(name, shape, chosen.value_or(fan_uniform(hidden_size))));
  };
  for (std::int64_t layer = 0; layer < layers_; ++layer) {
    add(key("weight_ih", layer), {rows, layer == 0 ? input_size : hidden_size},
        options.weight_init);
    add(key("weight_hh", layer), {rows, hidden_size}, options.weight_init);
    if (!options.bias) continue;
    add(key("bias_ih", layer), {rows}, options.bias_init);
    add(key("bias_hh", layer), {rows}, options.bias_init);
  }
}

Tensor Gru::forward(const Tensor& x) const { return unroll(x).output; }

Gru::Result Gru::unroll(const Tensor& x, const std::optional<Tensor>& initial) const {
  const std::int64_t input_size = registered("weight_ih_l0").shape()[1];
  const std::int64_t hidden_size = registered("weight_hh_l0").shape()[1];
  if (x.shape().rank() != 3 || x.shape()[2] != input_size || x.shape()[batch_first_ ? 1 : 0] == 0) {
    refuse_input(gru_title(input_size, hidden_size), x,
                 fmt::format("[{}, {}], with at least one step",
                             batch_first_ ? "batch, steps" : "steps, batch", input_size));
  }
  const auto swap_if_batch_first = [&](const Tensor& sequences) {
    return batch_first_ ? transpose(sequences, {.axes = {1, 0, 2}}) : sequences;
  };
  const MixedPrecision call(parameters(), {x, initial.value_or(x)});
  Tensor sequences = swap_if_batch_first(x);
  const Shape state_shape{layers_, sequences.shape()[1], hidden_size};
  const Tensor start = initial ? *initial : broadcast_to(constant(0.0), state_shape);
  if (start.shape() != state_shape) {
    throw ShapeError(fmt::format("{}: the initial state has shape {}, but must have shape {}",
                                 gru_title(input_size, hidden_size), to_string(start.shape()),
                                 to_string(state_shape)));
  }

  std::vector<Tensor> last_states;
  for (std::int64_t layer = 0; layer < layers_; ++layer) {
    const auto affine = [&](const Tensor& operand, const std::string& side) {
      const Tensor product = matmul(operand, transpose(registered(key("weight_" + side, layer))));
      const std::string bias = key("bias_" + side, layer);
      return has_registered(bias) ? product + registered(bias) : product;
    };
    std::vector<Tensor> steps;
    split_steps(affine(sequences, "ih"), steps);
    Tensor state = slice(start, {.start = layer, .stop = layer + 1});
    std::vector<Tensor> states;
    for (const Tensor& step : steps) {
      state = advance(step, affine(state, "hh"), state);
      states.push_back(state);
    }
    sequences = concat(states);
    last_states.push_back(state);
  }
  return {call.result(swap_if_batch_first(sequences)), call.result(concat(last_states))};
}

}  // namespace mpc::layers
