#pragma once

#include <string_view>

#include "mpc/io/arrays/elements.h"

namespace mpc {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Reads the header of a file that starts with `npy_magic`.
ArrayLayout read_npy_header(BinaryFile& file);

}  // namespace mpc
