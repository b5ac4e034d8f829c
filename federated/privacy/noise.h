#pragma once

#include <cstdint>
#include <span>

#include "mpc/core/random_stream.h"

namespace mpc::federated {

/// No sample is further from 0 than this many times its scale, so that totals have bounds. The
/// tail that is cut off has a mass below 1e-85.
inline constexpr std::int64_t noise_reach = 20;
inline constexpr std::int64_t largest_noise_scale = std::int64_t{1} << 48;

/// Fills `samples` with integers, each x in proportion to exp(-x^2 / (2 scale^2)). It uses only
/// integer arithmetic, so the distribution is exact. The scale is from 1 to the limit above.
void draw_discrete_gaussians(RandomStream& random, std::int64_t scale,
                             std::span<std::int64_t> samples);

}  // namespace mpc::federated
