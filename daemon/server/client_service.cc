#include "daemon/server/client_service.h"

#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "client/daemon_client.h"
#include "daemon/jobs/attached_party.h"
#include "daemon/server/client_keys.h"
#include "daemon/server/health.h"
#include "daemon/server/request_handler.h"
#include "federated/stages/stages.h"
#include "mpc/graph/serialize.h"
#include "mpc/session/remote/party_service.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t small_message = 1 << 20;
constexpr std::int64_t largest_upload = std::int64_t{1} << 30;
constexpr std::int64_t largest_contribution = 8 * federated::most_words + small_message;
constexpr std::int64_t largest_message = std::int64_t{65} << 20;

class Call {
 public:
  Call(const Services& services, Coordinator& coordinator, ContributorService& contributors,
       Endpoint& endpoint, const std::shared_ptr<IncomingStream>& call, bool only_contributes)
      : services_(services),
        coordinator_(coordinator),
        contributors_(contributors),
        only_contributes_(only_contributes),
        endpoint_(endpoint),
        certificate_(call->certificate().value()),
        stream_(call, [this] { wait(); }),
        claim_(services.budget) {
    stream_.limit([this](std::int64_t bytes) { allow(bytes); });
  }

  void serve() {
    try {
      for (;;) answer_next();
    } catch (const HungUp&) {  // NOLINT(bugprone-empty-catch): this is how a call ends.
    } catch (const Error& error) {
      hang_up_with(error);
    }
    for (const std::string& id : attached_jobs_) {
      services_.store.jobs.give_up(id, v1::Job::CANCELLED,
                                   failure_of(PeerError("the job's client left before it ended")));
    }
  }

 private:
  // A caller that falls silent keeps no memory, and one that has been removed keeps no call.
  void wait() {
    if (stream_.stream().end()) throw HungUp();
    if (endpoint_.poll(20s)) return;
    if (hanging_up_ || only_contributes_) throw HungUp();
    if (in_large_message_ && stream_.stream().unsent() == 0)
      throw PeerError("half of a request came, and then nothing for 20 s; try again");
    identify(*services_.settings.current(), certificate_);
  }

  // A message is held as it came, as it was parsed, and as it is stored.
  void allow(std::int64_t bytes) {
    claim_.release();
    in_large_message_ = bytes > small_message;
    if (!in_large_message_) return;
    const std::shared_ptr<const PartyConfig> config = services_.settings.current();
    const Caller caller =
        only_contributes_ ? Caller{"a contributor"} : identify(*config, certificate_);
    std::int64_t most = contributors_.knows(certificate_) ? largest_contribution : small_message;
    if (caller.is(ClientRole::analyst)) most = largest_message;
    if (caller.is(ClientRole::owner) || in_session_) most = largest_upload;
    const std::string self = config->cluster.describe(config->self);
    if (bytes > most) {
      throw LimitError(
          fmt::format("{} takes at most {} MiB at once from '{}', not {} MiB; send less", self,
                      most >> 20, caller.name, (bytes >> 20) + 1));
    }
    reserve(claim_, 3 * bytes, *config);
  }

  // Contributors come all at once, and take turns. It needs the endpoint's turn.
  void reserve(Budget::Claim& claim, std::int64_t bytes, const PartyConfig& config) {
    require_room(config, bytes);
    const auto deadline = std::chrono::steady_clock::now() + (only_contributes_ ? 120s : 0s);
    while (!claim.cover(bytes, config.memory_budget)) {
      if (stream_.stream().end()) throw HungUp();
      if (std::chrono::steady_clock::now() >= deadline) {
        throw LimitError(config.cluster.describe(config.self) +
                         " has too little memory free now; try again when other jobs have ended");
      }
      endpoint_.poll(50ms);
    }
  }

  void answer_next() {
    v1::Question question;
    {
      const auto turn = endpoint_.turn();
      stream_.read(question);
    }
    Budget::Claim for_offer(services_.budget);
    v1::Answer answer;
    try {
      if (const std::int64_t bytes = contributors_.offer_bytes(question.contributor());
          bytes > small_message) {
        const auto turn = endpoint_.turn();
        reserve(for_offer, 3 * bytes, *services_.settings.current());
      }
      answer = answer_to(question);
    } catch (const Error& error) {
      if (in_session_) throw;
      services_.metrics.count_refusal();
      *answer.mutable_failure() = failure_of(error);
      add_clock(*answer.mutable_failure());
    }
    allow(0);
    const auto turn = endpoint_.turn();
    stream_.write(answer);
    stream_.flush();
  }

