#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mpc/core/digest.h"
#include "mpc/engine/parties.h"
#include "mpc/network/cluster.h"
#include "mpc/network/grpc/endpoint.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc {

/// Throws the error that says why a call to `party` ended.
[[noreturn]] void throw_end(const Cluster& cluster, Party party, const StreamEnd& end);

/// What is known about why a party's connection ended, such as "its process was killed".
using LossDiagnosis = std::function<std::string(Party)>;

/// Acts for all three parties through their party services. A party's error is thrown with its
/// class and message. After a party is lost, every call throws the same PeerError.
class PartyClient : public Parties {
 public:
  /// Sends a call's first message.
  using Greeting = std::function<void(Party, MessageStream&)>;

  /// Calls `method` at the addresses in `services`, and returns once all three are ready.
  PartyClient(Cluster services, const Identity& client, LossDiagnosis diagnose,
              const char* method = drive_method, const Greeting& greet = nullptr);

  std::optional<Party> self() const override { return std::nullopt; }
  TableInfo inspect(Party owner, const std::string& path, const CsvFormat& format) override;
  void feed(Party party, const Feed& feed) override;
  std::vector<RunReport> run(const RunRequest& request) override;
  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override;

 protected:
  MessageStream& stream(Party party) { return streams_[party.number()]; }
  const tercet::v1::Reply& read_reply(Party party);
  /// Runs one exchange of requests and replies, then throws the error that those replies hold, if
  /// any. An exchange that breaks off leaves the streams in mid-message, beyond further use.
  void converse(const std::function<void()>& exchange);

 private:
  struct Slot {
    std::optional<Digest> digest;
    std::uint64_t last_run = 0;
  };

  void wait();

  Cluster services_;
  LossDiagnosis diagnose_;
  Endpoint endpoint_;
  std::vector<MessageStream> streams_;
  std::vector<tercet::v1::Reply> replies_;  // Of the latest exchange.
  std::optional<std::string> broken_;
  std::array<Slot, graph_slots> slots_;
  std::uint64_t runs_ = 0;
};

}  // namespace mpc
