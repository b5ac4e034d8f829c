#include "mpc/core/bit_packing.h"

#include <algorithm>
#include <cstring>

namespace mpc {
namespace {

class BitWriter {
 public:
  explicit BitWriter(std::byte* out) : out_(out) {}

  void put(u64 value, int bits) {
    value &= low_mask<u64>(bits);
    pending_ |= value << used_;
    used_ += bits;
    if (used_ < 64) return;
    std::memcpy(out_, &pending_, sizeof(pending_));
    out_ += sizeof(pending_);
    used_ -= 64;
    pending_ = used_ == 0 ? 0 : value >> (bits - used_);
  }

  void finish() { std::memcpy(out_, &pending_, (used_ + 7) / 8); }

 private:
  std::byte* out_;
  u64 pending_ = 0;
  int used_ = 0;
};

template <Word Window>
u64 read_bits(const std::byte* packed, std::size_t position, int bits) {
  Window window = 0;
  std::memcpy(&window, packed + position / 8, sizeof(window));
  return static_cast<u64>(window >> (position % 8)) & low_mask<u64>(bits);
}

}  // namespace

template <Word W>
void pack_difference(std::span<const W> words, std::span<const W> pads, int bits, std::byte* out) {
  if (bits == word_bits<W>) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const W difference = words[i] - pads[i];
      std::memcpy(out + i * sizeof(W), &difference, sizeof(W));
    }
    return;
  }
  BitWriter writer(out);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const W difference = words[i] - pads[i];
    writer.put(static_cast<u64>(difference), std::min(bits, 64));
    if constexpr (word_bits<W> > 64) {
      if (bits > 64) writer.put(static_cast<u64>(difference >> 64), bits - 64);
    }
  }
  writer.finish();
}

template <Word W>
void unpack(const std::byte* packed, int bits, std::span<W> words) {
  if (bits <= 57) {  // Such a value lies within eight bytes, wherever it starts.
    for (std::size_t i = 0; i < words.size(); ++i)
      words[i] = read_bits<u64>(packed, i * bits, bits);
    return;
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = read_bits<u128>(packed, i * bits, std::min(bits, 64));
    if constexpr (word_bits<W> > 64) {
      if (bits > 64) words[i] |= W{read_bits<u128>(packed, i * bits + 64, bits - 64)} << 64;
    }
  }
}

void pack_xor_rows(std::span<const u64> words, std::span<const u64> pads, std::size_t count,
                   std::byte* out) {
  if (count % 64 == 0) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const u64 sum = words[i] ^ pads[i];
      std::memcpy(out + i * sizeof(sum), &sum, sizeof(sum));
    }
    return;
  }
  BitWriter writer(out);
  for (std::size_t i = 0; i < words.size();) {
    for (std::size_t done = 0; done < count; done += 64, ++i) {
      writer.put(words[i] ^ pads[i], static_cast<int>(std::min<std::size_t>(64, count - done)));
    }
  }
  writer.finish();
}

void unpack_rows(const std::byte* packed, std::size_t count, std::span<u64> words) {
  for (std::size_t i = 0, row = 0; i < words.size(); row += count) {
    for (std::size_t done = 0; done < count; done += 64, ++i) {
      words[i] = read_bits<u128>(packed, row + done,
                                 static_cast<int>(std::min<std::size_t>(64, count - done)));
    }
  }
}

template void pack_difference(std::span<const u64>, std::span<const u64>, int, std::byte*);
template void pack_difference(std::span<const u128>, std::span<const u128>, int, std::byte*);
template void unpack(const std::byte*, int, std::span<u64>);
template void unpack(const std::byte*, int, std::span<u128>);

}  // namespace mpc
