#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/common/function_forms.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// 2^T as an integer, for T = t / 2^55 in [-1 + 2^-10, 62): off by at most 1 plus 5e-10 of itself.
/// Outside that interval the result means nothing. 256 bits and two rounds, and for additive shares
/// 128 bits more.
template <template <Word> class Shares>
Task<Replicated<u64>> exp2(Channel channel, Shares<u64> t);

}  // namespace mpc
