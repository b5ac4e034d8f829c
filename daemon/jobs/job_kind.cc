#include "daemon/jobs/job_kind.h"

#include <utility>

#include "daemon/jobs/kinds/kinds.h"
#include "tercet/error.h"

namespace mpc::daemon {

JobOutcome outcome_of(const v1::Snapshot& record, std::vector<SavedModel> models) {
  v1::Result costs;
  *costs.mutable_cost() = record.cost();
  costs.set_reruns(record.reruns());
  JobOutcome outcome{.for_caller = costs, .for_party = costs, .models = std::move(models)};
  for (const v1::Snapshot::Reported& reported : record.reports()) {
    outcome.for_caller.mutable_outputs()->MergeFrom(reported.shares().entries());
    outcome.for_party.mutable_outputs()->MergeFrom(reported.opened().entries());
  }
  return outcome;
}

void JobKind::require_role(const Caller& caller, const PartyConfig& config) const {
  caller.require(ClientRole::analyst, "run jobs", config);
}

JobOutcome JobKind::run(const JobContext& context) const {
  throw InputError("job " + context.job.id() + " has nothing to run");
}

const JobKind& kind_of(const v1::Work& work) {
  switch (work.kind_case()) {
    case v1::Work::kRecipe:
      return recipe_job();
    case v1::Work::kScript:
      return script_job();
    case v1::Work::kSession:
      return session_job();
    case v1::Work::kRound:
      return round_job();
    case v1::Work::kStore:
      return storing_job();
    case v1::Work::kRemove:
      return removal_job();
    case v1::Work::kJsonRecipe:
      throw InputError("the job's recipe is in an earlier release's format; submit it again");
    case v1::Work::KIND_NOT_SET:
      break;
  }
  throw InputError("the job has nothing to do");
}

}  // namespace mpc::daemon
