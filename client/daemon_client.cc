#include "client/daemon_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "mpc/core/hex.h"
#include "mpc/core/random_stream.h"
#include "mpc/session/remote/party_client.h"
#include "mpc/session/remote/party_wire.h"
#include "tercet/error.h"

namespace mpc {

using namespace std::chrono_literals;

std::string new_id() {
  const StreamKey random = random_key();
  return to_hex(std::span(random).first(8));
}

MessageStream& DaemonClient::stream(Party party) {
  std::optional<MessageStream>& held = streams_[party.number()];
  if (held && !held->stream().end()) return *held;
  const auto check = [cluster = cluster_, party](const Certificate& certificate) {
    return cluster.objection(certificate, party);
  };
  const std::shared_ptr<Stream> call = endpoint_.dial(cluster_[party].address, ask_method, check);
  return held.emplace(call, [this, party, call] {
    if (const std::optional<StreamEnd>& end = call->end()) throw_end(cluster_, party, *end);
    endpoint_.poll(1h);
  });
}

std::vector<DaemonClient::Answer> DaemonClient::ask_each(
    const std::vector<Party>& parties, const std::function<Question(Party)>& question) {
  const auto turn = endpoint_.turn();
  // A call may have ended since the last question, and is then made afresh.
  while (endpoint_.poll(0ms)) {
  }
  std::vector<Answer> answers(parties.size());
  std::vector<MessageStream*> calls;
  const auto attempt = [&](std::size_t i, const std::function<void()>& step) {
    try {
      if (!answers[i].has_failure()) step();
    } catch (const Error& error) {
      *answers[i].mutable_failure() = failure_of(error);
      calls[i]->stream().close();
    }
  };
  for (std::size_t i = 0; i < parties.size(); ++i) {
    Question asked = question(parties[i]);
    asked.set_version(daemon_protocol_version);
    asked.set_party(parties[i].number());
    calls.push_back(&stream(parties[i]));
    attempt(i, [&] {
      calls[i]->write(asked);
      calls[i]->flush();
    });
  }
  for (std::size_t i = 0; i < parties.size(); ++i) attempt(i, [&] { calls[i]->read(answers[i]); });
  return answers;
}

std::vector<DaemonClient::Answer> DaemonClient::try_all(const Question& question) {
  return ask_each({all_parties.begin(), all_parties.end()}, [&](Party) { return question; });
}

std::vector<DaemonClient::Answer> DaemonClient::ask_all(const Question& question) {
  std::vector<Answer> answers = try_all(question);
  require_success(answers);
  return answers;
}

bool DaemonClient::met_busy_party() {
  const auto turn = endpoint_.turn();
  return std::ranges::any_of(streams_, [](const std::optional<MessageStream>& held) {
    return held && held->stream().end().value_or(StreamEnd()).cause == StreamEnd::Cause::busy;
  });
}

void DaemonClient::hang_up() {
  const auto turn = endpoint_.turn();
  for (std::optional<MessageStream>& held : streams_) {
    if (held) held->stream().close();
    held.reset();
  }
}

void require_success(const std::vector<tercet::v1::Answer>& answers) {
  std::vector<tercet::v1::Reply::Failure> failures;
  for (const tercet::v1::Answer& answer : answers) {
    if (answer.has_failure()) failures.push_back(answer.failure());
  }
  throw_root_cause(failures);
}

}  // namespace mpc
