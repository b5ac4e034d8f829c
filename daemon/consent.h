#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/store.h"

namespace mpc::daemon {

/// What one operator has agreed to. A grant is a one-off approval, which binds a job's digest; a
/// standing rule, which binds a recipe but not its datasets' versions; or an approval of the set of
/// things that an attached session may do.
class Consent {
 public:
  explicit Consent(Store& store) : store_(store) {}

  /// Lets work like that of `order.job()` run. Approving again sets the runs that are left.
  v1::Grant approve(const std::string& who, const v1::Question::Approve& order);
  /// Ends the grants that were made from a job, or that admit it. Work under them stops at its next
  /// run.
  std::vector<v1::Grant> revoke(const std::string& who, const std::string& job);
  std::vector<v1::Grant> list() const;

  /// The grant under which `job` may run now. One that has spent a run needs no second one.
  std::optional<v1::Grant> grant_for(const v1::Job& job) const;
  /// A grant with a run left that covers all of a session's `parts`, which are digests.
  std::optional<v1::Grant> grant_covering(const std::string& client,
                                          const std::vector<std::string>& parts) const;
  /// Whether it exists and has not been revoked.
  bool holds(const std::string& grant) const;
  /// The least group size of a standing rule, and 0 for anything else.
  std::int64_t least_rows(const std::string& grant) const;
  /// Takes one run of a grant, and returns whether it had one.
  bool spend(const std::string& grant);
  /// Applies the marks that the other parties have kept of a grant. Returns it if that ends it.
  std::optional<v1::Grant> catch_up(const std::string& id);

 private:
  void continue_from_earlier(v1::Grant& grant) const;
  std::optional<v1::Grant> find(const std::string& id) const;
  void put(const v1::Grant& grant);

  Store& store_;
};

/// The digest of each action and source of a session's work.
std::vector<std::string> parts_of(const v1::Work& session);
std::string part_of(const google::protobuf::Message& action_or_source);

/// The error for a job that lacks this party's approval, with the command that grants it.
PolicyError unapproved(const PartyConfig& config, const v1::Job& job);

}  // namespace mpc::daemon
