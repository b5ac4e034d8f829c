#pragma once

#include "daemon/store/audit_log.h"
#include "daemon/store/catalog.h"
#include "daemon/store/job_table.h"
#include "mpc/network/config.h"

namespace mpc::daemon {

/// All that one party keeps, in one SQLite file. The daemon and its operator's commands may have it
/// open at once.
struct Store {
  /// Makes the store if there is none. Throws InputError for one of another party, key or version.
  explicit Store(const PartyConfig& config);

  Database database;
  Vault vault;
  AuditLog audit{database};
  Catalog catalog{database, vault};
  JobTable jobs{database, vault, catalog, audit};
};

}  // namespace mpc::daemon
