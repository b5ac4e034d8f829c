#pragma once

#include <cstdint>

#include "bench/workloads.h"

namespace mpc::bench {

/// One round on three daemons, in which `size` enrolled contributors each send 100 integers. It is
/// timed from the first contribution until the checked total is back.
Measurement measure_aggregate(std::int64_t size, LinkKind link);

}  // namespace mpc::bench
