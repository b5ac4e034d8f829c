#pragma once

#include <string>

#include "client/job_results.h"
#include "tercet/session.h"
#include "tercet/v1/daemon.pb.h"

namespace mpc {

/// The work, without its sources, in a file from `Job::write`. Throws InputError or LimitError,
/// naming the file.
tercet::v1::Work read_job_file(const std::string& path);

/// A job that is one round of a federated computation, and takes no other calls.
Job job_of_round(const tercet::v1::Round& round);
/// `Session::submit`, but a job that lacks approval is refused with the command that grants it.
std::string submit_if_approved(Session& session, const Job& job);
/// `Session::wait`, with all that is known of the results.
JobResults await_job(Session& session, const std::string& job);

}  // namespace mpc
