#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/terminal.h"

namespace mpc::cli {

/// Lines of text that plot at least two losses against their steps, from step 0. The scale is
/// logarithmic if the losses span more than two orders of magnitude.
std::string plot_loss(const Terminal& terminal, std::span<const double> losses,
                      std::string_view title);

}  // namespace mpc::cli
