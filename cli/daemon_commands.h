#pragma once

#include <CLI/CLI.hpp>

namespace mpc::cli {

/// Adds `party`, and the commands that talk to daemons.
void add_daemon_commands(CLI::App& app);

}  // namespace mpc::cli
