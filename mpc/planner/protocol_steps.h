#pragma once

#include <vector>

#include "mpc/planner/plan.h"

namespace mpc {
struct Series;
}

// The steps that communicate, each a protocol of the same name. They take replicated shares unless
// stated.
namespace mpc::steps {

Step reshare(Slot additive);
/// Drops `bits` fraction bits from shares of any form.
Step truncate(Slot x, int bits);
Step extend(Slot x);
/// x * factors / divisor * 2^shift, from shares of any form to additive ones.
Step scale(Slot x, Slot factors, double divisor, int shift);

Step negative(Slot x, int width);
Step negative_additive(Slot x, int width);
Step relu(Slot x, int width);
/// Of additive shares.
Step truncate_relu(Slot x, int bits, int width);
Step log2(Slot x, int width);
Step exp2(Slot t);
Step series(Slot x, int fraction_bits, const Series& table);

Step low_bits(Slot x, int width);
/// `values` in the order of the wide `keys`, which are distinct numbers of so many bits.
Step sort(Slot keys, Slot values, std::size_t rows, int bits);
/// The elements of x in a random order that no party knows, which follows from `key` if given.
Step shuffle(Slot x, std::size_t rows, std::optional<Slot> key);
/// x has `size` elements in all.
Step permute(Slot order, Slot x, std::size_t rows, std::size_t size, bool reverse);

/// The encoded values at each recipient.
Step reveal(Slot x, std::vector<Party> recipients);
/// Freshly masked shares, for the caller. The parties send each other nothing.
Step reveal_to_caller(Slot x);

}  // namespace mpc::steps
