#pragma once

#include <vector>

#include "mpc/core/random_stream.h"
#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"
#include "mpc/protocols/semi_honest/split.h"

// Values entering the shared world, changing form in it, and leaving it.
namespace mpc {

/// Shares of values that every party knows. No communication, and no secrecy.
template <Word W>
Replicated<W> from_public(Party self, const Buffer<W>& values);

/// Shares the owner's values; the other parties pass any buffer of that size.
/// One element, one round.
template <Word W>
Task<Replicated<W>> share_input(Channel channel, Party owner, Buffer<W> values);

/// Three elements, one round.
template <Word W>
Task<Replicated<W>> reshare(Channel channel, Additive<W> z);

/// Two elements, one round.
template <Word W>
Task<Split<W>> to_split(Channel channel, Additive<W> z);

/// x at each recipient, and zeros elsewhere. One element for each recipient, one round.
template <Word W>
Task<Buffer<W>> reveal(Channel channel, Replicated<W> x, std::vector<Party> recipients);

/// Other shares of x, for a holder outside the three. Party i adds r_i and r_(i+1), where
/// r_0 + r_1 + r_2 = 0 comes from a stream that all three have and the outsider lacks. So the
/// shares tell x and nothing else, and each still has a copy to be checked against. No
/// communication.
Replicated<u64> for_outsider(Party self, const Replicated<u64>& x, RandomStream& common);

}  // namespace mpc
