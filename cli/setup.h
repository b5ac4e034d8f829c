#pragma once

#include <CLI/CLI.hpp>

namespace mpc::cli {

/// Adds `init`, `keygen`, `cluster` and `clients`.
void add_setup_commands(CLI::App& app);

}  // namespace mpc::cli
