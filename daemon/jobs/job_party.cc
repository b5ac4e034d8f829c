#include "daemon/jobs/job_party.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "client/bundle.h"
#include "client/daemon_client.h"
#include "daemon/consent/review.h"
#include "daemon/datasets/datasets.h"
#include "daemon/jobs/exchange.h"
#include "mpc/engine/inputs.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

// With the reports, a larger snapshot could pass the 2 GiB of a message.
constexpr std::int64_t most_state_bytes = std::int64_t{3} << 29;

std::string bytes_of(const Digest& digest) {
  return {reinterpret_cast<const char*>(digest.data()), digest.size()};
}

}  // namespace

JobParty::JobParty(const JobContext& context, PublicOutputs public_outputs)
    : services_(context.services),
      job_(context.job),
      work_(context.work),
      workspace_(context.workspace),
      may_go_on_(context.may_go_on),
      public_outputs_(public_outputs) {
  resume();
  log_event(
      "job started",
      {{"job", job_.id()}, {"client", job_.client()}, {"from_run", std::to_string(resumed_from_)}});
}

// A snapshot's name is its number of runs and an id that all three made up together. So the newest
// that all hold is one sharing, whichever of them crashed and when.
void JobParty::resume() {
  Vault& vault = services_.store.vault;
  const auto held =
      in_step(workspace_.links(), fmt::format("start job {} ({})", job_.id(), job_.digest()),
              [&](v1::StepReport& own) {
                may_go_on_();
                require_current(work_, services_.store, *services_.settings.current());
                for (const std::string& item : vault.items(job_.id(), snapshot_items))
                  own.add_texts(item);
              });
  std::string newest;
  for (const std::string& item : held[0].texts()) {
    if (std::ranges::count(held[1].texts(), item) > 0 &&
        std::ranges::count(held[2].texts(), item) > 0)
      newest = item;
  }
  if (newest.empty()) return;
  in_step(workspace_.links(), "resume from " + newest, [&](v1::StepReport&) {
    record_ = parsed<v1::Snapshot>(vault.get(job_.id(), newest).value_or(""));
  });
  resumed_from_ = record_.runs();
}

void JobParty::take_snapshot() {
  last_snapshot_ = Clock::now();
  const std::map<std::string, Held> states = workspace_.engine().states();
  std::int64_t bytes = 0;
  for (const auto& [name, held] : states) bytes += memory_of(held.type);
  if (bytes > most_state_bytes) return;

  const auto ids = in_step(workspace_.links(), "name a snapshot",
                           [](v1::StepReport& own) { own.add_texts(new_id()); });
  if (ids[0].texts().empty()) throw PeerError("party 0 did not name the snapshot");
  const std::string item = fmt::format("{}{:020}/{}", snapshot_items, runs_, ids[0].texts(0));
  Store& store = services_.store;
  in_step(workspace_.links(), "store " + item, [&](v1::StepReport&) {
    v1::Snapshot snapshot = record_;
    snapshot.set_runs(runs_);
    snapshot.set_history(bytes_of(history_));
    for (const auto& [name, held] : states)
      *snapshot.mutable_states()->add_entries() = pack(name, held);
    store.database.transaction([&] {
      may_go_on_();  // Nothing would clear the snapshot of a job that has ended.
      store.vault.put(job_.id(), item, snapshot);
    });
  });
  store.database.transaction([&] {
    for (const std::string& other : store.vault.items(job_.id(), snapshot_items)) {
      if (other != item) store.vault.erase(job_.id(), other);
    }
  });
  last_snapshot_ = Clock::now();
}

TableInfo JobParty::inspect(Party /*owner*/, const std::string& path, const CsvFormat& /*format*/) {
  return table_of(source_named(work_, path, false));
}

void JobParty::feed(Party party, const Feed& feed) {
  if (feed.type.secret) {
    workspace_.feed(party, feed,
                    source_named(work_, std::get<ColumnSource>(feed.source).path, false));
  } else if (party == workspace_.links().self()) {
    workspace_.feed_public(feed);
  }
}

std::vector<RunReport> JobParty::run(const RunRequest& request) {
  RunReport report = runs_ < resumed_from_ ? replay(request) : run_live(request);
  report.shares.clear();
  return {report};
}

