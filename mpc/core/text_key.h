#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace mpc {

inline constexpr int text_key_bits = 40;

/// A hash of a text's bytes, as two numbers of `text_key_bits` each.
using TextKey = std::array<std::int64_t, 2>;
TextKey text_key(std::string_view text);

}  // namespace mpc
