#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Encryption of what a party keeps on its disk, with AES-256-GCM. A sealed piece is a random nonce,
// a tag and the ciphertext. Its label says where it belongs: that is authenticated, and not stored.
namespace mpc {

using StoreKey = std::array<std::byte, 32>;

/// How much longer a piece is once it is sealed.
inline constexpr std::size_t sealing_overhead = 28;

/// `plain` must be under 2 GiB.
std::string seal(const StoreKey& key, std::string_view label, std::string_view plain);
/// None if the piece was changed, or was sealed under another key or label.
std::optional<std::string> unseal(const StoreKey& key, std::string_view label, std::string sealed);

}  // namespace mpc
