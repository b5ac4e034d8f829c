#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/models/model.h"
#include "daemon/store/store.h"

namespace mpc::daemon {

/// What one operator has agreed to. A grant is a one-off approval, which binds a job's digest; a
/// standing rule, which binds a recipe but not its datasets' versions; or an approval of the set of
/// things that an attached session may do.
class Consent {
 public:
  explicit Consent(Store& store) : store_(store) {}

  /// Lets work like that of `order.job()` run. Approving again sets the runs that are left.
  v1::Grant approve(const std::string& who, const v1::Question::Approve& order,
                    const analytics::PartyNames& names);
  /// Ends the grants that were made from a job, or that admit it. Work under them stops at its next
  /// run.
  std::vector<v1::Grant> revoke(const std::string& who, const std::string& job);
  /// Revokes one grant, if there is such, on the daemon's own account. `why` is shown to its
  /// operator and its client.
  void end(const std::string& grant, const std::string& why);
  /// Ends the standing rules that an earlier release made and this one would refuse.
  void end_unsafe_rules(const analytics::PartyNames& names);
  std::vector<v1::Grant> list() const;

  /// The grant under which `job` may run now. One that has spent a run needs no second one.
  std::optional<v1::Grant> grant_for(const v1::Job& job) const;
  /// A grant with a run left that covers all of a session's `parts`, which are digests.
  std::optional<v1::Grant> grant_covering(const std::string& client,
                                          const std::vector<std::string>& parts) const;
  /// Whether it exists, and has neither been revoked nor expired.
  bool holds(const std::string& grant) const;
  /// The least group size of a standing rule, and 0 for anything else.
  std::int64_t least_rows(const std::string& grant) const;
  /// Takes one run of a grant, and returns whether it had one.
  bool spend(const std::string& grant);
  /// Applies the marks that the other parties have kept of a grant. Returns it if that ends it.
  std::optional<v1::Grant> catch_up(const std::string& id);

  /// The error for a job that lacks this party's approval, with the command that grants it.
  PolicyError refusal(const PartyConfig& config, const v1::Job& job) const;
  /// What keeps this party's grants from admitting a job, in words that follow its name; or empty.
  std::string obstacle(const v1::Job& job) const;

 private:
  void continue_from_earlier(v1::Grant& grant) const;
  std::string note_on(const v1::Job& job) const;
  void revoke_grant(const std::string& who, v1::Grant& grant);
  std::optional<v1::Grant> find(const std::string& id) const;
  void put(const v1::Grant& grant);

  Store& store_;
};

/// The digest of each action and source of a session's work.
std::vector<std::string> parts_of(const v1::Work& session);
std::string part_of(const google::protobuf::Message& action_or_source);

/// Whether the approval of a session has all of those.
bool covers(const v1::Grant& grant, const std::vector<std::string>& parts);

/// Why a grant ends with a run that fails a range check, and that run's error with this added.
inline constexpr const char* failed_check_note =
    "a range check failed, and more such verdicts could narrow down a secret";
RangeError ending_approval(const RangeError& error);

}  // namespace mpc::daemon
