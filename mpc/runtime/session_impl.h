#pragma once

#include <memory>

#include "mpc/runtime/parties.h"
#include "mpc/runtime/state_table.h"
#include "tercet/session.h"

namespace mpc {

/// What every kind of session has, beside its parties.
class Session::Impl {
 public:
  explicit Impl(std::unique_ptr<Parties> parties);

  Parties& parties() const { return *parties_; }
  StateTable& states() { return states_; }
  const Cost& cost() const { return cost_; }

  /// Runs a graph at the parties, and puts together what they report.
  Results run(std::shared_ptr<const Graph> graph);

 private:
  std::unique_ptr<Parties> parties_;
  StateTable states_;
  Cost cost_;
};

}  // namespace mpc
