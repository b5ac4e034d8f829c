#include "mpc/core/kernels/bit_packing.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "mpc/core/kernels/vectorized.h"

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

  void finish() {
    if (used_ > 0) std::memcpy(out_, &pending_, (used_ + 7) / 8);
  }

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

using Lanes [[gnu::vector_size(lane_count * sizeof(u64))]] = u64;

// fn(words[i], pads[i]) as whole words, at any alignment.
template <Word W, class Fn>
void write_words(const W* words, const W* pads, std::size_t count, Fn fn, std::byte* out) {
  vectorized([=] {
    for (std::size_t i = 0; i < count; ++i) {
      const W word = fn(words[i], pads[i]);
      std::memcpy(out + i * sizeof(W), &word, sizeof(W));
    }
  });
}

// A BitWriter in each lane. `count` is whole blocks, so no bits are left over.
void pack_lanes(const u64* words, const u64* pads, std::size_t count, int bits, std::byte* out) {
  vectorized([=] {
    std::byte* next = out;
    Lanes pending{};
    int used = 0;
    for (std::size_t i = 0; i < count; i += lane_count) {
      Lanes value;
      Lanes pad;
      std::memcpy(&value, words + i, sizeof(Lanes));
      std::memcpy(&pad, pads + i, sizeof(Lanes));
      value = (value - pad) & low_mask<u64>(bits);
      pending |= value << used;
      used += bits;
      if (used < 64) continue;
      std::memcpy(next, &pending, sizeof(Lanes));
      next += sizeof(Lanes);
      used -= 64;
      pending = value >> (bits - used);
    }
  });
}

void unpack_lanes(const std::byte* packed, std::size_t count, int bits, u64* words) {
  vectorized([=] {
    const std::byte* next = packed;
    Lanes pending{};
    int left = 0;
    for (std::size_t i = 0; i < count; i += lane_count) {
      Lanes value = pending;
      if (left < bits) {
        std::memcpy(&pending, next, sizeof(Lanes));
        next += sizeof(Lanes);
        value |= pending << left;
        pending >>= bits - left;
        left += 64;
      } else {
        pending >>= bits;
      }
      left -= bits;
      value &= low_mask<u64>(bits);
      std::memcpy(words + i, &value, sizeof(Lanes));
    }
  });
}

}  // namespace

template <Word W>
void pack_difference(std::span<const W> words, std::span<const W> pads, int bits, std::byte* out) {
  if (fills_word<W>(bits)) {
    write_words(words.data(), pads.data(), words.size(), std::minus(), out);
    return;
  }
  if constexpr (std::same_as<W, u64>) {
    const std::size_t in_lanes = words.size() / lane_block * lane_block;
    pack_lanes(words.data(), pads.data(), in_lanes, bits, out);
    words = words.subspan(in_lanes);
    pads = pads.subspan(in_lanes);
    out += packed_bytes(in_lanes, bits);
  }
  // Whole bytes are written as whole words, each over the spare end of the one before.
  const auto step = static_cast<std::size_t>(bits / 8);
  while (word_bits<W> > 64 && bits % 8 == 0 && words.size() * step >= sizeof(W)) {
    const W difference = words[0] - pads[0];
    std::memcpy(out, &difference, sizeof(W));
    out += step;
    words = words.subspan(1);
    pads = pads.subspan(1);
  }
  BitWriter writer(out);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const W difference = words[i] - pads[i];
    for (int done = 0; done < std::min(bits, word_bits<W>); done += 64)
      writer.put(static_cast<u64>(difference >> done), std::min(bits - done, 64));
  }
  writer.finish();
}

template <Word W>
void unpack(const std::byte* packed, int bits, std::span<W> words) {
  if constexpr (std::same_as<W, u64>) {
    const std::size_t in_lanes = bits < 64 ? words.size() / lane_block * lane_block : 0;
    unpack_lanes(packed, in_lanes, bits, words.data());
    words = words.subspan(in_lanes);
    packed += packed_bytes(in_lanes, bits);
  }
  const auto step = static_cast<std::size_t>(bits / 8);
  const W mask = low_mask<W>(bits);
  while (word_bits<W> > 64 && bits % 8 == 0 && words.size() * step >= sizeof(W)) {
    W word;
    std::memcpy(&word, packed, sizeof(W));
    words[0] = word & mask;
    packed += step;
    words = words.subspan(1);
  }
  if (bits <= 57) {  // Such a value lies within eight bytes, wherever it starts.
    for (std::size_t i = 0; i < words.size(); ++i)
      words[i] = read_bits<u64>(packed, i * bits, bits);
    return;
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = read_bits<u128>(packed, i * bits, std::min(bits, 64));
    for (int done = 64; done < std::min(bits, word_bits<W>); done += 64)
      words[i] |= W{read_bits<u128>(packed, i * bits + done, std::min(bits - done, 64))} << done;
  }
}

void pack_xor_rows(std::span<const u64> words, std::span<const u64> pads, std::size_t count,
                   std::byte* out) {
  if (count % 64 == 0) {
    write_words(words.data(), pads.data(), words.size(), std::bit_xor(), out);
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
template void pack_difference(std::span<const u248>, std::span<const u248>, int, std::byte*);
template void unpack(const std::byte*, int, std::span<u64>);
template void unpack(const std::byte*, int, std::span<u128>);
template void unpack(const std::byte*, int, std::span<u248>);

}  // namespace mpc
