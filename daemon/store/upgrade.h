#pragma once

#include "daemon/store/store.h"

namespace mpc::daemon {

/// Turns a store of the first format into one of the second. The caller holds a transaction.
void upgrade_to_second_format(Store& store, const Cluster& cluster);

/// Then rewrites its results one at a time, since they may be large. One that is damaged, or for
/// which the disk has no room, stays as it is, and is converted when it is fetched.
void convert_results(Store& store);

}  // namespace mpc::daemon
