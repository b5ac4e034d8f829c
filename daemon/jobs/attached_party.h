#pragma once

#include <map>
#include <set>
#include <string>

#include "daemon/consent/session_consent.h"
#include "daemon/jobs/batch_passes.h"
#include "daemon/jobs/workspace.h"
#include "daemon/server/caller.h"

namespace mpc::daemon {

/// One daemon's side of `Session::connect`. A session may set up states and draw public values
/// unasked, and until it touches stored data may compute on its own shares. All else takes consent.
class AttachedParty final : public Parties {
 public:
  /// `certificate` is the one that `client` called with.
  AttachedParty(const Services& services, Caller client, Certificate certificate,
                const std::string& id);
  ~AttachedParty() override;

  Transport& links() const { return workspace_.links(); }

  std::optional<Party> self() const override { return links().self(); }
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
  void require_admitted() const;
  void record(const std::function<void(v1::Job&)>& change);
  void feed_public(const Feed& feed);
  SessionConsent::Step step_for(const Graph& graph);
  void read_datasets();
  bool is_due_for_log(const Graph& graph, const SessionConsent::Step& step);
  void log_run(const Graph& graph, const SessionConsent::Step& step, bool spends);
  void deliver(const Graph& graph, RunReport& report);
  void admit_to_metadata(const v1::Source& model, const SessionConsent::Step& step);
  void save(const CheckpointRequest& request);

  const Services& services_;
  Store& store_;
  Caller client_;
  Certificate certificate_;
  /// The job under which its outputs to this party and its entries in the audit log are kept.
  std::string record_id_;
  SessionConsent consent_{services_, client_};
  Budget::Claim claim_;
  Workspace workspace_;

  /// Unless it may do anything: the digest under which each program that it has run is approved,
  /// and what each public input holds.
  std::map<Digest, std::string> programs_;
  std::map<std::string, SessionConsent::Part> public_inputs_;
  /// The values of each, for the audit log.
  std::map<std::string, v1::Script::Action> public_values_;
  BatchPasses passes_;
  std::set<Digest> audited_;
  /// The versions of the models whose metadata it has been given.
  std::set<std::string> described_;
  bool has_stored_data_ = false;
  std::map<std::string, Unread> unread_;
  /// Of each dataset that it has fed.
  std::map<std::string, std::string> versions_;
  std::int64_t runs_ = 0;
  std::int64_t saves_ = 0;
};

}  // namespace mpc::daemon
