#pragma once

#include <optional>
#include <string>

namespace mpc {

/// One spelling for all those of a date or a time in ISO 8601, or of a duration as Python and
/// pandas write it. A time with a zone differs from every time without. None for any other text.
std::optional<std::string> canonical_time(const std::string& text);

/// The same for a number with a decimal point too. Any other text stays as it is.
std::string canonical_text(const std::string& text);

}  // namespace mpc
