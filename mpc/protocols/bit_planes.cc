#include "mpc/protocols/bit_planes.h"

#include <algorithm>
#include <array>

namespace mpc {
namespace {

using Square = std::array<u64, 64>;

// Transposes a square of bits: exchanges the two off-diagonal quarters of every block whose side is
// 2 * half, and then does the same for smaller blocks.
template <int half = 32>
void transpose(Square& rows) {
  constexpr u64 low_halves = ~u64{0} / ((u64{1} << half) + 1);
  for (int block = 0; block < 64; block += 2 * half) {
    for (int i = 0; i < half; ++i) {
      u64& upper = rows[block + i];
      u64& lower = rows[block + i + half];
      const u64 difference = ((upper >> half) ^ lower) & low_halves;
      upper ^= difference << half;
      lower ^= difference;
    }
  }
  if constexpr (half > 1) transpose<half / 2>(rows);
}

}  // namespace

BitPlanes BitPlanes::zeros(std::size_t planes, std::size_t count) {
  BitPlanes result(planes, count);
  std::ranges::fill(result.words_, 0);
  return result;
}

void BitPlanes::add(std::size_t plane, const u64* source) const {
  u64* target = (*this)[plane];
  for (std::size_t i = 0, size = stride(); i < size; ++i) target[i] ^= source[i];
}

void BitPlanes::flip(std::size_t plane) const {
  u64* target = (*this)[plane];
  for (std::size_t i = 0, size = stride(); i < size; ++i) target[i] = ~target[i];
}

Buffer<u64> BitPlanes::spread(std::size_t plane) const {
  const Buffer<u64> bits(64 * stride());
  u64* next = bits.data();
  for (u64 word : std::span((*this)[plane], stride())) {
    for (int i = 0; i < 64; ++i, word >>= 1) *next++ = word & 1;
  }
  return bits.slice(0, count_);
}

template <Word W>
BitPlanes to_planes(const Buffer<W>& words, int width) {
  BitPlanes planes(width, words.size());
  const std::size_t stride = planes.stride();
  for (int lowest = 0; lowest < width; lowest += 64) {
    const int bits = std::min(64, width - lowest);
    for (std::size_t block = 0; block < stride; ++block) {
      const std::size_t size = std::min<std::size_t>(64, words.size() - 64 * block);
      const W* source = words.data() + 64 * block;
      Square square{};
      for (std::size_t i = 0; i < size; ++i) square[i] = static_cast<u64>(source[i] >> lowest);
      transpose(square);
      u64* target = planes[lowest] + block;
      for (int bit = 0; bit < bits; ++bit) target[bit * stride] = square[bit];
    }
  }
  return planes;
}

template BitPlanes to_planes(const Buffer<u64>&, int);
template BitPlanes to_planes(const Buffer<u128>&, int);

}  // namespace mpc
