#pragma once

#include <cstddef>

#include "mpc/core/shares.h"
#include "tercet/array.h"
#include "tercet/type.h"

// Precise reals. They are fixed point too, but in the 248-bit ring, where 72 fraction bits give any
// value above 1e-6 the digits of a double.
namespace mpc {

/// Whether a value with so many fraction bits lies in that ring. Within an op it may have more
/// than its type.
constexpr bool is_precise(int fraction_bits) { return fraction_bits >= precise; }

/// The largest size of an input or a state, of which two have a product that the ring holds.
inline constexpr double largest_stored_precise = 0x1p50;
/// The largest size of anything that is computed from them.
inline constexpr double largest_precise = 0x1p100;

/// round(value * 2^scale) in the ring, but never 0 for a value that is not. It must be finite.
u248 encode_long(double value, int scale);
Buffer<u248> encode_long(const Array& values, int scale);
/// The doubles that are nearest to precise reals.
Array decode_long(const Buffer<u248>& words, const Shape& shape);

/// Outside a run, every component of a sharing is 64-bit words. This is how many a secret has.
std::size_t stored_words(const Type& type);
Replicated<u64> as_stored(const Replicated<u248>& shares);
/// The same memory.
Buffer<u248> as_long(const Buffer<u64>& stored);

}  // namespace mpc
