#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "daemon/jobs/workspace.h"

namespace mpc::daemon {

/// What one run gave this party, and its shares for the caller, who may get public outputs too.
v1::Snapshot::Reported pack_outputs(const Graph& graph, const RunReport& report,
                                    bool public_to_caller);

/// The parties as a job's code sees them at one daemon: it makes every call, as the other two do,
/// and sees what is opened to this party. Outputs to the client are put by.
///
/// Now and then all three store a snapshot: the states, and what the runs so far reported. After a
/// crash the job's code starts again from the top, and gets those reports in place of running,
/// until it is back where it was.
class JobParty final : public Parties {
 public:
  /// `may_go_on` is called before each run, and throws if the job is to stop.
  JobParty(const Services& services, const v1::Job& job, const v1::Work& work, Workspace& workspace,
           std::function<void()> may_go_on);

  std::optional<Party> self() const override { return std::nullopt; }
  TableInfo inspect(Party owner, const std::string& path, const CsvFormat& format) override;
  void feed(Party party, const Feed& feed) override;
  std::vector<RunReport> run(const RunRequest& request) override;
  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override;
  std::vector<std::int64_t> publish(const std::string& call, Party owner,
                                    std::vector<std::int64_t> numbers) override;

  /// The runs that the snapshot had made, if this resumes one.
  std::int64_t resumed_from() const { return resumed_from_; }
  /// What has been reported and what that cost, without states.
  const v1::Snapshot& record() const { return record_; }
  const std::vector<SavedModel>& models() const { return models_; }

 private:
  using Clock = std::chrono::steady_clock;

  void resume();
  RunReport replay(const RunRequest& request);
  RunReport run_live(const RunRequest& request);
  void note(const Graph& graph, const RunReport& report);
  void take_snapshot();

  const Services& services_;
  const v1::Job& job_;
  const v1::Work& work_;
  Workspace& workspace_;
  std::function<void()> may_go_on_;

  v1::Snapshot record_;
  std::int64_t resumed_from_ = 0;
  std::int64_t runs_ = 0;
  int reports_replayed_ = 0;
  Digest history_{};
  std::int64_t result_bytes_ = 0;
  Clock::time_point last_snapshot_ = Clock::now();
  std::vector<SavedModel> models_;
};

}  // namespace mpc::daemon
