#pragma once

#include <string>
#include <variant>
#include <vector>

#include "mpc/engine/parties.h"
#include "mpc/io/shares/share_file.h"

// The entries of checkpoints and stored models that the first release wrote in another form. It
// kept one of each of Adam's two public weights for all parameters, where each now has its own.
namespace mpc {

/// The type that an entry has once it is loaded, given the one that it was `saved` with.
inline Type upgraded_type(const CheckpointRequest::Entry& wanted, Type saved) {
  const bool is_weight =
      wanted.name == "optimizer.first_weight" || wanted.name == "optimizer.second_weight";
  if (is_weight && !saved.secret && saved.shape.rank() == 0) saved.shape = wanted.type.shape;
  return saved;
}

/// Its value, given that type.
inline StoredValue upgraded_value(StoredValue saved, const Type& upgraded) {
  const auto* clear = std::get_if<Array>(&saved);
  if (clear == nullptr || clear->shape() == upgraded.shape) return saved;
  return Array(upgraded.shape, std::vector(upgraded.shape.size(), clear->item()));
}

}  // namespace mpc
