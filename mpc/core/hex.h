#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace mpc {

/// Two lower-case digits for each byte.
inline std::string to_hex(std::span<const std::byte> bytes) {
  std::string text;
  for (const std::byte byte : bytes) {
    for (const int shift : {4, 0})
      text += "0123456789abcdef"[std::to_integer<int>(byte >> shift) & 15];
  }
  return text;
}

}  // namespace mpc
