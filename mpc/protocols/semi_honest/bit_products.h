#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include "mpc/protocols/semi_honest/bits.h"

namespace mpc {

/// The product of one, two or three different input planes, to be added to an output plane.
struct Term {
  Term(std::size_t sum, std::initializer_list<std::size_t> planes)
      : output(sum), degree(planes.size()) {
    std::ranges::copy(planes, factors.begin());
  }

  std::size_t output;
  std::size_t degree;
  std::array<std::size_t, 3> factors{};
};

/// One layer of a circuit: each output is the sum of its terms.
class Layer {
 public:
  /// A term of two or three factors.
  struct Product {
    std::size_t output;
    std::size_t degree;
    /// Places in `factors()`.
    std::array<std::size_t, 3> factors{};
    /// Beside each of three factors, the place of the other two in `pairs()`.
    std::array<std::size_t, 3> others{};
  };
  using Pair = std::pair<std::size_t, std::size_t>;

  Layer(std::size_t outputs, const std::vector<Term>& terms);

  std::size_t outputs() const { return outputs_; }
  /// An output and an input, for each term of one factor.
  const std::vector<Pair>& copies() const { return copies_; }
  const std::vector<Product>& products() const { return products_; }
  /// The inputs that are multiplied, and the places among those that meet in a product of three.
  const std::vector<std::size_t>& factors() const { return factors_; }
  const std::vector<Pair>& pairs() const { return pairs_; }

 private:
  std::size_t outputs_;
  std::vector<Pair> copies_;
  std::vector<Product> products_;
  std::vector<std::size_t> factors_;
  std::vector<Pair> pairs_;
};

/// build(size, block), for a size below 256 and a block that is a power of three below that. It is
/// made once, since that takes longer than a short run of it, and without a lock, which a fork
/// could leave held.
template <Layer (*build)(std::size_t, std::size_t)>
const Layer* layer_of(std::size_t size, std::size_t block) {
  static std::array<std::array<std::atomic<const Layer*>, 9>, 256> made{};
  std::atomic<const Layer*>& entry = made.at(size).at(std::bit_width(block));
  const Layer* known = entry.load();
  if (known != nullptr) return known;
  auto fresh = std::make_unique<const Layer>(build(size, block));
  return entry.compare_exchange_strong(known, fresh.get()) ? fresh.release() : known;
}

/// Whether D's part of some additive bits is known to be zero.
enum class DealerPart : std::uint8_t { zero, any };

/// Evaluates a layer in one round. Each input that is multiplied costs three bits, or two if D's
/// part is zero, and each pair of inputs that meet in a product of three costs one more.
Task<AdditiveBits> evaluate(Channel channel, const Layer* layer, AdditiveBits inputs,
                            DealerPart dealer_part);

}  // namespace mpc
