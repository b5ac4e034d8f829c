#pragma once

#include <string>

namespace mpc {

/// The tercet program that local parties run: $TERCET_PROGRAM, or the one in the folder of the
/// running executable, or the one built with this library. Failing those, "tercet", for PATH.
std::string find_tercet_program();

}  // namespace mpc
