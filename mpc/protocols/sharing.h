#pragma once

#include <vector>

#include "mpc/core/shares.h"
#include "mpc/protocols/channel.h"
#include "mpc/protocols/split.h"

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

/// This party's summand of x for a recipient outside the three. The summands are freshly masked, so
/// together they tell x and nothing else. No messages between the parties.
template <Word W>
Buffer<W> summand_for_outsider(Channel channel, const Replicated<W>& x);

}  // namespace mpc
