#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "mpc/engine/weak_map.h"
#include "mpc/graph/node.h"
#include "tercet/program.h"

namespace mpc {

/// Feeds inputs that are matrices with equally many rows, such as the columns of one file.
struct Supplier {
  /// The `SuppliedInputs::session` whose parties it feeds.
  std::weak_ptr<const void> session;
  /// Feeds `input` with those parts, side by side.
  std::function<void(const Tensor& input, const std::vector<std::size_t>& parts)> feed;
};

/// The inputs that a session feeds when a run first reads them. Those of one supplier and one type
/// that the same run needs become a single input, so that a file is read once for all of them.
class SuppliedInputs {
 public:
  std::weak_ptr<const void> session() const { return session_; }

  /// Feeds what `program` lacks, and returns it in terms of the inputs that the parties know.
  /// Throws InputError if one of the `written` nodes, from which it was made, is another session's.
  Program feed(const Program& program, const std::vector<Tensor>& written);
  /// For an input that the caller has fed, under a name that no other will have.
  void release_when_unused(const Tensor& input) { passing_.emplace(input.node(), input.name()); }
  /// The names of the inputs that nothing refers to any more. Each is returned once.
  std::vector<std::string> take_unused();

 private:
  struct Fed {
    Tensor columns;
    /// Shared by all that were fed together.
    std::shared_ptr<const std::string> input;
  };

  void feed_together(const std::vector<Tensor>& inputs);

  std::shared_ptr<const void> session_ = std::make_shared<char>();
  WeakMap<Node, Fed> fed_;
  WeakMap<Node, std::string> passing_;
};

}  // namespace mpc
