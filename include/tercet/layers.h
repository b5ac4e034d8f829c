#pragma once

// The layer API. docs/layers.md is its reference.

#include "tercet/initializers.h"
#include "tercet/losses.h"
#include "tercet/metrics.h"
#include "tercet/module.h"
#include "tercet/modules.h"
#include "tercet/ops.h"
#include "tercet/optimizers.h"
#include "tercet/statistics.h"

namespace mpc::layers {

using mpc::elementwise_sub;
using mpc::mean;
using mpc::square;
using mpc::sum;

}  // namespace mpc::layers
