#pragma once

#include <optional>

#include "tercet/passes.h"

namespace mpc {

/// Replaces an op on small constants by its value.
class ConstantFolding final : public Pass {
 public:
  ConstantFolding() : Pass("constant_folding") {}

  std::optional<Tensor> rewrite(const Tensor& root, PassContext& context) const override;
};

}  // namespace mpc
