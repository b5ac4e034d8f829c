#include "daemon/jobs/kinds/kinds.h"
#include "daemon/rounds/privacy_budget.h"
#include "daemon/rounds/round_review.h"
#include "daemon/rounds/round_runner.h"

namespace mpc::daemon {
namespace {

class RoundJob final : public JobKind {
 public:
  Review review(const v1::Work& work, const std::string& client, const analytics::PartyNames& names,
                bool with_listing) const override {
    return review_round(work, client, names, with_listing);
  }

  void check(const Submission& submission) const override {
    const v1::Round& round = submission.request.work().round();
    if (!round.streams().empty()) return;
    require_budget(submission.store, submission.config,
                   {round.population(), submission.request.id(), submission.review.rho});
  }

  JobOutcome run(const JobContext& context) const override {
    log_event("job started", {{"job", context.job.id()}, {"client", context.job.client()}});
    return run_round(context);
  }
};

}  // namespace

const JobKind& round_job() {
  static const RoundJob kind;
  return kind;
}

}  // namespace mpc::daemon
