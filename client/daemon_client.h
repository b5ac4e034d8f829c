#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mpc/network/cluster.h"
#include "mpc/network/grpc/endpoint.h"
#include "mpc/session/remote/message_stream.h"
#include "tercet/v1/daemon.pb.h"

namespace mpc {

inline constexpr const char* ask_method = "/tercet.v1.Daemon/Ask";
/// Raise it with any change to daemon.proto or party.proto that an older peer or client could
/// misread.
inline constexpr std::uint32_t daemon_protocol_version = 2;

/// 16 random hexadecimal digits.
std::string new_id();

/// One client's calls to the three daemons. A call that has been lost is made again by the next
/// question.
class DaemonClient {
 public:
  using Question = tercet::v1::Question;
  using Answer = tercet::v1::Answer;

  DaemonClient(Cluster cluster, const Identity& identity)
      : cluster_(std::move(cluster)), endpoint_(identity, {}) {}

  const Cluster& cluster() const { return cluster_; }

  /// Asks each of `parties` its question, all at once. A call that fails is an answer with that
  /// `failure`.
  std::vector<Answer> ask_each(const std::vector<Party>& parties,
                               const std::function<Question(Party)>& question);
  /// Asks all three the same.
  std::vector<Answer> try_all(const Question& question);
  /// The same, but throws the root cause of any failures.
  std::vector<Answer> ask_all(const Question& question);
  /// Whether a party turned the last call away because it had too many.
  bool met_busy_party();
  /// Ends the calls.
  void hang_up();

 private:
  MessageStream& stream(Party party);

  Cluster cluster_;
  Endpoint endpoint_;
  std::array<std::optional<MessageStream>, 3> streams_;
};

/// Throws the root cause of the failures among `answers`, if there are any.
void require_success(const std::vector<tercet::v1::Answer>& answers);

}  // namespace mpc
