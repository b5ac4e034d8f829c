#include "tercet/losses.h"

#include <fmt/core.h>

#include <string_view>

#include "layers/building.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"

namespace mpc::layers {
namespace {

void require_same_shape(std::string_view loss, std::string_view x_name, const Tensor& x,
                        std::string_view y_name, const Tensor& y) {
  if (x.shape() == y.shape()) return;
  throw ShapeError(fmt::format("{}: '{}' has shape {} and '{}' has shape {}: reshape one of them",
                               loss, x_name, to_string(x.shape()), y_name, to_string(y.shape())));
}

// The op's losses, reduced. The name goes to whichever node comes last.
Tensor reduced(const OpDef& op, const std::vector<Tensor>& operands, const Attributes& attributes,
               Reduction reduction, const std::string& name) {
  if (reduction == Reduction::none) return apply(op, operands, attributes, name);
  const Tensor losses = apply(op, operands, attributes);
  const ReduceOptions all{.name = name};
  return reduction == Reduction::sum ? sum(losses, all) : mean(losses, all);
}

}  // namespace

Tensor square_error_cost(const Tensor& input, const Tensor& label, const NameOptions& options) {
  require_secret_number(input, "square_error_cost", "input");
  require_secret_number(label, "square_error_cost", "label");
  require_same_shape("square_error_cost", "input", input, "label", label);
  return square(elementwise_sub(input, label), options);
}

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  require_secret_number(input, "mse_loss", "input");
  require_same_shape("mse_loss", "input", input, "target", target);
  return within_layer("mse_loss", [&] {
    return reduced(ops::square(), {input - target}, {}, options.reduction, options.name);
  });
}

}  // namespace mpc::layers
