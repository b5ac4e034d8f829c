#include "daemon/cluster_client.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "daemon/datasets/datasets.h"
#include "daemon/datasets/revealing.h"
#include "daemon/jobs/mark_pool.h"
#include "daemon/server/client_keys.h"
#include "daemon/server/health.h"
#include "daemon/server/request_handler.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

constexpr std::int64_t day = 86'400;
constexpr std::int64_t expiry_warning = 30 * day;

bool lacks_right(const v1::Answer& answer) {
  return answer.failure().kind() == v1::Reply::Failure::POLICY;
}

void warn_of_expiry(std::vector<std::string>& problems, const std::string& whose,
                    std::int64_t expires) {
  if (expires - now() > expiry_warning) return;
  problems.push_back(
      fmt::format("{} certificate expires in {} day(s); replace it with tercet keygen --rotate",
                  whose, std::max<std::int64_t>(expires - now(), 0) / day));
}

// It is told for a week, and for as long as the party lacks what another holds.
std::optional<std::string> restoration_of(const v1::Status& status,
                                          const std::vector<v1::Answer>& all) {
  if (status.restored() == 0) return std::nullopt;
  std::set<std::string> lacking;
  for (const v1::Answer& other : all) {
    for (const auto& [name, version] : other.status().versions()) {
      if (!status.versions().contains(name) || status.versions().at(name) != version)
        lacking.insert(name);
    }
  }
  const std::string cause = "its store " + restoration_at(status.restored());
  if (!lacking.empty()) {
    return fmt::format("{}, and it lacks '{}'; the author must store each again, or remove it",
                       cause, fmt::join(lacking, "', '"));
  }
  if (now() - status.restored() > 7 * day) return std::nullopt;
  return cause + "; the files, approvals and results that came after the backup are gone there";
}

}  // namespace

ClusterClient::ClusterClient(const std::string& config,
                             std::function<void(const std::string&)> warn)
    : party_(is_party_config(config) ? std::optional(load_party_config(config)) : std::nullopt),
      client_(party_ ? std::nullopt : std::optional(load_client_config(config))),
      daemons_(party_ ? party_->cluster : client_.value().cluster,
               party_ ? party_->identity : client_.value().identity),
      warn_(std::move(warn)) {}

DaemonClient& ClusterClient::client(const std::string& to_do) {
  if (party_)
    throw InputError(
        fmt::format("--config is a party's file, and it takes a client.toml to {}", to_do));
  return daemons_;
}

Store& ClusterClient::store() {
  if (!party_)
    throw InputError("a file is registered on its own host: give --config that party's party.toml");
  if (!store_) record_clients(store_.emplace(*party_), *party_);
  return *store_;
}

std::vector<PartyStatus> ClusterClient::status() {
  v1::Question question;
  question.mutable_status();
  const std::vector<v1::Answer> answers = daemons_.try_all(question);
  question.mutable_ping();
  std::vector<PartyStatus> all;
  for (const Party party : all_parties) {
    const v1::Status& status = answers.at(party.number()).status();
    PartyStatus& found = all.emplace_back(
        PartyStatus{cluster()[party].name, to_string(cluster()[party].address), status.ready()});
    if (answers.at(party.number()).has_failure()) {
      found.problems.push_back(answers.at(party.number()).failure().message());
      continue;
    }
    const auto start = std::chrono::steady_clock::now();
    if (!daemons_.ask_each({party}, [&](Party) { return question; })[0].has_failure()) {
      found.round_trip =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    found.expires = status.expires();
    found.release = status.release();
    if (!status.link_problem().empty()) {
      found.ready = false;
      found.problems.push_back("its call of the next party fails: " + status.link_problem());
    } else {
      found.link_round_trip = status.round_trip_seconds();
    }
    if (!status.ready())
      found.problems.push_back("it is not linked to both others: " + status.problem());
    found.ready = found.ready && status.faults().empty();
    found.problems.insert(found.problems.end(), status.faults().begin(), status.faults().end());
    if (const std::optional<std::string> restoration = restoration_of(status, answers))
      found.problems.push_back(*restoration);
    warn_of_expiry(found.problems, "its", status.expires());
  }
  if (client_) {
    std::vector<std::string> own;
    warn_of_expiry(own, "this client's",
                   client_->identity.certificate().validity().until.time_since_epoch().count());
    std::ranges::for_each(own, warn_);
  }
  return all;
}

std::vector<v1::Answer> ClusterClient::try_all(const v1::Question& question) {
  if (!party_) return daemons_.try_all(question);
  return {RequestHandler(store(), *party_, local_operator(*party_)).answer(question)};
}

std::vector<std::pair<Party, v1::Answer>> ClusterClient::ask(const v1::Question& question,
                                                             bool strict) {
  const std::vector<v1::Answer> answers = try_all(question);
  std::vector<std::pair<Party, v1::Answer>> given;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (!answers[i].has_failure())
      given.emplace_back(party_ ? party_->self : all_parties.at(i), answers[i]);
  }
  for (const v1::Answer& answer : answers) {
    if (!answer.warning().empty()) warn_(answer.warning());
    // An operator may have its role at one party alone, but each party lists its own files.
    if (!answer.has_failure() ||
        (lacks_right(answer) && (given.empty() || !question.has_list_sources())))
      continue;
    if (given.empty() || (strict && answer.failure().kind() == v1::Reply::Failure::PEER))
      throw_failure(answer.failure());
    warn_(answer.failure().message());
  }
  if (given.empty()) require_success(answers);
  return given;
}

