#pragma once

#include <optional>

#include "tercet/passes.h"

namespace mpc {

/// The gradient of a lookup by public ids is zero outside their rows. This scales only those rows,
/// and adds only those to a state, so that the rest of the table needs no rounding and no check.
class SparseRows final : public Pass {
 public:
  SparseRows() : Pass("sparse_rows") {}

  std::optional<Tensor> rewrite(const Tensor& root, PassContext& context) const override;
};

}  // namespace mpc
