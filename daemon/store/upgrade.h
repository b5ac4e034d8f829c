#pragma once

#include "daemon/store/store.h"

namespace mpc::daemon {

/// Turns a store of the first format into one of the second. The caller holds a transaction.
void upgrade_to_second_format(Store& store, const Cluster& cluster);

}  // namespace mpc::daemon
