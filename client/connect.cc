#include <array>
#include <memory>

#include "client/daemon_client.h"
#include "mpc/cluster/config.h"
#include "mpc/engine/inputs.h"
#include "mpc/engine/outsider.h"
#include "mpc/session/remote/party_client.h"
#include "mpc/session/session_impl.h"
#include "tercet/session.h"

namespace mpc {
namespace {

PartyClient::Greeting attaching(const std::string& session) {
  return [session](Party party, MessageStream& stream) {
    tercet::v1::Question attach;
    attach.set_version(daemon_protocol_version);
    attach.set_attach(session);
    attach.set_party(party.number());
    stream.write(attach);
    stream.flush();
  };
}

// A new session at three daemons.
class AttachedClient final : public PartyClient {
 public:
  explicit AttachedClient(const ClientConfig& config)
      : PartyClient(config.cluster, config.identity, nullptr, ask_method, attaching(new_id())),
        daemons_(config.cluster, config.identity) {}

  DaemonClient* daemons() override { return &daemons_; }

  // No daemon may see the client's values, and all three must hear of a dataset.
  void feed(Party owner, const Feed& feed) override {
    if (!feed.type.secret) {
      PartyClient::feed(owner, feed);
      return;
    }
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

 private:
  DaemonClient daemons_;
};

}  // namespace

Session Session::connect(const std::string& client_toml) {
  return Session(
      std::make_unique<Impl>(std::make_unique<AttachedClient>(load_client_config(client_toml))));
}

}  // namespace mpc
