#pragma once

#include <span>

#include "mpc/core/shares.h"
#include "mpc/protocols/common/function_forms.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// The table's function of x, times 2^55, for x with at most 30 fraction bits. Outside the table's
/// interval the result means nothing. 128 bits for each harmonic and for additive shares, one
/// round.
template <template <Word> class Shares>
Task<Additive<u64>> series(Channel channel, Shares<u64> x, int fraction_bits,
                           const FourierSeries* table);

/// The sum of amplitudes[k - 1] sin(2 pi k t), to about 1e-15. The amplitudes are below 1 in size.
/// 224 bits for each, less two for each halving of it; one round.
Task<Additive<u64>> sine_series(Channel channel, Replicated<u64> t,
                                std::span<const double> amplitudes);

}  // namespace mpc
