#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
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
struct Layer {
  std::size_t outputs = 0;
  std::vector<Term> terms;
};

/// Whether D's part of some additive bits is known to be zero.
enum class DealerPart : std::uint8_t { zero, any };

/// Evaluates a layer in one round. Each input that is multiplied costs three bits, or two if D's
/// part is zero, and each pair of inputs that meet in a product of three costs one more.
Task<AdditiveBits> evaluate(Channel channel, Layer layer, AdditiveBits inputs,
                            DealerPart dealer_part);

}  // namespace mpc
