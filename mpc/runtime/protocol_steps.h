#pragma once

#include <vector>

#include "mpc/runtime/plan.h"

// The steps that communicate. Each runs its protocol in chunks, and all but the last two give
// replicated shares.
namespace mpc::steps {

Step reshare(Slot additive);
/// Drops `bits` fraction bits from shares of any form and ring.
Step truncate(Slot x, int bits);
Step extend(Slot replicated);
/// x * factors / divisor * 2^shift, for 64-bit shares of any form. `factors` are public, with one
/// for each element or one for all.
Step scale(Slot x, Slot factors, double divisor, int shift);

/// The encoded values at each recipient.
Step reveal(Slot replicated, std::vector<Party> recipients);
/// A masked summand at each party, for the caller.
Step reveal_to_caller(Slot replicated);

}  // namespace mpc::steps
