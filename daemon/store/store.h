#pragma once

#include "daemon/store/audit_log.h"
#include "daemon/store/catalog.h"
#include "daemon/store/job_table.h"
#include "daemon/store/privacy_ledger.h"
#include "daemon/store/roster.h"
#include "mpc/cluster/config.h"

namespace mpc::daemon {

/// All that one party keeps, in one SQLite file. The daemon and its operator's commands may have it
/// open at once.
struct Store {
  /// Makes the store if there is none, and upgrades one of an earlier format. Throws InputError for
  /// one of another party or key, or of a later format.
  explicit Store(const PartyConfig& config);

  /// Returns once nothing that was deleted is left on the disk.
  void sweep();
  /// When the daemon last found that this store had been put back to an earlier day, or 0.
  std::int64_t restored() const { return marks.value(marks.own(v1::Mark::RESTORED)); }

  Database database;
  Vault vault;
  Marks marks;
  AuditLog audit{database};
  Catalog catalog{database, vault, marks};
  Roster roster{database, marks};
  RoundTable rounds{database, vault};
  PrivacyLedger privacy{marks};
  JobTable jobs{database, vault, catalog, rounds, audit, marks};
};

/// False only if it is certain that none has been made yet.
bool has_store(const PartyConfig& config);

}  // namespace mpc::daemon
