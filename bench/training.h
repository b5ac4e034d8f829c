#pragma once

#include <cstdint>

#include "bench/workloads.h"

// The workloads that are one training step on a batch of images.
namespace mpc::bench {

Trial mlp_step(Session& session, std::int64_t batch_size);
Trial lenet_step(Session& session, std::int64_t batch_size);

}  // namespace mpc::bench
