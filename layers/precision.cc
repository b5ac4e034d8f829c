#include "layers/precision.h"

#include <algorithm>

#include "mpc/ops/precise/mixed_precision.h"
#include "tercet/compare.h"

namespace mpc::layers {

int parameter_bits(const Tensor& initial) {
  const int own = initial.type().fraction_bits;
  return own == 0 || own == precise ? usual_fraction_bits : own;
}

Tensor into_module(const Tensor& x, const std::vector<Tensor>& parameters) {
  if (x.type().fraction_bits != precise) return x;
  int bits = 0;
  for (const Tensor& parameter : parameters) bits = std::max(bits, parameter.type().fraction_bits);
  return bits == 0 || bits == precise ? x : data_to_fixed(x, std::max(bits, usual_fraction_bits));
}

Tensor out_of_module(const Tensor& result) {
  const int bits = result.type().fraction_bits;
  return bits == 0 || bits == precise ? result : to_real(result, {.fraction_bits = precise});
}

}  // namespace mpc::layers
