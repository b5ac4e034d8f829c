#pragma once

#include <vector>

#include "tercet/tensor.h"

// A module computes in the precision of its parameters, whatever that of its caller is.
namespace mpc::layers {

/// The fraction bits of a parameter that starts from `initial`, if none are stated.
int parameter_bits(const Tensor& initial);

/// A precise x in the fixed point of those parameters, if they have one. Any other x as it is.
Tensor into_module(const Tensor& x, const std::vector<Tensor>& parameters);
/// A result of such an x, which is precise again if it is a secret real.
Tensor out_of_module(const Tensor& result);

}  // namespace mpc::layers
