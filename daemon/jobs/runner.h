#pragma once

#include "daemon/server/services.h"

namespace mpc::daemon {

/// Makes one attempt at a job that all three have admitted, on this thread, and leaves it prepared,
/// failed, or waiting for another. Returns false in the last case.
bool attempt_job(const Services& services, const v1::Job& job, Budget::Claim& claim);

}  // namespace mpc::daemon
