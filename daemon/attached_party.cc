#include "daemon/attached_party.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "daemon/datasets.h"
#include "daemon/desk.h"
#include "daemon/digests.h"
#include "daemon/exchange.h"
#include "daemon/script_review.h"
#include "mpc/core/hex.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/serialize.h"
#include "mpc/runtime/service/bundle.h"
#include "mpc/runtime/service/party_wire.h"

namespace mpc::daemon {
namespace {

using namespace std::chrono_literals;

// Ids that daemons make start with a letter that a client's cannot.
std::string derived_id(char kind, const std::string& from) {
  return kind + digest_of(from, v1::Nothing()).substr(0, 15);
}

v1::Script::Action action_of(const Graph& graph) {
  v1::Script::Action action;
  action.mutable_run()->set_graph(serialize(graph));
  action.mutable_run()->set_times(1);
  return action;
}

bool opens_secrets(const Graph& graph) {
  return std::ranges::any_of(graph.program().outputs(),
                             [](const Output& output) { return output.value.type().secret; });
}

// One that does not, such as a state's initialiser, handles only values that its client knows. A
// public state counts, since it may have come from another client's model.
bool reads_held_values(const Graph& graph) {
  const auto is_held = [](const Tensor& tensor) {
    const Source source = tensor.node()->op->source;
    return source == Source::state || (source == Source::input && tensor.type().secret);
  };
  const auto reads = [&](const Tensor& tensor) {
    return std::ranges::any_of(tensor.node()->inputs, is_held);
  };
  return std::ranges::any_of(graph.nodes(), reads) ||
         std::ranges::any_of(graph.program().outputs(), is_held, &Output::value) ||
         std::ranges::any_of(graph.program().updates(), is_held, &Update::value);
}

}  // namespace

AttachedParty::AttachedParty(const Services& services, const Caller& client, const std::string& id)
    : services_(services),
      store_(services.store),
      client_(client),
      record_id_(derived_id('s', client.name + " " + id)),
      consent_(store_),
      claim_(services.budget),
      workspace_(services, services.rings.join("session " + record_id_), claim_,
                 [this](const std::string& detail) {
                   record([&](v1::Job& job) { job.set_detail(detail); });
                 }) {
  done_.mutable_session();
  in_step(ring(), "attach '" + client.name + "'", [&](v1::Verdict&) {
    if (store_.jobs.find(record_id_))
      throw InputError("a session has had this id already; connect again");
  });
}

AttachedParty::~AttachedParty() {
  try {
    if (!audited_.empty())
      store_.audit.add(client_.name, "left", record_id_, fmt::format("after {} run(s)", runs_));
  } catch (const std::exception& error) {
    log_warning("store failed", {{"error", error.what()}});
  }
}

void AttachedParty::record(const std::function<void(v1::Job&)>& change) {
  store_.database.transaction([&] {
    if (!store_.jobs.find(record_id_)) {
      v1::Work work;
      work.mutable_session();
      v1::Job job = new_job(record_id_, client_.name, work, {.title = "an attached session"});
      job.clear_digest();
      job.set_state(v1::Job::DONE);
      store_.jobs.add(job, work);
    }
    store_.jobs.edit(record_id_, change);
  });
}

// A file is known to its holder alone, and shares count only if all three hold one version.
std::optional<v1::Source> AttachedParty::resolve(const std::string& name) {
  const auto held =
      in_step(ring(), fmt::format("look for '{}'", name.substr(0, 200)), [&](v1::Verdict& own) {
        require_admitted();
        if (const std::optional<Catalog::Entry> entry = store_.catalog.find(name))
          *own.add_sources() = entry->source;
      });
  std::vector<v1::Source> copies;
  for (const v1::Verdict& verdict : held)
    copies.insert(copies.end(), verdict.sources().begin(), verdict.sources().end());
  if (copies.empty()) return std::nullopt;
  const auto is_same = [&](const v1::Source& copy) {
    return copy.version() == copies[0].version();
  };
  if (copies[0].kind() != v1::Source::FILE && std::ranges::count_if(copies, is_same) != 3) {
    throw InputError(fmt::format(
        "the parties hold different versions of '{}'; try again, or store it anew", name));
  }
  return copies[0];
}

void AttachedParty::remember(const v1::Script::Action& action) {
  if (client_.allow_all || !parts_.insert(part_of(action)).second) return;
  *done_.mutable_session()->add_actions() = action;
}

void AttachedParty::require_admitted() const {
  const std::shared_ptr<const PartyConfig> config = services_.settings.current();
  const std::optional<Caller> now = find_client(*config, client_.name);
  if (!now || !now->is(ClientRole::analyst) || now->allow_all != client_.allow_all) {
    throw PolicyError(fmt::format("{} has changed the rights of '{}'; connect again",
                                  ring().describe(config->self), client_.name));
  }
  if (done_.session().actions_size() >= most_actions ||
      done_.ByteSizeLong() > daemon_graph_limits.bytes) {
    throw LimitError(
        fmt::format("a session has at most {} different actions, of 64 MiB in all; connect again",
                    most_actions));
  }
}

// Returns a grant that has yet to be spent, if it takes one.
std::optional<v1::Grant> AttachedParty::require_consent(const v1::Script::Action& next,
                                                        const std::string& part) {
  if (client_.allow_all) return std::nullopt;
  std::vector<std::string> wanted(parts_.begin(), parts_.end());
  wanted.push_back(part);
  const std::set<std::string> covered(grant_.covers().begin(), grant_.covers().end());
  if (std::ranges::all_of(wanted,
                          [&](const std::string& each) { return covered.contains(each); }) &&
      consent_.holds(grant_.id())) {
    return std::nullopt;
  }
  if (std::optional<v1::Grant> grant = consent_.grant_covering(client_.name, wanted)) return grant;

  const std::shared_ptr<const PartyConfig> config = services_.settings.current();
  v1::Work work = done_;
  if (!parts_.contains(part)) *work.mutable_session()->add_actions() = next;
  v1::Job job =
      new_job("", client_.name, work, review(work, client_.name, party_names(config->cluster)));
  job.set_id(derived_id('r', job.digest()));
  store_.database.transaction([&] {
    if (const std::optional<v1::Job> earlier = store_.jobs.find(job.id())) {
      if (earlier->digest() == job.digest()) store_.jobs.restore_work(job.id(), work);
    } else {
      store_.jobs.add(job, work);
      store_.jobs.end(job.id(), v1::Job::FAILED, failure_of(unapproved(*config, job)));
    }
    store_.jobs.prune_refused(client_.name);
  });
  throw unapproved(*config, job);
}

void AttachedParty::take(const std::optional<v1::Grant>& grant) {
  if (!grant) return;
  if (!consent_.spend(grant->id())) {
    throw PolicyError(ring().describe(ring().self()) +
                      " has just had its approval spent by another session");
  }
  grant_ = *grant;
}

TableInfo AttachedParty::inspect(Party /*owner*/, const std::string& path,
                                 const CsvFormat& /*format*/) {
  throw InputError(
      fmt::format("a daemon opens no path such as '{}'; see tercet datasets list", path));
}

void AttachedParty::feed(Party owner, const Feed& feed) {
  if (!feed.type.secret && std::holds_alternative<Array>(feed.source)) {
    workspace_.feed_public(feed);
    return;
  }
  if (std::holds_alternative<Array>(feed.source))
    throw InputError("a daemon takes a secret only as shares");
  if (const auto* columns = std::get_if<ColumnSource>(&feed.source)) {
    require_plain_feed(*columns);
    const std::optional<v1::Source> dataset = resolve(columns->path);
    if (!dataset || dataset->kind() == v1::Source::MODEL) source_named({}, columns->path, false);
    // Whether a file fits a type says something of its rows, so that waits for consent.
    if (!client_.allow_all && parts_.insert(part_of(dataset.value())).second)
      *done_.add_sources() = dataset.value();
    unread_.insert_or_assign(feed.name, Unread{owner, feed, dataset.value()});
  } else {
    in_step(ring(), "take shares", [&](v1::Verdict&) { require_admitted(); });
    workspace_.feed_shares(owner, feed);
    unread_.erase(feed.name);
  }
  v1::Script::Action action;
  *action.mutable_feed() = encode_feed(owner, feed);
  remember(action);
}

std::vector<RunReport> AttachedParty::run(const RunRequest& request) {
  const Graph& graph = *request.graph;
  const bool is_new = !client_.allow_all && !programs_.contains(graph.digest());
  const v1::Script::Action action = is_new ? action_of(graph) : v1::Script::Action();
  const std::string part = is_new              ? part_of(action)
                           : client_.allow_all ? ""
                                               : programs_.at(graph.digest());
  const std::string step =
      fmt::format("run '{}' ({})", graph.program().name(), to_hex(graph.digest()));

  const bool reads = reads_held_values(graph);
  std::optional<v1::Grant> grant;
  const auto needs = in_step(ring(), step, [&](v1::Verdict& own) {
    require_admitted();
    if (opens_secrets(graph) || (reads && !done_.sources().empty()))
      grant = require_consent(action, part);
    if (grant || (reads && !unread_.empty())) own.add_numbers(1);
    if (own.numbers().empty()) admit(graph);
  });
  // Nothing is spent or read unless all three have agreed.
  if (std::ranges::any_of(needs,
                          [](const v1::Verdict& verdict) { return !verdict.numbers().empty(); })) {
    in_step(ring(), "spend its approval", [&](v1::Verdict&) { take(grant); });
    while (!unread_.empty()) {
      const Unread next = std::move(unread_.extract(unread_.begin()).mapped());
      store_.audit.add(
          client_.name, "read", record_id_,
          fmt::format("'{}', version {}", next.dataset.name(), next.dataset.version()));
      workspace_.feed(next.owner, next.feed, next.dataset);
    }
    in_step(ring(), step, [&](v1::Verdict&) { admit(graph); });
  }
  if (is_new) {
    remember(action);
    programs_.emplace(graph.digest(), part);
  }
  RunReport report = workspace_.run(request);
  ++runs_;
  deliver(graph, report);
  return {report};
}

void AttachedParty::admit(const Graph& graph) {
  workspace_.admit(graph);
  if (audited_.contains(graph.digest())) return;
  const std::vector<std::string> openings =
      openings_of(graph, workspace_.outlook(graph), client_.name,
                  party_names(services_.settings.current()->cluster));
  if (openings.empty()) return;
  store_.audit.add(client_.name, "ran", record_id_,
                   fmt::format("'{}'. {}", graph.program().name(), fmt::join(openings, ". ")));
  audited_.insert(graph.digest());
}

// What is opened to this party is its operator's, and the client's only if it is that operator.
void AttachedParty::deliver(const Graph& graph, RunReport& report) {
  if (client_.is(ClientRole::party_operator)) return;
  v1::Result kept;
  for (const Output& output : graph.program().outputs()) {
    if (!output.value.type().secret || !report.opened.contains(output.name)) continue;
    *kept.add_outputs() = pack(output.name, report.opened.extract(output.name).mapped());
  }
  if (kept.outputs().empty()) return;
  record([&](v1::Job&) {
    store_.vault.put(record_id_, fmt::format("{}{:020}", party_items, runs_), kept);
  });
}

std::optional<Metadata> AttachedParty::checkpoint(const CheckpointRequest& request) {
  require_plain_name(request.folder, "a model");
  if (request.action == CheckpointRequest::Action::save) {
    save(request);
    return std::nullopt;
  }
  const std::optional<v1::Source> model = resolve(request.folder);
  if (!model) return std::nullopt;
  if (!request.entries.empty()) {
    workspace_.load(request, *model);
    if (!client_.allow_all && parts_.insert(part_of(*model)).second) *done_.add_sources() = *model;
    v1::Script::Action action;
    *action.mutable_checkpoint() = encode_checkpoint(request);
    remember(action);
    store_.audit.add(client_.name, "read", record_id_,
                     fmt::format("'{}', version {}", model->name(), model->version()));
  }
  return decode_metadata(model->metadata());
}

// It is a job of its own, which starts out prepared. Its metadata, such as an epoch, is the
// client's affair, and not part of what is approved.
void AttachedParty::save(const CheckpointRequest& request) {
  v1::Script::Action action;
  *action.mutable_checkpoint() = encode_checkpoint(request);
  const std::string step = "save " + part_of(action);
  action.mutable_checkpoint()->clear_metadata();
  const std::string id = derived_id('m', fmt::format("{} {}", record_id_, ++saves_));
  SavedModel model;
  std::optional<v1::Grant> grant;
  in_step(ring(), step, [&](v1::Verdict&) {
    require_admitted();
    model = workspace_.model_of(request, id, client_.name);
    grant = require_consent(action, part_of(action));
  });
  remember(action);
  try {
    in_step(ring(), step, [&](v1::Verdict&) {
      take(grant);
      v1::Work work;
      *work.mutable_store() = model.source;
      v1::Job job = new_job(id, client_.name, work, review(work, client_.name, {}));
      job.set_attached(true);  // So a restart withdraws it, since the others may never get it.
      record([&](v1::Job&) {
        store_.jobs.add(job, work);
        store_.jobs.prepare(id, [&] { store_.catalog.stage(model.source, model.shares); });
      });
    });
    in_step(ring(), "confirm the save", [&](v1::Verdict&) {
      const auto deadline = std::chrono::steady_clock::now() + 25s;
      for (std::uint64_t seen = store_.database.changes();
           store_.jobs.find(id).value().state() != v1::Job::DONE;
           seen = store_.database.changes()) {
        if (std::chrono::steady_clock::now() > deadline) {
          throw PeerError(fmt::format("{} could not confirm the save; see tercet status",
                                      ring().describe(ring().self())));
        }
        store_.database.await_change(seen, 1s);
      }
    });
  } catch (const Error& error) {
    store_.jobs.give_up(id, v1::Job::FAILED, failure_of(error));
    throw;
  }
}

}  // namespace mpc::daemon
