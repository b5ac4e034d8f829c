// An input is a Question for a party that holds some of Alice's data and jobs. Its `version`, which
// a daemon checks before the question comes this far, says who asks.
#include <array>

#include "daemon/server/request_handler.h"
#include "fuzz/message_mutator.h"
#include "fuzz/request_examples.h"

namespace mpc::testing {
namespace {

namespace v1 = tercet::v1;

enum Asker : std::uint8_t { alice, bob, party_operator, other_party, askers };

constexpr const char* waiting_job = "000000000000000a";
constexpr const char* done_job = "000000000000000b";
constexpr const char* new_job = "000000000000000c";
// What only Alice, and what only the operator, may read.
constexpr const char* alices_result = "the result for the caller";
constexpr const char* operators_result = "the result for the party";
constexpr const char* operators_detail = "why the file was refused";

daemon::Caller caller_of(Asker asker, const PartyConfig& config) {
  if (asker == party_operator) return daemon::local_operator(config);
  if (asker == other_party) return {"party1"};
  return {asker == alice ? "alice" : "bob", {ClientRole::owner, ClientRole::analyst}};
}

v1::Question asked_by(Asker asker) {
  v1::Question question;
  question.set_version(asker);
  return question;
}

v1::Question submitting(const v1::Question::Submit& form, const char* id) {
  v1::Question question = asked_by(alice);
  *question.mutable_submit() = form;
  question.mutable_submit()->set_id(id);
  return question;
}

v1::Question approving(const char* id, bool standing) {
  v1::Question question = asked_by(party_operator);
  v1::Question::Approve& order = *question.mutable_approve();
  order.set_job(id);
  order.set_runs(2);
  order.set_standing(standing);
  order.set_expires(year_2100);
  order.set_min_group(5);
  return question;
}

struct World {
  World() {
    folder.prepare([&](daemon::Store& store) {
      add_sources(store, folder);
      forms = submissions(store, folder);
      for (const char* id : {waiting_job, done_job}) answer(store, submitting(forms.at(0), id));
      answer(store, approving(waiting_job, false));
      store.jobs.prepare(done_job, [&] {
        v1::Result result;
        result.mutable_report()->mutable_predict()->set_key(alices_result);
        store.vault.put(done_job, std::string(daemon::caller_items) + "0", result);
        result.mutable_report()->mutable_predict()->set_key(operators_result);
        store.vault.put(done_job, std::string(daemon::party_items) + "0", result);
      });
      store.jobs.commit(done_job, 1);
      store.jobs.edit(waiting_job, [](v1::Job& job) { job.set_detail(operators_detail); });
    });
  }

  v1::Answer answer(daemon::Store& store, const v1::Question& question) const {
    const auto asker = static_cast<Asker>(question.version() % askers);
    const daemon::RequestHandler::Deposit tell_nobody = [](const auto&, const auto&, auto,
                                                           const auto&) {};
    return daemon::RequestHandler(store, folder.config(), caller_of(asker, folder.config()),
                                  tell_nobody)
        .answer(question);
  }

  PartyFolder folder;
  std::vector<v1::Question::Submit> forms;
};

const World& world() {
  static const World only;
  return only;
}

// What no client's question changes, and what Bob's does not.
struct Standing {
  explicit Standing(daemon::Store& store) {
    v1::Question question = asked_by(party_operator);
    question.mutable_list_grants();
    grants = world().answer(store, question).SerializeAsString();
    for (const v1::Source& source : store.catalog.list()) sources += source.SerializeAsString();
    for (const v1::Job& job : store.jobs.recent("alice")) alices_jobs += job.SerializeAsString();
  }

