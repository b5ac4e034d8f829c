#pragma once

#include <cstddef>

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// For each of `groups`, the total of the rows of x that have its number in `ids`. There is at
/// least one row. `owner` must have shared the ids by `share_input`, so that its own two components
/// add up to them; otherwise it throws InputError. It becomes the task's dealer.
///
/// Two elements, and one more word for each row, in four rounds. Each group costs about as much as
/// a row. The other two parties are each opened some positions, which are uniformly random.
template <Word W>
Task<Additive<W>> owners_totals(Channel channel, Party owner, Replicated<u64> ids, Replicated<W> x,
                                std::size_t groups);

}  // namespace mpc
