#pragma once

#include <concepts>
#include <cstdint>

namespace mpc {

using u64 = std::uint64_t;
using u128 = unsigned __int128;
using i128 = __int128;

/// An element of the integers modulo 2^64 or 2^128. Unsigned, so that wrapping is defined.
/// (std::unsigned_integral rejects u128 under -std=c++20.)
template <class T>
concept Word = std::same_as<T, u64> || std::same_as<T, u128>;

template <Word W>
inline constexpr int word_bits = 8 * sizeof(W);

/// 2^bits - 1, for 1 <= bits <= word_bits.
template <Word W>
constexpr W low_mask(int bits) {
  return ~W{0} >> (word_bits<W> - bits);
}

}  // namespace mpc