v1::Source ClusterClient::add_file(const std::string& name, const std::string& path,
                                   const CsvFormat& format) {
  Store& opened = store();
  const std::int64_t last_mark = opened.marks.last();
  v1::Source source = register_file(opened, party_.value(), name, path, format);
  deposit_marks(opened, party_.value(), last_mark, warn_);
  const TableInfo table = table_of(source);
  ColumnSource numbers{.path = path,
                       .columns = table.columns,
                       .form = ColumnForm::sums,
                       .format = format,
                       .allows_missing = true,
                       .total_by = ""};
  for (const std::string& text : table.text_columns) std::erase(numbers.columns, text);
  try {
    if (!numbers.columns.empty()) read_columns(numbers, {.kind = Kind::integer});
  } catch (const InputError& error) {
    warn_(fmt::format("{}. It is registered, but a job that reads that column as numbers will fail",
                      error.what()));
  }
  return source;
}

std::string ClusterClient::upload(const std::string& name, Party party,
                                  const UploadOptions& options) {
  DaemonClient& daemons = client("upload");
  require_plain_name(name, "a dataset");
  Upload upload = split_upload(options);
  upload.source.set_name(name);
  upload.source.set_party(party.number());
  follow(submit_job(daemons,
                    [&](Party holder) {
                      v1::Question::Submit submit;
                      submit.set_attached(true);
                      *submit.mutable_work()->mutable_store() = upload.source;
                      *submit.mutable_shares() = std::move(upload.shares.at(holder.number()));
                      return submit;
                    }),
         {});
  return client_.value().name + ":" + name;
}

void ClusterClient::remove(const std::string& name) {
  if (party_) {
    const std::int64_t last_mark = store().marks.last();
    unregister_file(store(), *party_, name);
    deposit_marks(store(), *party_, last_mark, warn_);
    return;
  }
  if (!list_sources(daemons_).sources.contains(name)) {
    throw InputError(
        fmt::format("there is no upload or model '{}'; see tercet datasets list", name));
  }
  v1::Work work;
  work.mutable_remove()->set_name(name);
  follow(hand_in(work, true), {});
  v1::Question sweep;
  sweep.mutable_sweep();
  for (const v1::Answer& answer : daemons_.try_all(sweep)) {
    if (!answer.has_failure()) continue;
    throw PeerError(fmt::format("'{}' is removed, but its shares are not yet off every disk: {}",
                                name, answer.failure().message()));
  }
}

void ClusterClient::note_clients() {
  if (!party_ || !has_store(*party_)) return;
  Store& opened = store_.emplace(*party_);
  const std::int64_t last_mark = opened.marks.last();
  record_clients(opened, *party_);
  deposit_marks(opened, *party_, last_mark, warn_);
}

std::string ClusterClient::hand_in(const v1::Work& work, bool attached) {
  v1::Question::Submit submit;
  *submit.mutable_work() = work;
  submit.set_attached(attached);
  return submit_job(daemons_, [&](Party) { return submit; });
}

std::string ClusterClient::submit(const analytics::Recipe& recipe, bool attached) {
  std::vector<std::string> names =
      std::visit([](const auto& options) { return options.files; }, recipe);
  if (const auto* predict = std::get_if<analytics::PredictOptions>(&recipe))
    names.push_back(predict->model);
  v1::Work work;
  *work.mutable_recipe() = analytics::encode_recipe(recipe);
  bind_sources(client("run jobs"), names, work);
  return hand_in(work, attached);
}

std::string ClusterClient::submit(v1::Work work, bool attached) {
  bind_sources(client("run jobs"), sources_of(work), work);
  return hand_in(work, attached);
}

v1::Work ClusterClient::revealing(const std::string& name, std::optional<Party> to) {
  v1::Work work;
  bind_sources(client("run jobs"), {name}, work);
  *work.mutable_script() = script_that_reveals(work.sources(0), to);
  work.clear_sources();
  return work;
}

v1::Answer ClusterClient::explain(v1::Work work) {
  bind_sources(client("explain a job file"), sources_of(work), work);
  const std::string& name = client_.value().name;
  const Review found = review(work, name, party_names(cluster()), true);
  v1::Answer answer;
  *answer.add_jobs() = new_job("", name, work, found);
  answer.mutable_lines()->Add(found.lines.begin(), found.lines.end());
  answer.mutable_listing()->Add(found.listing.begin(), found.listing.end());
  return answer;
}

// An operator of one party follows the job there alone.
void ClusterClient::follow(const std::string& job, const FollowOptions& options) {
  follow_job(
      [&](const v1::Question& question) {
        std::vector<v1::Answer> answers = try_all(question);
        if (options.patient && !std::ranges::all_of(answers, lacks_right))
          std::erase_if(answers, lacks_right);
        return answers;
      },
      job, options);
}

std::vector<std::pair<std::optional<Party>, JobResults>> ClusterClient::fetch(
    const std::string& job) {
  v1::Question question;
  question.set_fetch(job);
  std::vector<std::pair<std::optional<Party>, JobResults>> views;
  std::vector<v1::Result> for_caller;
  for (const auto& [party, answer] : ask(question, true)) {
    if (answer.has_for_caller()) for_caller.push_back(answer.for_caller());
    if (answer.has_for_party()) views.emplace_back(party, open_results({answer.for_party()}));
  }
  if (for_caller.size() == all_parties.size())
    views.emplace(views.begin(), std::nullopt, open_results(for_caller));
  if (!views.empty()) return views;
  if (!for_caller.empty())
    throw PolicyError(
        fmt::format("not all three parties gave their part of job {}; see tercet jobs list", job));
  throw PolicyError(
      fmt::format("job {} has no result for this party: what it revealed went to others", job));
}

}  // namespace mpc::daemon
