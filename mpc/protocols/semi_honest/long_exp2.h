#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// 2^T as an integer, for T = t / 2^scale + shift in [-9, 247): off by at most 1 plus 2^-98 of
/// itself. Outside that interval the result means nothing. The ring of t must have nine bits above
/// its `scale`, and only those and the ones below them are read. 1008 bits, two rounds.
template <Word W>
Task<Replicated<u248>> long_exp2(Channel channel, Replicated<W> t, int scale, int shift);

}  // namespace mpc
