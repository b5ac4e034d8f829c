#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "mpc/core/buffer.h"
#include "mpc/core/word.h"
#include "tercet/array.h"
#include "tercet/type.h"

namespace mpc {

/// Every protocol is right for encoded values up to this size: 2^62, less room for rounding.
inline constexpr double largest_encoded = 0x1p62 - 0x1p42;

/// What a secret can hold: 64-bit integers if it has no fraction bits, and otherwise reals up to
/// `largest_encoded` ulps. Of a precise real, this is what can be stored.
Bounds representable(int fraction_bits);
/// What a secret that is computed within a run can hold. For a precise real that is more.
Bounds computable(int fraction_bits);
/// "a precise real", or "a real with 16 fraction bits".
std::string real_with(int fraction_bits);

/// Why an input of `type` cannot take `value`, as the end of a sentence about it ("is outside its
/// bounds [-5, 5]"), or nothing if it can. The text never holds the value.
std::optional<std::string> objection(double value, const Type& type);
std::optional<std::string> objection(std::int64_t value, const Type& type);
/// The same for the first element that it cannot take: "element [3, 0] is NaN".
std::optional<std::string> first_objection(const Array& values, const Type& type);

/// round(x * 2^fraction_bits) for each element, in the ring. The values must be finite.
template <Word W>
Buffer<W> encode(const Array& values, int fraction_bits);
template <>
Buffer<u248> encode(const Array& values, int fraction_bits);

/// The values that `words` encode under `type`.
Array decode(const Buffer<u64>& words, const Type& type);

}  // namespace mpc
