#pragma once

#include <optional>
#include <string>

#include "mpc/core/axes.h"
#include "tercet/program.h"

// A tensor of a filtered or joined table has a place for every row, and secret bits that say which
// places count. The bits follow it through every op that treats each row by itself, and an op that
// reduces over the rows skips the others. Any other op is refused, so a dropped row never counts.
//
// The mark is an op that stays outermost, and so never lies within a graph that is run.
namespace mpc {

/// x, in which only the places where `kept` is set count, beside any that were dropped before.
/// `kept` holds secret bits: one for each row, or in x's rank and broadcast to its shape.
Tensor with_dropped_rows(const Tensor& x, const std::optional<Tensor>& kept);

/// Those bits, in x's rank. None if every place counts.
std::optional<Tensor> kept_rows(const Tensor& x);
/// The same as a vector. Throws InputError unless the rows lie along the first axis.
Tensor row_bits(const Tensor& x);

/// x without its mark, with whatever its dropped places hold.
Tensor all_places(const Tensor& x);
/// The same, with zeros there.
Tensor zero_if_dropped(const Tensor& x);

/// Whether a reduction of x over `axes` puts dropped rows together with others. Throws InputError
/// if it does so for only some of its results.
bool reduces_dropped_rows(const Tensor& x, const Ints& axes);

/// A program that only reveals, with each output's dropped rows last, as zeros. One more output,
/// the `row_count_of` it, says where to cut.
Program with_rows_first(const Program& reveal);
std::string row_count_of(const std::string& output);

/// Throws InputError if x, which that program stores or reveals, has dropped rows.
void require_no_dropped_rows(const Tensor& x, const std::string& program);

}  // namespace mpc
