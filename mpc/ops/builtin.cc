#include "mpc/ops/builtin.h"

namespace mpc {

// Listed here by hand: a static archive drops objects that only register themselves.
const Registry& builtin_ops() {
  static const Registry registry = [] {
    Registry all;
    for (const auto op :
         {ops::input, ops::constant, ops::uniform, ops::state, ops::add, ops::sub, ops::mul,
          ops::square, ops::scale, ops::wrapping, ops::sum, ops::mean, ops::matmul, ops::reshape,
          ops::broadcast, ops::transpose, ops::slice, ops::pad, ops::concat}) {
      all.add(op());
    }
    return all;
  }();
  return registry;
}

}  // namespace mpc
