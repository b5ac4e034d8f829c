#pragma once

#include <CLI/CLI.hpp>

namespace mpc::cli {

/// Adds `completion`, which prints a shell's script, and the hidden command that the script calls.
void add_completion(CLI::App& app);

}  // namespace mpc::cli
