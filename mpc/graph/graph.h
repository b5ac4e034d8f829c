#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "mpc/core/digest.h"
#include "mpc/graph/limits.h"
#include "mpc/graph/node.h"
#include "tercet/program.h"

namespace mpc {

/// A program as the parties get it: fixed, in order, with every state named, and with a digest that
/// depends on its structure and on no address.
class Graph {
 public:
  /// Throws InputError if one name stands for inputs or states of two types.
  explicit Graph(Program program, const GraphLimits& limits = {});

  const Program& program() const { return program_; }
  /// Operands before their users.
  const std::vector<Tensor>& nodes() const { return nodes_; }
  /// The position of a tensor in nodes().
  std::size_t index(const Tensor& tensor) const { return indices_.at(tensor.node().get()); }
  /// One node for each input, whether secret or public.
  const std::vector<Tensor>& inputs() const { return inputs_; }
  const Digest& digest() const { return digest_; }
  /// Those that it was parsed under, which also bound the work of planning and explaining it.
  const GraphLimits& limits() const { return limits_; }

 private:
  void collect_inputs();
  Digest compute_digest() const;

  Program program_;
  GraphLimits limits_;
  std::vector<Tensor> nodes_;
  std::unordered_map<const Node*, std::size_t> indices_;
  std::vector<Tensor> inputs_;
  Digest digest_{};
};

}  // namespace mpc
