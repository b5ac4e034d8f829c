#pragma once

#include "daemon/jobs/job_kind.h"

namespace mpc::daemon {

/// A `train`, `predict` or `describe`, which each daemon builds for itself.
const JobKind& recipe_job();
/// A client's own programs, in a fixed order.
const JobKind& script_job();
/// What an attached session asks leave to do. It is approved, and never handed in or run whole.
const JobKind& session_job();
/// A round of a federated computation.
const JobKind& round_job();
/// An upload, or a model that a session saves.
const JobKind& storing_job();
const JobKind& removal_job();

}  // namespace mpc::daemon
