#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/audit_log.h"
#include "daemon/store/catalog.h"
#include "daemon/store/round_table.h"

namespace mpc::daemon {

/// The prefixes of a job's items in the vault, beside its shares.
inline constexpr const char* snapshot_items = "snapshot/";
inline constexpr const char* caller_items = "result/caller/";
inline constexpr const char* party_items = "result/party/";
/// Both of those.
inline constexpr const char* result_items = "result/";

/// Whether a job is waiting or prepared.
bool is_open(v1::Job::State state);

/// The jobs, and their moves from state to state. Every change to what the three store together is
/// a job, and takes two steps: each party prepares by putting all its results on disk, and commits
/// once it has heard that all three are prepared. A party that is prepared never gives up by
/// itself.
class JobTable {
 public:
  JobTable(Database& database, Vault& vault, Catalog& catalog, RoundTable& rounds, AuditLog& audit,
           Marks& marks)
      : database_(database),
        vault_(vault),
        catalog_(catalog),
        rounds_(rounds),
        audit_(audit),
        marks_(marks) {}

  /// One that `frees_space` may use the disk's reserve.
  void add(const v1::Job& job, const v1::Work& work, bool frees_space = false);
  std::optional<v1::Job> find(const std::string& id) const;
  v1::Work work_of(const std::string& id) const;
  /// Oldest first.
  std::vector<v1::Job> open() const;
  /// The last thousand of one client's, or of everyone's, oldest first.
  std::vector<v1::Job> recent(const std::optional<std::string>& client) const;
  std::int64_t last_sequence() const;
  /// Forgets the work of all but a client's last few jobs that ended before they could start. Their
  /// records stay, so that an id that an operator has looked at never names other work.
  void prune_refused(const std::string& client);
  /// `work` must have the job's digest.
  void restore_work(const std::string& id, const v1::Work& work);

  /// Changes a job's record, if it exists.
  void edit(const std::string& id, const std::function<void(v1::Job&)>& change);

  /// Has `stage` write a waiting job's results, and marks it prepared. Does nothing to any other.
  void prepare(const std::string& id, const std::function<void()>& stage);
  /// Drops those results, so that the job runs again from its last snapshot.
  void unprepare(const std::string& id);
  void commit(const std::string& id, std::int64_t sequence);
  /// Ends an open job, as the three have decided.
  void end(const std::string& id, v1::Job::State state, const v1::Reply::Failure& failure);
  /// Ends a job on this party's own account. If it is prepared, that is left to the three.
  void give_up(const std::string& id, v1::Job::State state, const v1::Reply::Failure& failure);
  /// Gives up the open jobs that read a dataset or a model, since their snapshots hold shares of
  /// it.
  void end_readers_of(const std::string& removed);

 private:
  Database& database_;
  Vault& vault_;
  Catalog& catalog_;
  RoundTable& rounds_;
  AuditLog& audit_;
  Marks& marks_;
};

}  // namespace mpc::daemon
