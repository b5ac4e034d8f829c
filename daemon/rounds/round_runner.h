#pragma once

#include "daemon/jobs/job_kind.h"

namespace mpc::daemon {

/// Runs a job whose work is a round, in step with the other two. Contributions that an earlier
/// attempt took in are added up again.
JobOutcome run_round(const JobContext& context);

}  // namespace mpc::daemon
