#pragma once

#include <map>
#include <set>
#include <string>

#include "daemon/caller.h"
#include "daemon/consent.h"
#include "daemon/workspace.h"

namespace mpc::daemon {

/// One daemon's side of `Session::connect`. The client sends its programs one at a time, so consent
/// is to a set: everything that the session has fed, loaded, run and saved must lie within one
/// approval. A program cannot be approved apart from those that filled the states which it reads.
///
/// A session may set up states and draw public values unasked, and until it touches stored data may
/// compute on its own shares. The next approval must cover that too.
class AttachedParty final : public Parties {
 public:
  AttachedParty(const Services& services, const Caller& client, const std::string& id);
  ~AttachedParty() override;

  Transport& ring() const { return workspace_.ring(); }

  std::optional<Party> self() const override { return ring().self(); }
  TableInfo inspect(Party owner, const std::string& path, const CsvFormat& format) override;
  void feed(Party owner, const Feed& feed) override;
  std::vector<RunReport> run(const RunRequest& request) override;
  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override;

 private:
  /// A dataset that has been fed, and that the next run will read.
  struct Unread {
    Party owner;
    Feed feed;
    v1::Source dataset;
  };

  std::optional<v1::Source> resolve(const std::string& name);
  void remember(const v1::Script::Action& action);
  void require_admitted() const;
  std::optional<v1::Grant> require_consent(const v1::Script::Action& next, const std::string& part);
  void take(const std::optional<v1::Grant>& grant);
  void record(const std::function<void(v1::Job&)>& change);
  void admit(const Graph& graph);
  void deliver(const Graph& graph, RunReport& report);
  void save(const CheckpointRequest& request);

  const Services& services_;
  Store& store_;
  Caller client_;
  /// The job under which its outputs to this party and its entries in the audit log are kept.
  std::string record_id_;
  Consent consent_;
  Budget::Claim claim_;
  Workspace workspace_;

  /// What it has done, unless it may do anything, and the digest of each part of that.
  v1::Work done_;
  std::set<std::string> parts_;
  std::map<Digest, std::string> programs_;
  std::set<Digest> audited_;
  v1::Grant grant_;
  std::map<std::string, Unread> unread_;
  std::int64_t runs_ = 0;
  std::int64_t saves_ = 0;
};

}  // namespace mpc::daemon
