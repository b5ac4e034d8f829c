#pragma once

#include <string>
#include <string_view>

namespace mpc {

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);

/// `text` without the spaces, tabs, line ends and no-break spaces at either end.
std::string_view trimmed(std::string_view text);

/// A column name as it is shown: trimmed, with each run of white space inside it as one space.
std::string tidy_name(std::string_view name);

/// A key that is equal for two UTF-8 column names that differ only in white space, in case, or in
/// how their accents are encoded. It does not depend on the locale, so all parties agree on it.
std::string name_key(std::string_view name);

/// `text` with each accented letter as one code point where Unicode has one (NFC). Systems differ
/// in that, and it does not show.
std::string composed(std::string_view text);

/// Whether two column names have the same `name_key`.
bool same_name(std::string_view left, std::string_view right);

}  // namespace mpc
