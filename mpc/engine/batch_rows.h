#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tercet/program.h"

namespace mpc {

/// Which batch's rows the parties hold. All batches of one size feed the same public input, so that
/// they share a plan, but each has a node of its own for it.
class BatchRows {
 public:
  /// A name for that input, the same at every party. It is free again once the pointer is gone, so
  /// that the next epoch's batches give the same programs.
  std::shared_ptr<const std::string> new_name();

  /// A loop has come to the batch that feeds `rows`. `other` names its batches of the other size.
  void enter(const Tensor& rows, const std::string& other);
  /// The loop over the batches of that name has ended.
  void leave(const std::string& name);

  /// The rows of batches among the nodes of `program`. Throws InputError if two have one name.
  static std::vector<Tensor> among(const std::vector<Tensor>& nodes, const Program& program);
  /// Throws InputError unless the parties hold these very rows.
  void require_held(const Tensor& rows) const;
  /// The same, but within a loop `program` also serves each later batch of its size, and no other.
  void require_served(const Tensor& rows, const Program& program) const;

 private:
  enum class Loop : std::uint8_t { none, at_this_size, at_other_size };
  struct Input {
    std::weak_ptr<const std::string> name;
    std::weak_ptr<const Node> latest;
    Loop loop = Loop::none;
  };

  std::map<std::string, Input> inputs_;
};

}  // namespace mpc
