#include "daemon/jobs/attached_party.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "client/bundle.h"
#include "daemon/consent/script_review.h"
#include "daemon/datasets/datasets.h"
#include "daemon/datasets/ownership.h"
#include "daemon/jobs/digests.h"
#include "daemon/jobs/exchange.h"
#include "daemon/server/health.h"
#include "daemon/server/request_handler.h"
#include "mpc/core/hex.h"
#include "mpc/engine/inputs.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/serialize.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_logged_values = 1000;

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

// Whether a public state of a model fits another type says something of its values.
bool tests_public_states(const CheckpointRequest& request, const v1::Source& model) {
  const auto& stored = model.layout().entries();
  return std::ranges::any_of(request.entries, [&](const CheckpointRequest::Entry& wanted) {
    const auto found = std::ranges::find(stored, wanted.name, &v1::Bundle::Entry::name);
    if (found == stored.end()) return false;
    const Type type = read_type(found->type());
    return !type.secret && type != wanted.type;
  });
}

}  // namespace

AttachedParty::AttachedParty(const Services& services, Caller client, Certificate certificate,
                             const std::string& id)
    : services_(services),
      store_(services.store),
      client_(std::move(client)),
      certificate_(std::move(certificate)),
      record_id_(derived_id('s', client_.name + " " + id)),
      claim_(services.budget),
      workspace_(services, services.connector.join("session " + record_id_), claim_,
                 [this](const std::string& detail) {
                   record([&](v1::Job& job) { job.set_detail(detail); });
                 }) {
  in_step(links(), "attach '" + client_.name + "'", [&](v1::StepReport&) {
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
      in_step(links(), fmt::format("look for '{}'", name.substr(0, 200)), [&](v1::StepReport& own) {
        require_admitted();
        if (const std::optional<Catalog::Entry> entry = store_.catalog.find(name))
          *own.add_sources() = entry->source;
        else
          own.add_texts(loss_of(store_, *services_.settings.current()));
      });
  std::vector<v1::Source> copies;
  std::string losses;
  for (const v1::StepReport& report : held) {
    copies.insert(copies.end(), report.sources().begin(), report.sources().end());
    for (const std::string& loss : report.texts()) losses += loss;
  }
  if (copies.empty()) return std::nullopt;
  const auto is_same = [&](const v1::Source& copy) {
    return copy.version() == copies[0].version();
  };
  if (copies[0].kind() != v1::Source::FILE && std::ranges::count_if(copies, is_same) != 3) {
    throw InputError(
        fmt::format("the parties hold different versions of '{}'; try again, or store it anew{}",
                    name, losses));
  }
  return copies[0];
}

void AttachedParty::require_admitted() const {
  const std::shared_ptr<const PartyConfig> config = services_.settings.current();
  const Caller now = identify(*config, certificate_);
  const bool is_operator = client_.is(ClientRole::party_operator);
  if (now.name != client_.name || !now.is(ClientRole::analyst) ||
      now.is(ClientRole::party_operator) != is_operator || now.allow_all != client_.allow_all) {
    throw PolicyError(fmt::format("{} has changed the rights of '{}'; connect again",
                                  links().describe(config->self), client_.name));
  }
  consent_.require_within_limits();
}

TableInfo AttachedParty::inspect(Party /*owner*/, const std::string& path,
                                 const CsvFormat& /*format*/) {
  throw InputError(
      fmt::format("a daemon opens no path such as '{}'; see tercet datasets list", path));
}

void AttachedParty::feed(Party owner, const Feed& feed) {
  if (!feed.type.secret && std::holds_alternative<Array>(feed.source)) {
    feed_public(feed);
    return;
  }
  if (std::holds_alternative<Array>(feed.source))
    throw InputError("a daemon takes a secret only as shares");
  v1::Script::Action action;
  *action.mutable_feed() = encode_feed(owner, feed);
  if (const auto* columns = std::get_if<ColumnSource>(&feed.source)) {
    require_plain_feed(*columns);
    const std::optional<v1::Source> dataset = resolve(columns->path);
    if (!dataset || dataset->kind() == v1::Source::MODEL) source_named({}, columns->path, false);
    if (versions_.try_emplace(dataset->name(), dataset->version()).first->second !=
        dataset->version()) {
      throw InputError(fmt::format(
          "'{}' has been replaced since this session first read it, so its rows may no longer "
          "belong with those that were read before; connect again",
          dataset->name()));
    }
    // Whether a file fits a type says something of its rows, so that waits for consent.
    unread_.insert_or_assign(feed.name, Unread{owner, feed, dataset.value()});
    has_stored_data_ = true;
    consent_.remember(consent_.part_for(dataset.value()));
    consent_.remember(SessionConsent::part_for(action));
  } else {
    in_step(links(), "take shares", [&](v1::StepReport&) { require_admitted(); });
    workspace_.feed_shares(owner, feed);
    unread_.erase(feed.name);
    consent_.remember_own_secret(SessionConsent::part_for(action));
  }
}

// The rows of a batch are approved as such, and any other input by its values.
void AttachedParty::feed_public(const Feed& feed) {
  workspace_.feed_public(feed);
  if (client_.allow_all) return;
  public_inputs_.erase(feed.name);  // Whatever happens next, the old values do not pass for these.
  v1::Script::Action values;
  *values.mutable_public_feed() = pack(feed.name, Held{feed.type, checked_values(feed)});
  v1::Script::Action action;
  if (passes_.is_batch(feed)) {
    action.mutable_feed()->set_name(feed.name);
    write_type(*action.mutable_feed()->mutable_type(), feed.type);
  } else {
    action = values;
  }
  public_values_.insert_or_assign(feed.name, std::move(values));
  public_inputs_.emplace(feed.name, SessionConsent::part_for(action));
}

// Its parts are the public inputs that it reads, and then the program.
SessionConsent::Step AttachedParty::step_for(const Graph& graph) {
  SessionConsent::Step step{.parts = {},
                            .reveals = opens_secrets(graph),
                            .has_verdict = workspace_.forecast(graph).has_verdict};
  if (client_.allow_all) return step;
  for (const Tensor& input : graph.inputs()) {
    if (input.type().secret) continue;
    if (!public_inputs_.contains(input.name())) refuse_unfed(graph, *input.node(), "the client");
    step.parts.push_back(public_inputs_.at(input.name()));
  }
  step.parts.push_back(programs_.contains(graph.digest())
                           ? SessionConsent::Part{programs_.at(graph.digest())}
                           : SessionConsent::part_for(action_of(graph)));
  return step;
}

std::vector<RunReport> AttachedParty::run(const RunRequest& request) {
  const Graph& graph = *request.graph;
  const std::string name =
      fmt::format("run '{}' ({})", graph.program().name(), to_hex(graph.digest()));
  const bool reads_stored = has_stored_data_ && reads_held_values(graph);
  const bool needs_consent = reads_stored || opens_secrets(graph);
  const bool needs_datasets = reads_stored && !unread_.empty();

  SessionConsent::Step step;
  std::optional<v1::Grant> grant;
  const auto reports = in_step(links(), name, [&](v1::StepReport& own) {
    require_admitted();
    step = step_for(graph);
    step.reveals = step.reveals || (reads_stored && !graph.program().outputs().empty());
    if (needs_consent) grant = consent_.require(step);
    if (!needs_datasets) workspace_.admit(graph);
    if (grant || is_due_for_log(graph, step)) own.add_numbers(1);
  });
  // Nothing is spent or read unless all three have agreed, nor opened until all three have logged
  // it.
  const auto go_ahead = [&](v1::StepReport&) {
    store_.database.quiet_transaction([&] {
      consent_.take(step, grant);
      if (!needs_datasets) log_run(graph, step, grant.has_value());
    });
  };
  if (needs_datasets || std::ranges::any_of(reports, [](const v1::StepReport& report) {
        return !report.numbers().empty();
      })) {
    in_step(links(), "spend its approval", go_ahead);
  } else {
    consent_.take(step, grant);
  }
  if (needs_datasets) {
    read_datasets();
    in_step(links(), name, [&](v1::StepReport&) {
      workspace_.admit(graph);
      log_run(graph, step, grant.has_value());
    });
  }
  if (!client_.allow_all) programs_.emplace(graph.digest(), step.parts.back().digest);

  RunReport report;
  try {
    report = workspace_.run(request);
  } catch (const RangeError& error) {
    if (reads_stored && consent_.end_after_failed_check()) throw ending_approval(error);
    throw;
  }
  ++runs_;
  passes_.note(graph, report);
  deliver(graph, report);
  return {report};
}

void AttachedParty::read_datasets() {
  while (!unread_.empty()) {
    const Unread next = std::move(unread_.extract(unread_.begin()).mapped());
    store_.audit.add(client_.name, "read", record_id_,
                     fmt::format("'{}', version {}", next.dataset.name(), next.dataset.version()));
    workspace_.feed(next.owner, next.feed, next.dataset);
  }
}

// Steps that open nothing but a verdict or a random order are logged once for each program. So are
// those of a client that may do anything, while it has only values of its own.
bool AttachedParty::is_due_for_log(const Graph& graph, const SessionConsent::Step& step) {
  if (step.reveals && (has_stored_data_ || !client_.allow_all)) return true;
  return !audited_.contains(graph.digest()) &&
         (!graph.program().outputs().empty() || step.has_verdict ||
          workspace_.forecast(graph).sorts);
}

void AttachedParty::log_run(const Graph& graph, const SessionConsent::Step& step, bool spends) {
  if (!spends && !is_due_for_log(graph, step)) return;
  std::vector<std::string> lines{fmt::format("'{}'", graph.program().name())};
  for (const auto& [input, values] : public_values_) {
    if (std::ranges::count(graph.inputs(), input, &Tensor::name) > 0)
      lines.push_back(describe_public_feed(values, most_logged_values));
  }
  std::ranges::copy(openings_of(graph, workspace_.forecast(graph), client_.name,
                                party_names(services_.settings.current()->cluster)),
                    std::back_inserter(lines));
  store_.audit.add(client_.name, "ran", record_id_, fmt::format("{}", fmt::join(lines, ". ")));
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
  v1::Script::Action action;
  *action.mutable_checkpoint() = encode_checkpoint(request);
  const SessionConsent::Step step{{consent_.part_for(*model), SessionConsent::part_for(action)}};
  const bool tells_metadata =
      !model->metadata().notes().empty() && !described_.contains(model->version());
  if (tells_metadata || tests_public_states(request, *model)) admit_to_metadata(*model, step);
  if (!request.entries.empty()) {
    workspace_.load(request, *model);
    has_stored_data_ = true;
    for (const SessionConsent::Part& part : step.parts) consent_.remember(part);
    store_.audit.add(client_.name, "read", record_id_,
                     fmt::format("'{}', version {}", model->name(), model->version()));
  }
  return decode_metadata(model->metadata());
}

void AttachedParty::admit_to_metadata(const v1::Source& model, const SessionConsent::Step& step) {
  bool needs_consent = false;
  std::optional<v1::Grant> grant;
  in_step(links(), "give the metadata of " + model.version(), [&](v1::StepReport&) {
    needs_consent = !sees_metadata(client_, model, store_);
    if (needs_consent) grant = consent_.require(step);
  });
  in_step(links(), "spend its approval", [&](v1::StepReport&) {
    if (needs_consent) consent_.take(step, grant);
    store_.audit.add(
        client_.name, "read", record_id_,
        fmt::format("the metadata of '{}', version {}", model.name(), model.version()));
  });
  described_.insert(model.version());
}

// It is a job of its own, which starts out prepared. Its metadata, such as an epoch, is the
// client's affair, and not part of what is approved.
void AttachedParty::save(const CheckpointRequest& request) {
  v1::Script::Action action;
  *action.mutable_checkpoint() = encode_checkpoint(request);
  const std::string name = "save " + part_of(action);
  action.mutable_checkpoint()->clear_metadata();
  const std::string id = derived_id('m', fmt::format("{} {}", record_id_, ++saves_));
  const SessionConsent::Step step{{SessionConsent::part_for(action)}};
  SavedModel model;
  std::optional<v1::Grant> grant;
  in_step(links(), name, [&](v1::StepReport&) {
    require_admitted();
    model = workspace_.model_of(request, id, client_.name);
    require_own_names({request.folder}, client_.name, store_);
    grant = consent_.require(step);
  });
  try {
    in_step(links(), name, [&](v1::StepReport&) {
      consent_.take(step, grant);
      v1::Work work;
      *work.mutable_store() = model.source;
      v1::Job job = new_job(id, client_.name, work, review(work, client_.name, {}));
      job.set_attached(true);  // So a restart withdraws it, since the others may never get it.
      record([&](v1::Job&) {
        require_own_names({request.folder}, client_.name, store_);
        store_.jobs.add(job, work);
        store_.jobs.prepare(id, [&] { store_.catalog.stage(model.source, model.shares); });
      });
    });
    in_step(links(), "confirm the save", [&](v1::StepReport&) {
      const auto deadline = std::chrono::steady_clock::now() + 25s;
      for (std::uint64_t seen = store_.database.changes();
           store_.jobs.find(id).value().state() != v1::Job::DONE;
           seen = store_.database.changes()) {
        if (std::chrono::steady_clock::now() > deadline) {
          throw PeerError(fmt::format("{} could not confirm the save; see tercet status",
                                      links().describe(links().self())));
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
