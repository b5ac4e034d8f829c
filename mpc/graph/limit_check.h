#pragma once

#include <string_view>

#include "mpc/graph/limits.h"

namespace mpc {

/// Checks the counts and names in a serialised program without building anything: protobuf would
/// spend a hundred bytes on each message of two. Throws LimitError past `limits`, and InputError if
/// the bytes are no program.
void check_program_limits(std::string_view bytes, const GraphLimits& limits);

}  // namespace mpc
