#include "mpc/protocols/semi_honest/bit_planes.h"

#include <algorithm>
#include <array>

#include "mpc/core/kernels/bit_packing.h"

namespace mpc {
namespace {

// Transposes `lanes` squares of bits, whose rows are interleaved: exchanges the two off-diagonal
// quarters of every block whose side is 2 * half, and then does the same for smaller blocks.
template <std::size_t lanes, std::size_t half = 32>
void transpose(std::array<u64, 64 * lanes>& rows) {
  constexpr u64 low_halves = ~u64{0} / ((u64{1} << half) + 1);
  for (std::size_t block = 0; block < 64 * lanes; block += 2 * half * lanes) {
    for (std::size_t i = 0; i < half * lanes; ++i) {
      u64& upper = rows[block + i];
      u64& lower = rows[block + i + half * lanes];
      const u64 difference = ((upper >> half) ^ lower) & low_halves;
      upper ^= difference << half;
      lower ^= difference;
    }
  }
  if constexpr (half > 1) transpose<lanes, half / 2>(rows);
}

// Writes `lanes` words of each of `bits` planes, from up to 64 * lanes elements.
template <std::size_t lanes, Word W>
void write_planes(std::span<const W> elements, int lowest, int bits, u64* target,
                  std::size_t stride) {
  alignas(64) std::array<u64, 64 * lanes> rows;
  for (std::size_t i = 0; i < elements.size(); ++i)
    rows[i] = static_cast<u64>(elements[i] >> lowest);
  std::fill(rows.begin() + elements.size(), rows.end(), 0);
  transpose<lanes>(rows);
  for (int bit = 0; bit < bits; ++bit) {
    for (std::size_t lane = 0; lane < lanes; ++lane)
      target[bit * stride + lane] = rows[bit * lanes + lane];
  }
}

// The reverse, for one plane.
template <std::size_t lanes>
void spread_words(const u64* __restrict words, u64* __restrict elements) {
  for (std::size_t bit = 0; bit < 64; ++bit) {
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < lanes; ++lane)
      elements[bit * lanes + lane] = words[lane] >> bit & 1;
  }
}

// The planes of bits `lowest` and up, which is a multiple of 64.
template <int lowest, Word W>
void write_all_planes(std::span<const W> elements, int width, const BitPlanes& planes) {
  const int bits = std::min(width - lowest, 64);
  u64* target = planes[lowest];
  const std::size_t stride = planes.stride();
  vectorized([=] {
    std::size_t i = 0;
    for (; i + lane_block <= elements.size(); i += lane_block) {
      write_planes<lane_count>(elements.subspan(i, lane_block), lowest, bits, target + i / 64,
                               stride);
    }
    for (; i < elements.size(); i += 64) {
      write_planes<1>(elements.subspan(i, std::min<std::size_t>(64, elements.size() - i)), lowest,
                      bits, target + i / 64, stride);
    }
  });
  if constexpr (lowest + 64 < word_bits<W>) {
    if (width > lowest + 64) write_all_planes<lowest + 64>(elements, width, planes);
  }
}

}  // namespace

BitPlanes BitPlanes::zeros(std::size_t planes, std::size_t count) {
  BitPlanes result(planes, count);
  std::ranges::fill(result.words_, 0);
  return result;
}

void BitPlanes::add(std::size_t plane, const u64* source) const {
  vectorized([source, target = (*this)[plane], size = stride()] {
    for (std::size_t i = 0; i < size; ++i) target[i] ^= source[i];
  });
}

void BitPlanes::flip(std::size_t plane) const {
  u64* target = (*this)[plane];
  for (std::size_t i = 0, size = stride(); i < size; ++i) target[i] = ~target[i];
}

Buffer<u64> BitPlanes::spread(std::size_t plane) const {
  const Buffer<u64> bits(64 * stride());
  vectorized([words = (*this)[plane], elements = bits.data(), count = count_] {
    std::size_t i = 0;
    for (; i + lane_block <= count; i += lane_block)
      spread_words<lane_count>(words + i / 64, elements + i);
    for (; i < count; i += 64) spread_words<1>(words + i / 64, elements + i);
  });
  return bits.slice(0, count_);
}

template <Word W>
BitPlanes to_planes(const Buffer<W>& words, int width) {
  BitPlanes planes(width, words.size());
  write_all_planes<0, W>(words.span(), width, planes);
  return planes;
}

template BitPlanes to_planes(const Buffer<u64>&, int);
template BitPlanes to_planes(const Buffer<u128>&, int);
template BitPlanes to_planes(const Buffer<u248>&, int);

}  // namespace mpc
