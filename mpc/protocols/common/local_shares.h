#pragma once

#include "mpc/core/random_stream.h"
#include "mpc/core/shares.h"
#include "tercet/party.h"

// Sharings that need no message, and so are the same in every suite.
namespace mpc {

/// Shares of values that every party knows. No communication, and no secrecy.
template <Word W>
Replicated<W> from_public(Party self, const Buffer<W>& values);

/// Other shares of x, for a holder outside the three. Party i adds r_i and r_(i+1), where
/// r_0 + r_1 + r_2 = 0 comes from a stream that all three have and the outsider lacks. So the
/// shares tell x and nothing else, and each still has a copy to be checked against. No
/// communication.
template <Word W>
Replicated<W> for_outsider(Party self, const Replicated<W>& x, RandomStream& common);

}  // namespace mpc
