#pragma once

#include <cstdint>
#include <string>

#include "mpc/io/printable.h"

namespace mpc::cli {

/// "1,234,567".
std::string format_count(std::int64_t count);
/// "312 B" or "24.0 MB", in powers of 1000.
std::string format_bytes(std::int64_t bytes);
/// The library's messages name an option as `min_group`. This writes each as its flag.
std::string with_flags(std::string message);
/// "2030-01-31T12:00:00Z", from seconds since 1970.
std::string time_text(std::int64_t seconds);

}  // namespace mpc::cli