  // A client's rights may change while its call is open.
  v1::Answer answer_to(const v1::Question& question) {
    const std::shared_ptr<const PartyConfig> config = services_.settings.current();
    if (question.version() != daemon_protocol_version) {
      throw PeerError(fmt::format(
          "{} speaks version {} of the daemons' protocol, and its caller version {}; run one "
          "release of Tercet",
          config->cluster.describe(config->self), daemon_protocol_version, question.version()));
    }
    if (std::cmp_not_equal(question.party(), config->self.number())) {
      throw InputError(
          fmt::format("{} is party {} in its caller's cluster file; use the parties' own file, and "
                      "compare fingerprints with tercet cluster show",
                      config->cluster.describe(config->self), question.party()));
    }
    v1::Answer answer;
    if (question.has_contributor() || question.has_attach()) coordinator_.require_caught_up();
    if (question.has_contributor()) {
      *answer.mutable_contributor() =
          contributors_.answer(question.contributor(), certificate_, *config);
      return answer;
    }
    const Caller caller = identify(*config, certificate_);
    if (question.has_status()) {
      *answer.mutable_status() =
          status_of(services_.store, *config, coordinator_.problem(), coordinator_.clock_problem());
    } else if (question.has_keep()) {
      keep(question.keep(), *config);
    } else if (question.has_attach()) {
      caller.require(ClientRole::analyst, "run programs", *config);
      record_clients(services_);
      in_session_ = true;
      AttachedParty party(services_, caller, certificate_, question.attach());
      log_event("session attached", {{"client", caller.name}});
      serve_requests(endpoint_, stream_, party, party.links(), daemon_graph_limits);
    } else if (!question.has_ping()) {
      record_clients(services_);
      answer = RequestHandler(services_.store, *config, caller).answer(question);
    }
    if (question.submit().attached()) {
      std::erase_if(attached_jobs_, [&](const std::string& id) {
        return !is_open(services_.store.jobs.find(id).value_or(v1::Job()).state());
      });
      attached_jobs_.push_back(question.submit().id());
    }
    return answer;
  }

  void keep(const v1::Marks& marks, const PartyConfig& config) {
    for (const v1::Mark& mark : marks.marks()) {
      if (mark.party() >= all_parties.size() ||
          config.cluster.objection(certificate_, all_parties.at(mark.party())))
        throw PolicyError("only a party may hand in marks, and only its own");
    }
    adopt_marks(services_.store, config, {marks.marks().begin(), marks.marks().end()});
  }

  // An approval or a certificate may have expired by this clock alone.
  void add_clock(v1::Reply::Failure& failure) {
    const std::optional<std::string> clock = coordinator_.clock_problem();
    if (!clock || failure.kind() != v1::Reply::Failure::POLICY) return;
    const std::shared_ptr<const PartyConfig> config = services_.settings.current();
    *failure.mutable_message() +=
        fmt::format(". The clock of {} is {}", config->cluster.describe(config->self), *clock);
  }

  // The rest of the stream cannot be trusted. The caller may be in the middle of a long write, so
  // what it sends is dropped for a while, until it reads the error and hangs up.
  void hang_up_with(const Error& error) {
    services_.metrics.count_refusal();
    allow(0);
    hanging_up_ = true;
    const auto turn = endpoint_.turn();
    Stream& stream = stream_.stream();
    try {
      write_failure(stream_, error);
      stream_.flush();
    } catch (const HungUp&) {
      return;
    }
    std::vector<std::byte> dropped(small_message);
    const auto deadline = std::chrono::steady_clock::now() + 20s;
    while (!stream.end() && std::chrono::steady_clock::now() < deadline) {
      if (!stream.take_data(dropped).empty()) endpoint_.poll(100ms);
    }
  }

  const Services& services_;
  Coordinator& coordinator_;
  ContributorService& contributors_;
  bool only_contributes_;
  Endpoint& endpoint_;
  Certificate certificate_;
  MessageStream stream_;
  Budget::Claim claim_;
  std::vector<std::string> attached_jobs_;
  bool in_session_ = false;
  bool in_large_message_ = false;
  bool hanging_up_ = false;
};

}  // namespace

std::optional<StreamEnd> ClientService::screen(const IncomingStream& call) {
  const std::optional<Certificate> certificate = call.certificate();
  if (!certificate || call.method() != ask_method)
    return StreamEnd{.detail = "there is no such method"};
  bool is_client = true;
  try {
    identify(*services_.settings.current(), *certificate);
  } catch (const PolicyError& error) {
    is_client = false;
    try {
      if (!contributors_.knows(*certificate))
        return StreamEnd{StreamEnd::Cause::refused, error.what()};
    } catch (const StoreError& failure) {
      return StreamEnd{.detail = failure.what()};
    }
  }
  const std::scoped_lock lock(mutex_);
  std::multiset<std::string>& open = is_client ? open_ : open_of_contributors_;
  const std::size_t most_of_one = is_client ? most_calls_of_a_caller : most_calls_of_a_contributor;
  if (open.size() >= most_calls || open.count(certificate->fingerprint()) >= most_of_one) {
    return StreamEnd{
        StreamEnd::Cause::busy,
        fmt::format("it takes {} calls at once, and {} from one client; end some, and try again",
                    most_calls, most_of_one)};
  }
  open.insert(certificate->fingerprint());
  return std::nullopt;
}

void ClientService::serve(Endpoint& endpoint) {
  std::shared_ptr<IncomingStream> call;
  {
    const auto turn = endpoint.turn();
    call = endpoint.accept();
    call->admit_throttled();
  }
  const auto leave = [this](const std::string* fingerprint) {
    const std::scoped_lock lock(mutex_);
    std::multiset<std::string>& open = open_.contains(*fingerprint) ? open_ : open_of_contributors_;
    open.erase(open.find(*fingerprint));
  };
  const std::string fingerprint = call->certificate().value().fingerprint();
  const bool only_contributes = [&] {
    const std::scoped_lock lock(mutex_);
    return !open_.contains(fingerprint);
  }();
  const std::unique_ptr<const std::string, decltype(leave)> counted(&fingerprint, leave);
  Call(services_, coordinator_, contributors_, endpoint, call, only_contributes).serve();
}

}  // namespace mpc::daemon
