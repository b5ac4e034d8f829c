#pragma once

#include <CLI/CLI.hpp>

namespace mpc::cli {

/// Adds `describe`, `train` and `predict`. If `detached`, they submit their job and do not wait.
void add_data_commands(CLI::App& app, bool detached);

}  // namespace mpc::cli
