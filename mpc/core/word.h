#pragma once

#include <concepts>

#include "mpc/core/long_word.h"

namespace mpc {

/// An element of the integers modulo 2^64, 2^128 or 2^248. Unsigned, so that wrapping is defined.
/// (std::unsigned_integral rejects u128 under -std=c++20.)
template <class T>
concept Word = std::same_as<T, u64> || std::same_as<T, u128> || std::same_as<T, u248>;

template <Word W>
inline constexpr int word_bits = std::same_as<W, u248> ? u248::bits : 8 * sizeof(W);

/// Whether so many bits of each word are all of its bytes, which can then be sent as they lie.
template <Word W>
constexpr bool fills_word(int bits) {
  return bits == 8 * sizeof(W);
}

/// 2^bits - 1, for 1 <= bits <= word_bits.
template <Word W>
constexpr W low_mask(int bits) {
  return ~W{0} >> (word_bits<W> - bits);
}

}  // namespace mpc
