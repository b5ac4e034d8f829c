#pragma once

#include <functional>
#include <vector>

#include "analytics/progress.h"
#include "daemon/jobs/workspace.h"

namespace mpc::daemon {

/// What a round leaves to be stored: its outputs and cost, and its next state if it has any.
struct RoundOutcome {
  v1::Snapshot record;
  std::vector<SavedModel> models;
};

/// Runs a job whose work is a round, in step with the other two. Contributions that an earlier
/// attempt took in are added up again. `may_go_on` throws if the job is to stop.
RoundOutcome run_round(const Services& services, const v1::Job& job, const v1::Work& work,
                       Workspace& workspace, const std::function<void()>& may_go_on,
                       const analytics::ProgressListener& on_progress);

}  // namespace mpc::daemon
