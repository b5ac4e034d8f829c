#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "mpc/graph/node.h"

namespace mpc {

/// The graph under some roots, as it goes through rewrites. Nodes are immutable, so a rewrite
/// builds anew whatever lies above a change, and shares the rest with the original.
class Rewriter {
 public:
  using Rule = std::function<std::optional<Tensor>(const Tensor&)>;

  explicit Rewriter(std::vector<Tensor> roots);

  const std::vector<Tensor>& roots() const { return roots_; }
  void add_roots(const std::vector<Tensor>& more);
  /// Operands before their users, as of the last finished rewrite.
  const std::vector<Tensor>& order() const { return order_; }
  /// How many operands and roots a tensor is. It is kept up to date during a rewrite.
  std::size_t uses(const Tensor& tensor) const;

  /// Shows `rule` each node but the sources, once and on its rewritten operands. What the rule
  /// returns takes the node's place.
  void rewrite(const Rule& rule);

 private:
  using Changes = std::unordered_map<const Node*, Tensor>;

  void survey();
  Tensor on_new_operands(const Tensor& tensor, const Changes& changes);
  void move_uses(const Tensor& from, const Tensor& to);

  std::vector<Tensor> roots_;
  std::vector<Tensor> order_;
  std::unordered_map<const Node*, std::size_t> uses_;
  /// What gradients are still to be taken with respect to.
  std::unordered_set<const Node*> variables_;
};

}  // namespace mpc
