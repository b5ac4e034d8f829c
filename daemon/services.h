#pragma once

#include "daemon/budget.h"
#include "daemon/rings.h"
#include "daemon/settings.h"
#include "daemon/store/store.h"
#include "daemon/telemetry.h"

namespace mpc::daemon {

/// What all of a daemon's threads share.
struct Services {
  Settings& settings;
  Store& store;
  Rings& rings;
  Budget& budget;
  Metrics& metrics;
};

}  // namespace mpc::daemon
