#pragma once

#include <CLI/CLI.hpp>

namespace mpc::cli {

/// contribute, contributors and populations.
void add_federated_commands(CLI::App& app);

}  // namespace mpc::cli
