#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tercet/v1/daemon.pb.h"

namespace mpc::daemon {

/// How the note of a job starts while it waits to be admitted.
inline constexpr std::string_view waiting_for = "waiting for";

/// What becomes of one job.
struct Decision {
  enum class Move : std::uint8_t { wait, start, unprepare, commit, end };

  std::string id;
  Move move = Move::wait;
  /// To wait: for what, if anyone should be told.
  std::string note{};
  /// To commit.
  std::int64_t sequence = 0;
  /// To end.
  tercet::v1::Job::State state = tercet::v1::Job::FAILED;
  tercet::v1::Reply::Failure failure{};
};

/// The same decisions at every party, from the three parties' standings on the same jobs, in the
/// order in which to carry them out. `parties` are what notes call them.
///
/// A party may crash before it has carried one out. The next cycle then finds the job ended at some
/// other party, which settles it, or finds nothing changed.
std::vector<Decision> decide(const std::array<tercet::v1::Standings, 3>& standings,
                             const std::array<std::string, 3>& parties);

}  // namespace mpc::daemon
