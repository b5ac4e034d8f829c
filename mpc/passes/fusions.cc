#include "mpc/passes/fusions.h"

namespace mpc {

const Passes& forward_fusions() {
  static const Passes passes;
  return passes;
}

const Passes& backward_fusions() {
  static const Passes passes;
  return passes;
}

}  // namespace mpc
