#pragma once

#include <string>

namespace mpc {

/// The tercet program that local parties run: $TERCET_PROGRAM, or the one built or installed with
/// this library, or the one beside the running executable. Failing those, "tercet", for PATH.
std::string find_tercet_program();

}  // namespace mpc
