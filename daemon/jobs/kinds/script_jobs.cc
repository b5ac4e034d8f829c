#include "client/bundle.h"
#include "daemon/consent/consent.h"
#include "daemon/consent/script_review.h"
#include "daemon/jobs/job_party.h"
#include "daemon/jobs/kinds/kinds.h"
#include "mpc/graph/serialize.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

void run_script(Parties& party, Party self, const v1::Script& script,
                const analytics::ProgressListener& on_progress) {
  double total = 0;
  double done = 0;
  for (const v1::Script::Action& action : script.actions())
    total += static_cast<double>(action.run().times());
  for (const v1::Script::Action& action : script.actions()) {
    if (action.has_feed()) {
      const v1::Request::Feed& feed = action.feed();
      party.feed(static_cast<int>(feed.owner()),
                 {feed.name(), read_type(feed.type()), decode_columns(feed.columns())});
    } else if (action.has_public_feed()) {
      const Held held = unpack(action.public_feed());
      party.feed(self, {action.public_feed().name(), held.type, std::get<Array>(held.value)});
    } else if (action.has_checkpoint()) {
      party.checkpoint(read_checkpoint(action.checkpoint()));
    } else {
      const RunRequest request{.graph = parse_client_graph(action.run().graph()), .release = {}};
      for (std::int64_t i = 0; i < action.run().times(); ++i) {
        party.run(request);
        on_progress({"running", ++done / total});
      }
    }
  }
}

class ScriptJob final : public JobKind {
 public:
  Review review(const v1::Work& work, const std::string& client, const analytics::PartyNames& names,
                bool with_listing) const override {
    return review_script(work, ScriptUse::job, client, names, with_listing);
  }

  JobOutcome run(const JobContext& context) const override {
    JobParty party(context, PublicOutputs::go_to_caller);
    run_script(party, context.workspace.links().self(), context.work.script(), context.on_progress);
    return outcome_of(party.record(), party.models());
  }
};

class SessionJob final : public JobKind {
 public:
  void require_role(const Caller& /*caller*/, const PartyConfig& /*config*/) const override {
    throw InputError("the submission is malformed; use this daemon's release of Tercet");
  }

  Review review(const v1::Work& work, const std::string& client, const analytics::PartyNames& names,
                bool with_listing) const override {
    return review_script(work, ScriptUse::session, client, names, with_listing);
  }

  bool spans_versions() const override { return true; }

  std::vector<std::string> parts(const v1::Work& work) const override { return parts_of(work); }
};

}  // namespace

const JobKind& script_job() {
  static const ScriptJob kind;
  return kind;
}

const JobKind& session_job() {
  static const SessionJob kind;
  return kind;
}

}  // namespace mpc::daemon
