#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analytics/progress.h"
#include "daemon/consent/review.h"
#include "daemon/jobs/workspace.h"
#include "daemon/server/caller.h"

namespace mpc::daemon {

/// A job as it is handed in.
struct Submission {
  Store& store;
  const PartyConfig& config;
  const Caller& caller;
  const v1::Question::Submit& request;
  const Review& review;
};

/// One attempt at a job that all three have admitted.
struct JobContext {
  const Services& services;
  const v1::Job& job;
  const v1::Work& work;
  Workspace& workspace;
  /// Throws if the job is to stop.
  std::function<void()> may_go_on;
  analytics::ProgressListener on_progress;
};

/// What a job leaves in this party's store.
struct JobOutcome {
  v1::Result for_caller;
  v1::Result for_party;
  std::vector<SavedModel> models;
};

/// From what its runs reported, with all that they opened to this party.
JobOutcome outcome_of(const v1::Snapshot& record, std::vector<SavedModel> models);

/// All that differs between one kind of `v1::Work` and another.
class JobKind {
 public:
  JobKind() = default;
  JobKind(const JobKind&) = delete;
  JobKind& operator=(const JobKind&) = delete;
  virtual ~JobKind() = default;

  /// Throws unless the caller may hand in such work. By default it takes an analyst.
  virtual void require_role(const Caller& caller, const PartyConfig& config) const;
  /// Checks and plans the work, less its sources. Throws an Error for any that could not run.
  virtual Review review(const v1::Work& work, const std::string& client,
                        const analytics::PartyNames& names, bool with_listing) const = 0;
  /// Throws if this party cannot take it, for a cause that the work alone does not show.
  virtual void check(const Submission& /*submission*/) const {}

  /// Whether it waits for approval and is then `run`. Otherwise it is staged at once.
  virtual bool computes() const { return true; }
  /// Runs in step with the other two parties.
  virtual JobOutcome run(const JobContext& context) const;
  /// Puts its change to the catalog by, until all three have theirs.
  virtual void stage(const Submission& /*submission*/) const {}

  /// Whether it is taken even when the disk is full.
  virtual bool frees_space() const { return false; }
  /// Whether it may read several versions of one dataset or model.
  virtual bool spans_versions() const { return false; }
  /// The parts that an approval of it admits one by one, if it does not admit only the whole.
  virtual std::vector<std::string> parts(const v1::Work& /*work*/) const { return {}; }
};

/// Throws InputError if the work is of no kind.
const JobKind& kind_of(const v1::Work& work);

}  // namespace mpc::daemon
