#include "mpc/ops/builtin.h"

namespace mpc {

// Listed here by hand: a static archive drops objects that only register themselves.
const Registry& builtin_ops() {
  static const Registry registry = [] {
    Registry all;
    for (const auto op : {ops::input,
                          ops::constant,
                          ops::uniform,
                          ops::state,
                          ops::add,
                          ops::sub,
                          ops::mul,
                          ops::square,
                          ops::scale,
                          ops::wrapping,
                          ops::sum,
                          ops::mean,
                          ops::matmul,
                          ops::reshape,
                          ops::broadcast,
                          ops::transpose,
                          ops::slice,
                          ops::pad,
                          ops::concat,
                          ops::less,
                          ops::less_equal,
                          ops::greater,
                          ops::greater_equal,
                          ops::equal,
                          ops::not_equal,
                          ops::to_bit,
                          ops::logical_and,
                          ops::logical_or,
                          ops::logical_xor,
                          ops::logical_not,
                          ops::where,
                          ops::relu,
                          ops::abs,
                          ops::sign,
                          ops::minimum,
                          ops::maximum,
                          ops::clip,
                          ops::min,
                          ops::max,
                          ops::argmin,
                          ops::argmax,
                          ops::floor,
                          ops::ceil,
                          ops::round,
                          ops::to_integer,
                          ops::to_real,
                          ops::floor_divide,
                          ops::remainder,
                          ops::exp,
                          ops::log,
                          ops::reciprocal,
                          ops::sqrt,
                          ops::rsqrt,
                          ops::pow,
                          ops::divide,
                          ops::sigmoid,
                          ops::tanh,
                          ops::erf,
                          ops::gelu,
                          ops::softmax,
                          ops::log_softmax,
                          ops::conv2d,
                          ops::conv2d_input_gradient,
                          ops::conv2d_filter_gradient,
                          ops::max_pool2d,
                          ops::max_pool2d_route,
                          ops::one_hot,
                          ops::take,
                          ops::cross_entropy,
                          ops::softmax_cross_entropy,
                          ops::matmul_relu,
                          ops::conv2d_relu,
                          ops::scale_by}) {
      all.add(op());
    }
    return all;
  }();
  return registry;
}

}  // namespace mpc
