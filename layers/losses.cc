#include <fmt/core.h>

#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/layers.h"

namespace mpc::layers {

Tensor square_error_cost(const Tensor& input, const Tensor& label, const NameOptions& options) {
  require_secret_number(input, "square_error_cost", "input");
  require_secret_number(label, "square_error_cost", "label");
  if (input.shape() != label.shape()) {
    throw ShapeError(fmt::format(
        "square_error_cost: 'input' has shape {} and 'label' has shape {}: reshape one of them",
        to_string(input.shape()), to_string(label.shape())));
  }
  return square(elementwise_sub(input, label), options);
}

}  // namespace mpc::layers
