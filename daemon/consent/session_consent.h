#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/consent/consent.h"
#include "daemon/server/caller.h"
#include "daemon/server/services.h"

namespace mpc::daemon {

/// Holds an attached session to this party's approvals. The client sends its programs one at a
/// time, so consent is to a set: all that the session has fed, loaded, run and saved must lie
/// within one approval. A program cannot be approved apart from those that filled the states which
/// it reads.
///
/// A session spends a run when it first needs an approval, and that run pays for one step that
/// reveals an output. Each later one spends another. So does a range verdict on a secret that the
/// client has changed, since that answers a question of the client's choosing too.
class SessionConsent {
 public:
  /// One action or source. Once the session has done it, the digest alone will do.
  struct Part {
    std::string digest;
    v1::Work work{};
  };
  /// What the session is about to do.
  struct Step {
    std::vector<Part> parts;
    bool reveals = false;
    bool has_verdict = false;
  };

  SessionConsent(const Services& services, const Caller& client)
      : services_(services), client_(client), consent_(services.store) {}

  static Part part_for(const v1::Script::Action& action);
  Part part_for(const v1::Source& source) const;

  /// Notes what the next approval must cover, beside all that went before.
  void remember(const Part& part);
  void remember_own_secret(const Part& feed);
  /// Throws LimitError if the session has done too many different things.
  void require_within_limits() const;

  /// Returns the grant of which the step must spend a run, if any. Throws PolicyError without
  /// consent, and leaves a request for the operator.
  std::optional<v1::Grant> require(const Step& step);
  /// Goes ahead with a step that all three parties admit, given what `require` returned.
  void take(const Step& step, const std::optional<v1::Grant>& grant);
  /// Ends the approvals that cover the session as it stands. Returns whether it ran under one.
  bool end_after_failed_check();

 private:
  [[noreturn]] void refuse(const Step& step);

  const Services& services_;
  const Caller& client_;
  Consent consent_;

  /// What it has done, unless it may do anything, and the digest of each part of that.
  v1::Work done_;
  std::set<std::string> parts_;
  v1::Grant grant_;
  std::int64_t spent_ = 0;
  /// Since it last spent a run.
  bool has_revealed_ = false;
  bool has_changed_secret_ = false;
};

}  // namespace mpc::daemon
