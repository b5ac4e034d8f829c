#pragma once

#include <cstdint>
#include <optional>

#include "analytics/disclosure_log.h"
#include "analytics/models/scaled_columns.h"
#include "tercet/sources.h"

// How a model turns columns of any scale into its network's inputs, and the network's output into
// the label's units. All of it is secret, and finding it opens nothing.
namespace mpc::analytics {

/// States of shape [columns], as in `ScaledColumns`.
struct Origins {
  Tensor values;
  Tensor exponents;
};

/// States of shape [columns]. A value x has the mantissa m = (x - origin) / 2^exponent, which a
/// network reads as (m - mean) * gain.
struct InputScaling {
  Tensor exponents;
  Tensor means;
  /// 0 for a column that was constant.
  Tensor gains;
  /// A model of the first format has none.
  std::optional<Origins> origins{};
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
Moments measure(DisclosureLog& disclosure_log, const ScaledColumns& columns);

/// Keeps a scaling for the mantissas of `columns`. It holds nothing of a constant one.
InputScaling input_scaling(DisclosureLog& disclosure_log, const ScaledColumns& columns,
                           const Tensor& means, const Tensor& gains);
/// For outputs z that stand for the label's mantissas z * spread + mean.
OutputScaling output_scaling(DisclosureLog& disclosure_log, const ScaledColumns& label,
                             const Tensor& mean, const Tensor& spread);

/// States of the same types, to load into.
InputScaling blank_input_scaling(std::int64_t columns, bool with_origins = true);
OutputScaling blank_output_scaling();

StateDict state_dict(const InputScaling& scaling);
StateDict state_dict(const OutputScaling& scaling);

/// New rows may be far larger than the training rows, so their mantissas are long numbers, over
/// this power of two.
inline constexpr int far_shift = 28;

/// Such mantissas of new data, with zeros where the bits `usable` are given and not set. A value of
/// 1e15 times the training rows' norm, in any row, ends in RangeError.
Long far_mantissas(DisclosureLog& disclosure_log, const InputScaling& scaling,
                   const Columns& columns, const std::optional<Tensor>& usable = {});
/// The same for a label, for which a constant is as good as any other.
Long far_mantissas(DisclosureLog& disclosure_log, const ScaledColumns& scaling,
                   const Columns& label);

/// x * 2^shift as a state with `fine_bits`, or RangeError if it does not fit.
Tensor checked_word(DisclosureLog& disclosure_log, const Long& x, int shift);

/// The network's inputs for mantissas under the scaling's exponents, kept with `fraction_bits`.
Tensor standardize(DisclosureLog& disclosure_log, const InputScaling& scaling,
                   const Tensor& mantissas, int fraction_bits);

/// The label's mantissas for the network's outputs.
Tensor restore(const OutputScaling& scaling, const Tensor& outputs);

}  // namespace mpc::analytics