RunReport JobParty::replay(const RunRequest& request) {
  history_ = Hasher("tercet.v1 history").bytes(history_).bytes(request.graph->digest()).finish();
  RunReport report;
  if (reports_replayed_ < record_.reports_size() &&
      record_.reports(reports_replayed_).run() == runs_) {
    const v1::Snapshot::Reported& reported = record_.reports(reports_replayed_++);
    for (const v1::Bundle::Entry& entry : reported.opened().entries()) {
      report.opened.emplace(entry.name(), std::get<Array>(unpack(entry).value));
    }
  }
  if (++runs_ < resumed_from_) return report;

  if (record_.history() != bytes_of(history_)) {
    services_.store.vault.erase_all(job_.id(), snapshot_items);
    throw Interrupted(
        "this release does the job in other steps than its snapshot, so it starts again");
  }
  for (const v1::Bundle::Entry& entry : record_.states().entries()) {
    workspace_.engine().set_state(entry.name(), unpack(entry));
  }
  record_.clear_states();
  result_bytes_ = static_cast<std::int64_t>(record_.ByteSizeLong());
  report.bytes = record_.cost().bytes();
  report.rounds = record_.cost().rounds();
  return report;
}

RunReport JobParty::run_live(const RunRequest& request) {
  const Graph& graph = *request.graph;
  const auto reports =
      in_step(workspace_.links(), fmt::format("run '{}'", graph.program().name()),
              [&](v1::StepReport& own) {
                may_go_on_();
                workspace_.admit(graph);
                if (result_bytes_ > most_result_bytes)
                  throw LimitError("the job's outputs have passed 256 MiB, the limit");
                const bool due = Clock::now() - last_snapshot_ >=
                                 services_.settings.current()->checkpoint_interval;
                if (due) own.add_numbers(1);
              });
  // An attached job is never resumed, and a save would not be replayed.
  const bool due = std::ranges::any_of(
      reports, [](const v1::StepReport& report) { return !report.numbers().empty(); });
  if (due && runs_ > resumed_from_ && !job_.attached() && models_.empty()) take_snapshot();

  const Clock::time_point start = Clock::now();
  RunReport report = workspace_.run(request);
  v1::Reply::Report::Account& cost = *record_.mutable_cost();
  cost.set_seconds(cost.seconds() + std::chrono::duration<double>(Clock::now() - start).count());
  cost.set_bytes(cost.bytes() + report.bytes);
  cost.set_rounds(cost.rounds() + report.rounds);
  record_.set_reruns(record_.reruns() + report.reruns);
  note(graph, report);
  history_ = Hasher("tercet.v1 history").bytes(history_).bytes(graph.digest()).finish();
  ++runs_;
  return report;
}

v1::Snapshot::Reported pack_outputs(const Graph& graph, const RunReport& report,
                                    PublicOutputs public_outputs) {
  v1::Snapshot::Reported reported;
  for (const Output& output : graph.program().outputs()) {
    if (const auto shares = report.shares.find(output.name); shares != report.shares.end()) {
      *reported.mutable_shares()->add_entries() =
          pack(output.name, Held{output.value.type(), shares->second});
    } else if (const auto opened = report.opened.find(output.name); opened != report.opened.end()) {
      *reported.mutable_opened()->add_entries() = pack(output.name, opened->second);
      if (!output.value.type().secret && public_outputs == PublicOutputs::go_to_caller) {
        *reported.mutable_shares()->add_entries() =
            pack(output.name,
                 Held{output.value.type(), as_kind(opened->second, output.value.type().kind)});
      }
    }
  }
  return reported;
}

void JobParty::note(const Graph& graph, const RunReport& report) {
  v1::Snapshot::Reported reported = pack_outputs(graph, report, public_outputs_);
  reported.set_run(runs_);
  if (!reported.has_opened() && !reported.has_shares()) return;
  result_bytes_ += static_cast<std::int64_t>(reported.ByteSizeLong());
  *record_.add_reports() = std::move(reported);
}

std::optional<Metadata> JobParty::checkpoint(const CheckpointRequest& request) {
  if (request.action == CheckpointRequest::Action::save) {
    models_.push_back(workspace_.model_of(request, job_.id(), job_.client()));
    return std::nullopt;
  }
  if (std::ranges::count(work_.sources(), request.folder, &v1::Source::name) == 0)
    return std::nullopt;
  const v1::Source& model = source_named(work_, request.folder, true);
  workspace_.load(request, model);
  return decode_metadata(model.metadata());
}

std::vector<std::int64_t> JobParty::publish(const std::string& call, Party owner,
                                            std::vector<std::int64_t> numbers) {
  return workspace_.engine().publish(workspace_.links(), call, owner, numbers);
}

}  // namespace mpc::daemon
