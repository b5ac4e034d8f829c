#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "tercet/cost.h"
#include "tercet/type.h"

namespace mpc {

/// Where the cost of one run went, as measured. Seconds and bytes add up to the total. Each part
/// counts the rounds that it took part in, and independent ops share rounds.
struct Profile {
  struct Op {
    /// "mpc_mean", or "mpc_mean 'loss'" if it has a name.
    std::string name;
    Type type;
    /// Its seconds include waiting for its messages.
    Cost cost;
  };

  /// In the order of `Explanation::ops`.
  std::vector<Op> ops{};
  /// Testing the guards, and joining their outcomes with those of the exact checks.
  Cost checks{};
  /// Sharing newly fed inputs.
  Cost sharing{};
  /// Planning, the handshake, and handing over the results.
  Cost overhead{};
  /// The same as `Results::cost`.
  Cost total{};
};

/// A table for people. In a long program it folds alike ops together, and lists the slowest.
std::string to_string(const Profile& profile);
std::ostream& operator<<(std::ostream& out, const Profile& profile);

}  // namespace mpc
