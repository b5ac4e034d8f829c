#pragma once

#include <CLI/CLI.hpp>

namespace mpc::cli {

/// Adds `train` and `predict`. If `detached`, they hand their job to daemons and do not wait.
void add_data_commands(CLI::App& app, bool detached);

}  // namespace mpc::cli
