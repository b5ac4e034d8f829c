#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mpc::cli {

/// Text that is safe to show. Control characters, direction overrides and bytes that are not UTF-8
/// become \xNN, so that a file or column name cannot drive the terminal.
std::string printable(std::string_view text);

/// "1,234,567".
std::string format_count(std::int64_t count);
/// "312 B" or "24.0 MB", in powers of 1000.
std::string format_bytes(std::int64_t bytes);
/// "2030-01-31T12:00:00Z", from seconds since 1970.
std::string time_text(std::int64_t seconds);

}  // namespace mpc::cli
