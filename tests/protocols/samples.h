#pragma once

#include <vector>

#include "mpc/core/random_stream.h"

namespace mpc::testing {

/// A word read as a signed number.
template <Word W>
i128 as_signed(W word) {
  return word_bits<W> == 64 ? i128{static_cast<std::int64_t>(word)} : static_cast<i128>(word);
}

/// Signed values of at most `bound` in size: of every length, at the bound, and around each power
/// of two. Each special one recurs, to meet many different shares.
template <Word W>
std::vector<W> samples(W bound, RandomStream& random) {
  std::vector<W> values;
  const auto add = [&](W size) {
    if (size <= bound) values.insert(values.end(), {size, -size});
  };
  for (const W word : random.words<W>(1000)) add((word >> word % word_bits<W>) % (bound + 1));
  for (int repeat = 0; repeat < 4; ++repeat) {
    for (int bit = 0; bit < word_bits<W> - 1; ++bit) {
      for (const W size :
           {(W{1} << bit) - 1, W{1} << bit, (W{1} << bit) + 1, bound, bound - 1, W{0}})
        add(size);
    }
  }
  return values;
}

}  // namespace mpc::testing
