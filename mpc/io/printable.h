#pragma once

#include <string>
#include <string_view>

namespace mpc {

/// Text that is safe to show. Control characters, direction overrides and bytes that are not UTF-8
/// become \xNN, so that a file or column name cannot drive the terminal.
std::string printable(std::string_view text);

}  // namespace mpc
