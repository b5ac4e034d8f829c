#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "tercet/ops.h"

// Stable, exact sorts. The parties shuffle the rows and open comparisons of them, which show only a
// uniformly random order. So the traffic varies from run to run, and `explain` gives a bound.
namespace mpc {

/// A vector to sort by. A tensor converts to an ascending key.
struct SortKey {
  SortKey(const Tensor& key) : values(key) {}

  Tensor values;
  bool descending = false;
};
/// A key whose largest values come first. Ties still keep their order.
SortKey descending(const Tensor& key);

/// The row numbers in the order of the first key, then of the second, and so on.
Tensor argsort(const std::vector<SortKey>& keys, const NameOptions& options = {});
/// The rows of x, along its first axis, in that order. Within a program, all that have the same
/// keys share one sort.
Tensor sort_by(const Tensor& x, const std::vector<SortKey>& keys, const NameOptions& options = {});

struct SortOptions {
  bool descending = false;
  std::string name{};
  std::int64_t axis = -1;
};
/// The elements in order along an axis. One sort serves all the lanes of that axis.
Tensor sort(const Tensor& x, const SortOptions& options = {});
/// The position along that axis that each of those comes from.
Tensor sort_indices(const Tensor& x, const SortOptions& options = {});

struct TopK {
  Tensor values;
  Tensor indices;
};
struct TopKOptions {
  /// Otherwise the smallest.
  bool largest = true;
};
/// The k largest elements along the last axis, from the largest, and where they are. Ties keep
/// their order. A small k costs about a fifth of a sort.
TopK top_k(const Tensor& x, std::int64_t k, const TopKOptions& options = {});

/// The rows of x, as a secret, in a uniformly random order that no party knows. Each call has its
/// own order, which is the same in all the runs of a session. It needs no comparisons.
Tensor shuffle(const Tensor& x, const NameOptions& options = {});
/// Tensors with equally many rows, all in one such order.
std::vector<Tensor> shuffle(const std::vector<Tensor>& tensors);
std::vector<Tensor> shuffle(std::initializer_list<Tensor> tensors);

}  // namespace mpc
