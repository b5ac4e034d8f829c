#pragma once

#include <algorithm>
#include <string>

namespace mpc {

/// With '?' for each control character, so that a peer's or a file's text cannot forge a line.
inline std::string without_controls(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

}  // namespace mpc
