#pragma once

#include <cstddef>
#include <span>

#include "mpc/core/word.h"

namespace mpc {

/// The bytes that `count` values of `bits` bits take, end to end.
constexpr std::size_t packed_bytes(std::size_t count, int bits) { return (count * bits + 7) / 8; }

/// How far past the packed bytes `unpack` may read.
inline constexpr std::size_t unpack_slack = 16;

/// So that vectors can pack them, each whole block of this many 64-bit words is dealt out to eight
/// lanes, and the lanes' packed words are interleaved. Whatever is left follows in plain order.
inline constexpr std::size_t lane_count = 8;
inline constexpr std::size_t lane_block = 64 * lane_count;

/// Writes the low `bits` bits of each words[i] - pads[i], least significant first. The unused bits
/// of the last byte are zero.
template <Word W>
void pack_difference(std::span<const W> words, std::span<const W> pads, int bits, std::byte* out);

/// Reads packed values into `words`, clearing their upper bits.
template <Word W>
void unpack(const std::byte* packed, int bits, std::span<W> words);

/// Writes words ^ pads as rows of `count` bits, end to end. In `words` and `pads` each row starts a
/// new word. The unused bits of the last byte are zero.
void pack_xor_rows(std::span<const u64> words, std::span<const u64> pads, std::size_t count,
                   std::byte* out);

/// Reads such rows into `words`, clearing the rest of each row's last word.
void unpack_rows(const std::byte* packed, std::size_t count, std::span<u64> words);

}  // namespace mpc