  std::string grants;
  std::string sources;
  std::string alices_jobs;
};

void check_answer(const v1::Answer& answer, Asker asker) {
  require(asker != other_party, "another party has no rights");
  const std::string bytes = answer.SerializeAsString();
  const auto tells = [&](const std::string& text) { return mentions(bytes, text); };
  require(asker == alice || !tells(alices_result), "only its client gets a job's result");
  if (asker == party_operator) return;
  require(answer.grants().empty() && answer.audit().empty() && !tells(operators_result) &&
              !tells(operators_detail) && !tells(world().folder.path("")),
          "a client gets nothing that is the operator's");
  for (const v1::Job& job : answer.jobs())
    require(asker == alice || job.client() == "bob", "a client sees only its own jobs");
}

void check_admitted(daemon::Store& store, const v1::Question::Submit& form, Asker asker) {
  const v1::Work& work = form.work();
  if (work.has_store() || work.has_remove()) {
    const std::vector<v1::Source> sources = store.catalog.list();
    store.jobs.commit(form.id(), 2);
    for (const v1::Source& source : sources) {
      const std::optional<daemon::Catalog::Entry> held = store.catalog.find(source.name());
      require(asker != bob || (held && held->source.version() == source.version()),
              "a client replaces or removes only what it made");
    }
    return;
  }
  v1::Question question = asked_by(party_operator);
  question.set_explain(form.id());
  require(!world().answer(store, question).lines().empty(), "what is admitted is explained");
}

void ask(std::string_view bytes) {
  v1::Question question;
  if (!question.ParseFromString(std::string(bytes))) return;
  const auto asker = static_cast<Asker>(question.version() % askers);
  daemon::Store store = world().folder.fresh_store();
  const Standing before(store);
  const std::size_t open_jobs = store.jobs.open().size();
  const auto answer = unless_refused("", [&] { return world().answer(store, question); });

  const Standing after(store);
  require(after.sources == before.sources, "one party alone changes no dataset");
  require(after.grants == before.grants || (answer && asker == party_operator),
          "only the operator changes an approval");
  require(after.alices_jobs == before.alices_jobs || asker == alice || asker == party_operator,
          "nobody else touches a client's jobs");
  require(answer || store.jobs.open().size() == open_jobs, "a refusal opens and ends no job");
  if (!answer) return;
  check_answer(*answer, asker);
  if (question.has_submit()) check_admitted(store, question.submit(), asker);
}

std::vector<std::string> examples() {
  std::vector<v1::Question> questions{approving(done_job, false), approving(waiting_job, true)};
  for (const v1::Question::Submit& form : world().forms)
    questions.push_back(submitting(form, new_job));
  questions.emplace_back(asked_by(alice)).mutable_list_sources();
  questions.emplace_back(asked_by(alice)).mutable_list_jobs();
  questions.emplace_back(asked_by(alice)).set_get_job(waiting_job);
  questions.emplace_back(asked_by(alice)).set_explain(waiting_job);
  questions.emplace_back(asked_by(alice)).set_cancel(waiting_job);
  questions.emplace_back(asked_by(alice)).set_fetch(done_job);
  questions.emplace_back(asked_by(party_operator)).set_revoke(waiting_job);
  questions.emplace_back(asked_by(party_operator)).set_audit(1);
  questions.emplace_back(asked_by(party_operator)).mutable_list_grants();
  std::vector<std::string> all;
  for (v1::Question& question : questions) {
    daemon::Store store = world().folder.fresh_store();
    world().answer(store, question);  // It throws if an example has gone out of date.
    for (int i = 0; i < askers; ++i) {
      all.push_back(question.SerializeAsString());
      question.set_version((question.version() + 1) % askers);
    }
  }
  return all;
}

MessageMutator::Options mutations() {
  MessageMutator::Options options{
      .nested = {{"tercet.v1.Round.computation", &v1::Computation::default_instance()}},
      .least_power = 32};
  for (const std::string field : {"Script.Action.Run.graph", "Computation.initialize",
                                  "Computation.prepare", "Computation.work", "Computation.update"})
    options.nested.emplace("tercet.v1." + field, &v1::ProgramGraph::default_instance());
  return options;
}

}  // namespace
}  // namespace mpc::testing

using namespace mpc::testing;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ask(as_text(data, size));
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  static MessageMutator mutator(v1::Question::default_instance(), examples(), mutations());
  return mutator.mutate(data, size, room, seed);
}
