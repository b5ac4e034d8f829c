#include "client/job_results.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <set>
#include <thread>

#include "client/bundle.h"
#include "mpc/engine/outsider.h"
#include "mpc/graph/serialize.h"
#include "mpc/session/remote/party_wire.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace v1 = tercet::v1;
using namespace std::chrono_literals;

template <class T>
std::vector<T> all_elements(const std::vector<Array>& parts,
                            std::span<const T> (Array::*get)() const&) {
  std::vector<T> all;
  for (const Array& part : parts) all.insert(all.end(), (part.*get)().begin(), (part.*get)().end());
  return all;
}

// Parts that do not line up are joined element by element.
Array joined_arrays(const std::vector<Array>& parts) {
  if (parts.size() == 1) return parts[0];
  const auto row_of = [](const Array& part) {
    const std::vector<std::int64_t>& extents = part.shape().extents();
    return std::vector(extents.begin() + (extents.empty() ? 0 : 1), extents.end());
  };
  std::vector<std::int64_t> extents = row_of(parts[0]);
  const bool aligned =
      std::ranges::all_of(parts, [&](const Array& p) { return row_of(p) == extents; });
  if (!aligned) extents.clear();
  extents.insert(extents.begin(), 0);
  bool integers = true;
  for (const Array& part : parts) {
    extents[0] += aligned && part.shape().rank() > 0 ? part.shape()[0] : part.size();
    integers = integers && part.kind() == Kind::integer;
  }
  if (integers) return {extents, all_elements<std::int64_t>(parts, &Array::integers)};
  std::vector<double> reals;
  for (const Array& part : parts) std::ranges::copy(part.values(), std::back_inserter(reals));
  return {extents, std::move(reals)};
}

Array open_output(const std::vector<v1::Result>& results, int position) {
  const std::string& name = results[0].outputs(position).name();
  const Held first = unpack(results[0].outputs(position));
  if (!first.type.secret) return std::get<Array>(first.value);
  std::array<Replicated<u64>, 3> shares;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    std::optional<Held> held;
    if (i < results.size() && position < results[i].outputs_size())
      held = unpack(results[i].outputs(position));
    if (!held || held->type != first.type) {
      throw PeerError(
          fmt::format("party {} sent no shares of '{}', or those of another job", i, name));
    }
    shares[i] = std::get<Replicated<u64>>(held->value);
  }
  return open_shares(name, first.type, shares);
}

}  // namespace

SourceList list_sources(DaemonClient& daemons) {
  v1::Question question;
  question.mutable_list_sources();
  SourceList list;
  for (const v1::Answer& answer : daemons.ask_all(question)) {
    for (const v1::Source& source : answer.sources()) list.sources.emplace(source.name(), source);
    list.losses += answer.loss();
  }
  return list;
}

void bind_sources(DaemonClient& daemons, const std::vector<std::string>& names, v1::Work& work) {
  const auto [sources, losses] = list_sources(daemons);
  for (const std::string& name : std::set(names.begin(), names.end())) {
    if (!sources.contains(name)) {
      throw InputError(
          fmt::format("the daemons have no dataset or model '{}'; tercet datasets list shows their "
                      "names, which for a dataset is OWNER:NAME{}",
                      name, losses));
    }
    *work.add_sources() = sources.at(name);
  }
}

std::vector<std::string> sources_of(const v1::Work& work) {
  std::vector<std::string> names;
  for (const v1::Round::Stream& stream : work.round().streams()) {
    for (const v1::Round::Stream::Dataset& dataset : stream.datasets())
      names.push_back(dataset.name());
  }
  for (const v1::Script::Action& action : work.script().actions()) {
    if (action.feed().has_columns()) names.push_back(action.feed().columns().path());
    if (action.has_checkpoint() && !action.checkpoint().save()) {
      names.push_back(action.checkpoint().folder());
    }
  }
  return names;
}

std::string submit_job(DaemonClient& daemons,
                       const std::function<v1::Question::Submit(Party)>& form) {
  std::string id = new_id();
  // Party 0 starts a job as soon as it has it.
  const std::vector<Party> order{1, 2, 0};
  std::vector<v1::Answer> answers = daemons.ask_each(order, [&](Party party) {
    v1::Question question;
    *question.mutable_submit() = form(party);
    question.mutable_submit()->set_id(id);
    return question;
  });
  std::vector<Party> accepted;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (!answers[i].has_failure()) accepted.push_back(order[i]);
  }
  if (accepted.size() == order.size()) return id;
  v1::Question cancel;
  cancel.set_cancel(id);
  daemons.ask_each(accepted, [&](Party) { return cancel; });
  std::ranges::rotate(answers, answers.begin() + 2);
  // Nobody should be asked to approve what one party cannot run.
  std::ranges::stable_partition(answers, [](const v1::Answer& answer) {
    return answer.failure().kind() == v1::Reply::Failure::INPUT;
  });
  require_success(answers);
  return id;
}

void follow_job(const std::function<std::vector<v1::Answer>(const v1::Question&)>& ask,
                const std::string& id, const FollowOptions& options) {
  v1::Question question;
  question.set_get_job(id);
  // One party's failure reaches the others as a PeerError, perhaps before it has recorded it.
  int last_looks = 5;
  for (auto pause = 2ms;; pause = std::min(pause + pause / 4 + 1ms, 200ms)) {
    std::this_thread::sleep_for(pause);
    std::vector<v1::Reply::Failure> failures;
    std::optional<std::pair<std::string, double>> progress;
    std::size_t done = 0;
    const std::vector<v1::Answer> answers = ask(question);
    for (const v1::Answer& answer : answers) {
      if (answer.has_failure() || answer.jobs().empty()) {
        if (!options.patient || answer.failure().kind() != v1::Reply::Failure::PEER) {
          throw_failure(answer.failure());
        }
        progress = {answer.failure().message(), 0};
        continue;
      }
      const v1::Job& job = answer.jobs(0);
      if (job.has_failure()) failures.push_back(job.failure());
      if (job.state() == v1::Job::DONE) ++done;
      if (job.state() == v1::Job::PREPARED && !job.note().empty() && !options.patient) {
        throw PeerError(
            fmt::format("{}. Job {} may yet end well: see tercet jobs follow", job.note(), id));
      }
      if (!progress && !job.note().empty()) progress = {job.note(), job.fraction()};
    }
    if (done == answers.size()) return;
    if (failures.size() == answers.size() || (!failures.empty() && --last_looks == 0))
      throw_root_cause(failures);
    if (progress && options.on_progress) options.on_progress(progress->first, progress->second);
  }
}

JobResults open_results(const std::vector<v1::Result>& results) {
  const v1::Result& first = results.at(0);
  JobResults opened{
      {},
      {},
      {first.cost().seconds(), first.cost().bytes(), first.cost().rounds(), first.reruns()}};
  for (const v1::Result& result : results) {
    if (result.has_report()) opened.party_results.push_back(result.report());
  }
  std::map<std::string, std::vector<Array>> parts;
  std::set<std::string> not_bits;
  for (int i = 0; i < first.outputs_size(); ++i) {
    parts[first.outputs(i).name()].push_back(open_output(results, i));
    if (read_type(first.outputs(i).type()).kind != Kind::bit)
      not_bits.insert(first.outputs(i).name());
  }
  for (const auto& [name, arrays] : parts) {
    opened.outputs.emplace(name, joined_arrays(arrays));
    if (!not_bits.contains(name)) opened.bits.insert(name);
  }
  return opened;
}

}  // namespace mpc
