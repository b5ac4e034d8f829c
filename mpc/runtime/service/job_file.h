#pragma once

#include <string>

#include "tercet/v1/daemon.pb.h"

namespace mpc {

/// The script in a file from `Job::write`. Throws InputError or LimitError, naming the file.
tercet::v1::Script read_job_file(const std::string& path);

}  // namespace mpc
