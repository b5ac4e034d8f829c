#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "mpc/core/kernels/stacked_product.h"
#include "mpc/core/kernels/strided.h"
#include "mpc/graph/node.h"
#include "mpc/planner/plan.h"

// The steps that need no communication. Unless stated, one takes shares of any form and ring, the
// same for all its inputs, and gives the same again.
namespace mpc::steps {

/// A node whose operands are all public, through its reference.
Step evaluate(const Tensor& tensor, std::vector<Slot> operands);
/// The public integers 0, 1, ..., last.
Step count_to(std::int64_t last);
/// For each public number, how many are smaller.
Step ranks(Slot x);
Step map_public(Slot x, std::function<double(double)> fn);
/// Public numbers as they are, after a check that a secret of `type` can hold them.
Step check_fits(Slot x, const Type& type, std::string op);
/// Public numbers as replicated shares with `scale` fraction bits.
Step lift(Slot x, int scale, bool wide);
/// The same for `size` copies of one number.
Step fill(double value, int scale, bool wide, std::size_t size);
/// Public numbers, or one, as factors for the `scale` protocol.
Step factors(Slot numbers);
Step factor(double value);

/// amount + x, or amount - x, on replicated shares.
Step offset(Slot x, i128 amount, bool negate);
Step add(Slot x, Slot y);
Step subtract(Slot x, Slot y);
/// x * round(factor * 2^shift).
Step times_constant(Slot x, double factor, int shift);
/// x times public numbers that are encoded with `scale` fraction bits, element by element.
Step times_public(Slot x, Slot numbers, int scale);
/// The matrix product of shares and public numbers, in either order; the numbers are encoded with
/// `scale` fraction bits.
Step public_matmul(Slot x, Slot y, const MatmulStack& stack, int scale);

Step to_additive(Slot x);
/// To the 64-bit ring.
Step narrow(Slot x);
/// The upper 64 bits of the first components of a wide x, as additive shares.
Step upper_halves(Slot x);
/// From the 64-bit ring to the 248-bit one, where only the lowest 64 bits are right.
Step pad_words(Slot x);

/// `lift` and `fill` in the 248-bit ring.
Step lift_precise(Slot x, int scale);
Step fill_precise(u248 word, std::size_t size);
/// x of that ring times a factor, or times its negative.
Step times_word(Slot x, u128 factor, bool negate);
/// Each component over 2^bits. The result is x / 2^bits less up to 3, in a ring that is so many
/// bits narrower.
Step shift_down(Slot x, int bits);
/// Each component over 2^bits, rounded to the nearest, in the 64-bit ring.
Step round_off(Slot x, int bits);
/// Each element of a replicated x of the 248-bit ring, times a number from 2^bits to twice that,
/// which comes from the coin.
Step times_random(Slot x, int bits);

Step gather(Slot x, const View& view);
Step gather_public(Slot x, View view);
/// The runs of `length` elements that the public `rows` name. They must exist.
Step take(Slot x, Slot rows, std::size_t length);
Step add_rows(Slot x, Slot rows, std::size_t length, std::size_t size);
Step scatter(Slot x, View view, std::size_t size);
Step interleave(std::vector<Slot> parts, std::size_t blocks);
/// The sum of all elements.
Step total(Slot x);
/// Cuts each `run` elements into blocks of `block`, the last perhaps short, and sums each block.
Step block_sums(Slot x, std::size_t run, std::size_t block);
/// The sum of each chunk.
Step chunk_totals(Slot x);
Step prefix_sums(Slot x, const Shape& shape, std::int64_t axis, bool reverse);
/// The range guard's buckets, of 64-bit shares.
Step sketch(Slot x);
/// Freshly masked shares, for the caller.
Step reveal_to_caller(Slot x);

}  // namespace mpc::steps
