#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mpc {

/// Where the table is in a file.
struct Layout {
  /// `no_separator` if the file has one column.
  char separator;
  /// The line on which the header starts. Whatever is above it is a title.
  std::int64_t header_line;
};

/// Works out the layout from the file's first rows, with the `separator` if one is given. Throws
/// InputError if the file is empty, has no header, or can be read in two ways.
Layout detect_layout(const std::string& path, std::optional<char> separator = {});

}  // namespace mpc
