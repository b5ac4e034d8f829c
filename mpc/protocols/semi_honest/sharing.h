#pragma once

#include <vector>

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"
#include "mpc/protocols/semi_honest/split.h"

// Values entering the shared world, changing form in it, and leaving it.
namespace mpc {

/// Shares the owner's values; the other parties pass any buffer of that size.
/// One element, one round.
template <Word W>
Task<Replicated<W>> share_input(Channel channel, Party owner, Buffer<W> values);

/// Three elements, one round.
template <Word W>
Task<Replicated<W>> reshare(Channel channel, Additive<W> z);

/// x at each recipient, and zeros elsewhere. One element for each recipient, one round.
template <Word W>
Task<Buffer<W>> reveal(Channel channel, Replicated<W> x, std::vector<Party> recipients);

}  // namespace mpc
