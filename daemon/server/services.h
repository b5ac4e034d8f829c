#pragma once

#include "daemon/jobs/budget.h"
#include "daemon/server/peer_connector.h"
#include "daemon/server/settings.h"
#include "daemon/server/telemetry.h"
#include "daemon/store/store.h"

namespace mpc::daemon {

/// What all of a daemon's threads share.
struct Services {
  Settings& settings;
  Store& store;
  PeerConnector& connector;
  Budget& budget;
  Metrics& metrics;
};

}  // namespace mpc::daemon
