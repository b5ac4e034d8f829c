#pragma once

#include <cstdint>
#include <vector>

#include "mpc/engine/weak_map.h"
#include "mpc/graph/node.h"
#include "tercet/program.h"

namespace mpc {

/// The shares that reveals have computed, so that later ones need not compute them again. Only
/// what can never change is kept: values of shared tensors, tables and constants.
///
/// Three processes must make the same choices, though each frees its tensors when it likes. So no
/// choice depends on which tensors still exist.
class KeptValues {
 public:
  struct Reveal {
    /// The same outputs, from the states of what is kept.
    Program program;
    /// What is to be kept now: as the caller has it, as `program` has it, and a state for it.
    std::vector<Tensor> written{};
    std::vector<Tensor> values{};
    std::vector<Tensor> states{};
  };

  /// Chooses the nodes that are `worth_keeping`, and if asked to, the outputs.
  Reveal plan(const Program& program, bool keeps_outputs);
  /// The parties have stored its `values` in its `states`.
  void note(const Reveal& reveal);
  void forget_unused();

 private:
  struct Kept {
    Tensor state;
    /// `bytes_kept_` when it was last read.
    std::int64_t last_use = 0;
  };

  WeakMap<Node, Kept> kept_;
  std::int64_t bytes_kept_ = 0;
};

}  // namespace mpc
