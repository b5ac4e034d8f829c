#pragma once

#include "mpc/graph/op_def.h"

namespace mpc {

/// Every op below.
const Registry& builtin_ops();

namespace ops {

// sources.cc
const OpDef& input();
const OpDef& constant();
const OpDef& uniform();
const OpDef& state();

// elementwise.cc
const OpDef& add();
const OpDef& sub();
const OpDef& mul();
const OpDef& square();
const OpDef& scale();
const OpDef& wrapping();

// reduce.cc
const OpDef& sum();
const OpDef& mean();

// compare.cc
const OpDef& less();
const OpDef& less_equal();
const OpDef& greater();
const OpDef& greater_equal();
const OpDef& equal();
const OpDef& not_equal();
const OpDef& to_bit();

// logic.cc
const OpDef& logical_and();
const OpDef& logical_or();
const OpDef& logical_xor();
const OpDef& logical_not();
const OpDef& where();

// signs.cc
const OpDef& relu();
const OpDef& abs();
const OpDef& sign();

// clip.cc
const OpDef& minimum();
const OpDef& maximum();
const OpDef& clip();

// check_range.cc
const OpDef& check_range();

// extrema.cc
const OpDef& min();
const OpDef& max();
const OpDef& argmin();
const OpDef& argmax();

// rounding.cc
const OpDef& floor();
const OpDef& ceil();
const OpDef& round();
const OpDef& to_integer();
const OpDef& to_real();

// mixed_precision.cc
const OpDef& to_fixed();
const OpDef& rough_log();

// fallback.cc
const OpDef& fallback();

// digits.cc
const OpDef& digits();
const OpDef& order_code();

// division.cc
const OpDef& floor_divide();
const OpDef& remainder();

// exponential.cc
const OpDef& exp();
const OpDef& log();

// powers.cc
const OpDef& reciprocal();
const OpDef& sqrt();
const OpDef& rsqrt();
const OpDef& pow();

// quotient.cc
const OpDef& divide();

// activations.cc
const OpDef& sigmoid();
const OpDef& tanh();
const OpDef& erf();
const OpDef& gelu();

// softmax.cc
const OpDef& softmax();
const OpDef& log_softmax();

// softplus.cc
const OpDef& softplus();

// normalize.cc
const OpDef& mean_square();
const OpDef& normalize();

// matmul.cc
const OpDef& matmul();

// convolution.cc
const OpDef& conv2d();
const OpDef& conv2d_input_gradient();
const OpDef& conv2d_filter_gradient();

// pooling.cc
const OpDef& max_pool2d();
const OpDef& max_pool2d_route();

// lookup.cc
const OpDef& one_hot();
const OpDef& take();
const OpDef& add_rows();

// cumsum.cc
const OpDef& cumsum();

// sorting.cc
const OpDef& random_ranks();
const OpDef& argsort();
const OpDef& sort_by();

// selection.cc
const OpDef& order_statistics();
const OpDef& order_positions();

// join.cc
const OpDef& join_matches();
const OpDef& join_rows();

// cross_entropy.cc
const OpDef& cross_entropy();
const OpDef& softmax_cross_entropy();

// fused.cc
const OpDef& matmul_relu();
const OpDef& conv2d_relu();
const OpDef& scale_by();
const OpDef& times_rate();
const OpDef& decay();
const OpDef& where_positive();

// reshape.cc
const OpDef& reshape();
const OpDef& broadcast();
const OpDef& transpose();

// slice.cc
const OpDef& slice();
const OpDef& pad();
const OpDef& concat();

}  // namespace ops
}  // namespace mpc
