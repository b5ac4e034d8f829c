#include "mpc/session/remote/party_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpc/graph/serialize.h"
#include "tercet/error.h"

namespace mpc {

namespace v1 = tercet::v1;

void throw_end(const Cluster& cluster, Party party, const StreamEnd& end) {
  const std::string name = cluster.describe(party);
  switch (end.cause) {
    case StreamEnd::Cause::refused:
      throw PolicyError(fmt::format("{} refused this client: {}", name, end.detail));
    case StreamEnd::Cause::distrusted:
      throw PeerError(fmt::format("cannot trust {}: {}", name, end.detail));
    case StreamEnd::Cause::busy:
      throw LimitError(fmt::format("{} is busy: {}", name, end.detail));
    case StreamEnd::Cause::lost:
      break;
  }
  throw PeerError(fmt::format(
      "cannot reach {} at {} ({}); check that its daemon runs, and the firewalls", name,
      to_string(cluster[party].address), end.detail.empty() ? "it hung up" : end.innermost()));
}

PartyClient::PartyClient(Cluster services, const Identity& client, LossDiagnosis diagnose,
                         const char* method, const Greeting& greet)
    : services_(std::move(services)), diagnose_(std::move(diagnose)), endpoint_(client, {}) {
  converse([&] {
    for (const Party party : all_parties) {
      const auto check = [cluster = services_, party](const Certificate& certificate) {
        return cluster.objection(certificate, party);
      };
      streams_.emplace_back(endpoint_.dial(services_[party].address, method, check),
                            [this] { wait(); });
    }
    if (greet) {
      for (const Party party : all_parties) greet(party, stream(party));
    }
    for (const Party party : all_parties) read_reply(party);
  });
}

TableInfo PartyClient::inspect(Party owner, const std::string& path, const CsvFormat& format) {
  v1::Request request;
  request.mutable_inspect()->set_path(path);
  *request.mutable_inspect()->mutable_format() = encode_format(format);
  converse([&] {
    stream(owner).write(request);
    read_reply(owner);
  });
  return read_table(replies_.front().table());
}

void PartyClient::feed(Party party, const Feed& feed) {
  converse([&] {
    write_feed(stream(party), party, feed);
    read_reply(party);
  });
}

std::vector<RunReport> PartyClient::run(const RunRequest& request) {
  const Digest& digest = request.graph->digest();
  auto slot = std::ranges::find(slots_, digest, &Slot::digest);
  std::string graph;
  if (slot == slots_.end()) {
    graph = serialize(*request.graph);
    slot = std::ranges::min_element(slots_, {}, &Slot::last_run);
    *slot = {};  // Unless the run succeeds, we cannot tell what the parties keep there.
  }

  v1::Request message;
  v1::Request::Run& run = *message.mutable_run();
  run.set_digest(std::string(reinterpret_cast<const char*>(digest.data()), digest.size()));
  run.set_slot(slot - slots_.begin());
  run.set_graph_bytes(graph.size());
  run.set_profile(request.profile);
  for (const std::string& state : request.release) run.add_release(state);

  std::vector<RunReport> reports;
  converse([&] {
    for (MessageStream& to : streams_) {
      to.write(message);
      to.write(std::as_bytes(std::span(graph)));
      to.flush();
    }
    for (const Party party : all_parties) {
      reports.push_back(read_report(stream(party), read_reply(party).report()));
    }
  });
  *slot = {.digest = digest, .last_run = ++runs_};
  return reports;
}

std::optional<Metadata> PartyClient::checkpoint(const CheckpointRequest& request) {
  converse([&] {
    for (MessageStream& to : streams_) {
      write_checkpoint(to, request);
      to.flush();
    }
    for (const Party party : all_parties) read_reply(party);
  });
  return read_loaded(replies_.front());
}

const v1::Reply& PartyClient::read_reply(Party party) {
  stream(party).flush();
  stream(party).read(replies_.emplace_back());
  return replies_.back();
}

void PartyClient::converse(const std::function<void()>& exchange) {
  if (broken_) throw PeerError(*broken_);
  replies_.clear();
  try {
    const auto turn = endpoint_.turn();
    exchange();
  } catch (const PeerError& error) {
    broken_ = error.what();
    throw;
  } catch (const std::exception& error) {
    broken_ = fmt::format("an earlier call broke off ({}); start a new session", error.what());
    throw;
  }
  std::vector<v1::Reply::Failure> failures;
  for (const v1::Reply& reply : replies_) {
    if (reply.has_failure()) failures.push_back(reply.failure());
  }
  throw_root_cause(failures);
}

// Nothing can be done without all three, so the loss of any ends every wait.
void PartyClient::wait() {
  for (const Party party : all_parties) {
    const std::optional<StreamEnd>& end = stream(party).stream().end();
    if (!end) continue;
    if (end->cause != StreamEnd::Cause::lost || !diagnose_) throw_end(services_, party, *end);
    throw PeerError(fmt::format("lost {}: {}; start a new session", services_.describe(party),
                                diagnose_(party)));
  }
  endpoint_.poll(std::chrono::hours(1));
}

}  // namespace mpc
