#include "mpc/runtime/service/party_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "mpc/graph/serialize.h"
#include "mpc/network/endpoint.h"
#include "mpc/runtime/inputs.h"
#include "mpc/runtime/outsider.h"
#include "mpc/runtime/service/daemon_client.h"
#include "mpc/runtime/service/party_wire.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace v1 = tercet::v1;
using namespace std::chrono_literals;

class PartyClient final : public Parties {
 public:
  // With `attach`, the parties are daemons.
  PartyClient(Cluster services, const Identity& client, LossDiagnosis diagnose,
              std::optional<v1::Question> attach = {})
      : services_(std::move(services)), diagnose_(std::move(diagnose)), endpoint_(client, {}) {
    if (attach) daemons_.emplace(services_, client);
    converse([&] {
      for (const Party party : all_parties) {
        const auto check = [cluster = services_, party](const Certificate& certificate) {
          return cluster.objection(certificate, party);
        };
        streams_.emplace_back(
            endpoint_.dial(services_[party].address, daemons_ ? ask_method : drive_method, check),
            [this] { wait(); });
      }
      for (const Party party : all_parties) {
        if (!attach) break;
        attach->set_party(party.number());
        stream(party).write(*attach);
        stream(party).flush();
      }
      for (const Party party : all_parties) read_reply(party);
    });
  }

  std::optional<Party> self() const override { return std::nullopt; }
  DaemonClient* daemons() override { return daemons_ ? &*daemons_ : nullptr; }

  TableInfo inspect(Party owner, const std::string& path, const CsvFormat& format) override {
    v1::Request request;
    request.mutable_inspect()->set_path(path);
    *request.mutable_inspect()->mutable_format() = encode_format(format);
    converse([&] {
      stream(owner).write(request);
      read_reply(owner);
    });
    return read_table(replies_.front().table());
  }

  void feed(Party party, const Feed& feed) override {
    if (daemons_ && feed.type.secret) {
      feed_daemons(party, feed);
      return;
    }
    converse([&] {
      write_feed(stream(party), party, feed);
      read_reply(party);
    });
  }

  std::vector<RunReport> run(const RunRequest& request) override {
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

  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override {
    converse([&] {
      for (MessageStream& to : streams_) {
        write_checkpoint(to, request);
        to.flush();
      }
      for (const Party party : all_parties) read_reply(party);
    });
    return read_loaded(replies_.front());
  }

 private:
  struct Slot {
    std::optional<Digest> digest;
    std::uint64_t last_run = 0;
  };

  // No daemon may see the client's values, and all three must hear of a dataset.
  void feed_daemons(Party owner, const Feed& feed) {
    std::array<Feed, 3> feeds{feed, feed, feed};
    if (std::holds_alternative<Array>(feed.source)) {
      const std::array shares = split_values(checked_values(feed), feed.type.fraction_bits);
      for (std::size_t i = 0; i < feeds.size(); ++i) feeds[i].source = shares[i];
    }
    converse([&] {
      for (const Party party : all_parties) {
        write_feed(stream(party), owner, feeds[party.number()]);
        stream(party).flush();
      }
      for (const Party party : all_parties) read_reply(party);
    });
  }

  MessageStream& stream(Party party) { return streams_[party.number()]; }

  const v1::Reply& read_reply(Party party) {
    stream(party).flush();
    stream(party).read(replies_.emplace_back());
    return replies_.back();
  }

  // Runs one exchange of requests and replies, then throws the error that those replies hold, if
  // any. An exchange that breaks off leaves the streams in mid-message, beyond further use.
  void converse(const std::function<void()>& exchange) {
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
  void wait() {
    for (const Party party : all_parties) {
      const std::optional<StreamEnd>& end = stream(party).stream().end();
      if (!end) continue;
      if (end->cause != StreamEnd::Cause::lost || !diagnose_) throw_end(services_, party, *end);
      throw PeerError(fmt::format("lost {}: {}; start a new session", services_.describe(party),
                                  diagnose_(party)));
    }
    endpoint_.poll(1h);
  }

  Cluster services_;
  LossDiagnosis diagnose_;
  Endpoint endpoint_;
  std::optional<DaemonClient> daemons_;
  std::vector<MessageStream> streams_;
  std::vector<v1::Reply> replies_;  // Of the latest exchange.
  std::optional<std::string> broken_;
  std::array<Slot, graph_slots> slots_;
  std::uint64_t runs_ = 0;
};

}  // namespace

std::unique_ptr<Parties> connect_parties(const Cluster& services, const Identity& client,
                                         LossDiagnosis diagnose) {
  return std::make_unique<PartyClient>(services, client, std::move(diagnose));
}

std::unique_ptr<Parties> attach_to_daemons(const Cluster& cluster, const Identity& client) {
  v1::Question attach;
  attach.set_version(daemon_protocol_version);
  attach.set_attach(new_id());
  return std::make_unique<PartyClient>(cluster, client, nullptr, attach);
}

}  // namespace mpc
