#pragma once

#include "daemon/store/audit_log.h"
#include "daemon/store/catalog.h"
#include "daemon/store/job_table.h"
#include "daemon/store/privacy_ledger.h"
#include "daemon/store/roster.h"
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
  Roster roster{database};
  RoundTable rounds{database, vault};
  PrivacyLedger privacy{database};
  JobTable jobs{database, vault, catalog, rounds, audit};
};

}  // namespace mpc::daemon
