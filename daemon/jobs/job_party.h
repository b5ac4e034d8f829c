#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "daemon/jobs/job_kind.h"

namespace mpc::daemon {

/// Whether the caller gets a program's outputs that were never secret.
enum class PublicOutputs : std::uint8_t { stay, go_to_caller };

/// What one run gave this party, and its shares for the caller.
v1::Snapshot::Reported pack_outputs(const Graph& graph, const RunReport& report,
                                    PublicOutputs public_outputs);

/// The parties as a job's code sees them at one daemon: it makes every call, as the other two do,
/// and sees what is opened to this party. Outputs to the client are put by.
///
/// Now and then all three store a snapshot: the states, and what the runs so far reported. After a
/// crash the job's code starts again from the top, and gets those reports in place of running,
/// until it is back where it was.
class JobParty final : public Parties {
 public:
  JobParty(const JobContext& context, PublicOutputs public_outputs);

  std::optional<Party> self() const override { return std::nullopt; }
  TableInfo inspect(Party owner, const std::string& path, const CsvFormat& format) override;
  void feed(Party party, const Feed& feed) override;
  std::vector<RunReport> run(const RunRequest& request) override;
  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override;
  std::vector<std::int64_t> publish(const std::string& call, Party owner,
                                    std::vector<std::int64_t> numbers) override;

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
  const std::function<void()>& may_go_on_;
  PublicOutputs public_outputs_;

  v1::Snapshot record_;
  /// The runs that the snapshot had made, if this resumes one.
  std::int64_t resumed_from_ = 0;
  std::int64_t runs_ = 0;
  int reports_replayed_ = 0;
  Digest history_{};
  std::int64_t result_bytes_ = 0;
  Clock::time_point last_snapshot_ = Clock::now();
  std::vector<SavedModel> models_;
};

}  // namespace mpc::daemon
