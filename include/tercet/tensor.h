#pragma once

#include <iosfwd>
#include <memory>
#include <string>

#include "tercet/shape.h"
#include "tercet/type.h"

namespace mpc {

struct Node;

/// An immutable node of a lazy graph. Building one checks shapes and types and computes nothing;
/// only a Session does. Copies are cheap and refer to the same node.
class Tensor {
 public:
  /// For the library's own use; tensors come from `input`, `Session::share` and the ops.
  explicit Tensor(std::shared_ptr<const Node> node);
  // No move operations: a tensor is never empty.
  Tensor(const Tensor&) = default;
  Tensor& operator=(const Tensor&) = default;
  ~Tensor() = default;

  /// What every party knows about the tensor.
  const Type& type() const;
  const Shape& shape() const { return type().shape; }
  /// The name that it was given, or "".
  const std::string& name() const;

  /// For the library's own use.
  const std::shared_ptr<const Node>& node() const { return node_; }

 private:
  std::shared_ptr<const Node> node_;
};

/// Prints the op, name and type. It never communicates, and shows no values.
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace mpc
