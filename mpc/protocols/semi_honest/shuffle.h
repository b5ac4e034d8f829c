#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

// Moving rows without showing where they go. A row is a run of elements, and x has a whole number
// of them for each of the `rows`.
namespace mpc {

/// A uniform permutation that no party knows. It is the product of three, each unknown to one
/// role. It depends on who deals, so it never leaves the task that drew it.
struct HiddenPermutation {
  HiddenPermutation(Channel channel, std::size_t count);
  /// The same one for the same `key`, in any task and run. It makes party 0 the task's dealer.
  HiddenPermutation(Channel channel, std::size_t count, const Replicated<u64>& key);

  /// Makes it a uniform permutation of each run of `length` rows, independent of the others.
  void keep_in_lanes(std::size_t length);

  std::size_t rows;
  /// By the role that lacks it, and empty there.
  std::array<Buffer<u64>, 3> factors;
};

/// Row j of the result is row p(j) of x, or the reverse. Four elements, two rounds.
template <Word W>
Task<Replicated<W>> shuffle(Channel channel, HiddenPermutation p, Replicated<W> x, bool reverse);

/// Row i of the result is row order[i] of x, or the reverse. `order` must be a permutation, which
/// is shuffled and then opened. Four elements, and seven more for each row, in five rounds.
template <Word W>
Task<Replicated<W>> permute(Channel channel, Replicated<u64> order, Replicated<W> x, bool reverse);

/// The same for a public order, which needs no communication.
template <Word W>
Buffer<W> permuted(const Buffer<u64>& order, const Buffer<W>& x, bool reverse) {
  const Buffer<W> result(x.size());
  const std::size_t length = x.size() / std::max<std::size_t>(order.size(), 1);
  for (std::size_t i = 0; i < order.size(); ++i) {
    std::copy_n(x.data() + (reverse ? i : order[i]) * length, length,
                result.data() + (reverse ? order[i] : i) * length);
  }
  return result;
}

}  // namespace mpc
