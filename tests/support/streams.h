#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "mpc/core/random_stream.h"

// Random streams that tests can watch or bend.
namespace mpc::testing {

std::unique_ptr<RandomStream> seeded_stream(std::uint64_t seed);

/// Lets `edit` see and change everything drawn from `inner` and its forks. It also gets how many
/// draws that stream has made before.
using Edit = std::function<void(std::span<std::byte> drawn, int earlier_draws)>;
std::unique_ptr<RandomStream> edited_stream(std::unique_ptr<RandomStream> inner, Edit edit);

/// Moves most 64-bit words to within 2 of a multiple of 2^62 or of a power of two, where carries
/// and top bits turn over.
void onto_wrap_boundaries(std::span<std::byte> drawn, int earlier_draws);

}  // namespace mpc::testing
