#pragma once

#include <string>

namespace mpc::daemon {

/// Runs the party that the file describes, until SIGTERM or SIGINT. Call it before any thread is
/// started. Throws InputError for a mistake in the files, a busy port, or a store in use.
void run_party(const std::string& party_toml);

}  // namespace mpc::daemon
