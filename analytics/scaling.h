#pragma once

#include <cstdint>

#include "analytics/ledger.h"
#include "analytics/pooling.h"
#include "tercet/sources.h"

// How a model turns columns of any scale into its network's inputs, and the network's output into
// the label's units. All of it is secret, and finding it opens nothing.
namespace mpc::analytics {

/// States of shape [columns]. A value x becomes (x / 2^exponent - mean) * gain.
struct InputScaling {
  Tensor exponents;
  Tensor means;
  /// 0 for a column that was constant.
  Tensor gains;
};

/// States of shape [1]. An output z stands for (z * spread + mean) * 2^exponent.
struct OutputScaling {
  Tensor exponent;
  Tensor mean;
  Tensor spread;
};

/// The mean and the standard deviation of each column of mantissas, and the reciprocal of that.
/// The last two are 0 for a constant column.
struct Moments {
  Tensor means;
  Tensor spreads;
  Tensor gains;
};
Moments measure(Ledger& ledger, const Tensor& mantissas);

/// For each column of centred mantissas: 1 if it holds more than rounding noise, and otherwise 0.
Tensor varies(Ledger& ledger, const Tensor& centered);

/// Keeps a scaling for the mantissas of `columns`.
InputScaling input_scaling(Ledger& ledger, const Columns& columns, const Tensor& means,
                           const Tensor& gains);
OutputScaling output_scaling(Ledger& ledger, const Columns& label, const Tensor& mean,
                             const Tensor& spread);

/// States of the same types, to load into.
InputScaling blank_input_scaling(std::int64_t columns);
OutputScaling blank_output_scaling();

StateDict state_dict(const InputScaling& scaling);
StateDict state_dict(const OutputScaling& scaling);

/// The mantissas of new data under the exponents of `scaling`. Values of millions of times those
/// that it was made for end in RangeError.
Tensor to_units_of(Ledger& ledger, const InputScaling& scaling, const Columns& columns);

/// The network's inputs for mantissas under the scaling's exponents, kept with `fraction_bits`.
Tensor standardize(Ledger& ledger, const InputScaling& scaling, const Tensor& mantissas,
                   int fraction_bits);

/// The label's mantissas for the network's outputs.
Tensor restore(const OutputScaling& scaling, const Tensor& outputs);

}  // namespace mpc::analytics
