#pragma once

#include <cstddef>
#include <utility>

#include "mpc/core/buffer.h"
#include "mpc/core/word.h"

namespace mpc {

/// Several bits for each of `count` elements. A plane holds one bit of every element, 64 to a word,
/// so one machine operation is 64 gates. The rest of a plane's last word means nothing, and is
/// never sent. Copies share their memory, as buffers do.
///
/// Only `to_planes` and `spread` know which bit is whose. So that they can use vectors, each whole
/// `lane_block` of elements is dealt out to its words in turn; the rest are in plain order.
class BitPlanes {
 public:
  BitPlanes() = default;
  /// Uninitialised.
  BitPlanes(std::size_t planes, std::size_t count)
      : planes_(planes), count_(count), words_(planes * stride()) {}
  BitPlanes(std::size_t planes, std::size_t count, Buffer<u64> words)
      : planes_(planes), count_(count), words_(std::move(words)) {}
  static BitPlanes zeros(std::size_t planes, std::size_t count);

  std::size_t planes() const { return planes_; }
  std::size_t count() const { return count_; }
  /// The words in one plane.
  std::size_t stride() const { return (count_ + 63) / 64; }
  const Buffer<u64>& words() const { return words_; }

  u64* operator[](std::size_t plane) const { return words_.data() + plane * stride(); }
  /// XORs the words of `source` into a plane.
  void add(std::size_t plane, const u64* source) const;
  /// Flips every bit of a plane.
  void flip(std::size_t plane) const;
  /// A plane as words that are 0 or 1.
  Buffer<u64> spread(std::size_t plane) const;

 private:
  std::size_t planes_ = 0;
  std::size_t count_ = 0;
  Buffer<u64> words_;
};

/// The low `width` bits of each word. Plane 0 is the least significant.
template <Word W>
BitPlanes to_planes(const Buffer<W>& words, int width);

}  // namespace mpc
