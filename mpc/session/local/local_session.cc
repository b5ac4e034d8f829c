#include "mpc/session/local/local_session.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <memory>
#include <system_error>

#include "mpc/network/link_options.h"
#include "mpc/session/local/find_program.h"
#include "mpc/session/local/local_cluster.h"
#include "mpc/session/local/party_process.h"
#include "mpc/session/remote/party_client.h"
#include "mpc/session/session_impl.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;
namespace v1 = tercet::v1;

fs::path working_directory() {
  std::error_code ignored;
  return fs::current_path(ignored);
}

// Three child processes, and a client of their party services.
class LocalParties final : public Parties {
 public:
  LocalParties(const std::string& program, const LocalOptions& options, const LocalRig& rig)
      : children_{PartyProcess(program), PartyProcess(program), PartyProcess(program)} {
    const Identity identity = Identity::generate("local client");
    v1::LocalCluster cluster;
    cluster.set_in_flight(rig.in_flight);
    cluster.set_direct(options.link == LinkKind::direct);
    cluster.set_client_certificate(identity.certificate().pem());
    for (const Party party : all_parties) {
      const std::string& name = options.names[party.number()];
      v1::LocalCard& card = *cluster.add_cards();
      card = await_card(child(party), describe_party(party, name), program);
      if (rig.reroute) card.set_peer_port(rig.reroute(card.peer_port()));
      if (rig.started) rig.started(child(party).id());
      cluster.add_names(name);
    }
    const Cluster services = local_cluster(cluster, LocalPort::client);
    for (const Party party : all_parties) {
      cluster.set_self(party.number());
      child(party).lifeline().send(cluster.SerializeAsString());
    }
    client_ = std::make_unique<PartyClient>(services, identity,
                                            [this](Party party) { return child(party).fate(); });
  }

  std::optional<Party> self() const override { return std::nullopt; }

  TableInfo inspect(Party owner, const std::string& path, const CsvFormat& format) override {
    return client_->inspect(owner, for_children(path), format);
  }

  void feed(Party party, const Feed& feed) override {
    Feed resolved = feed;
    if (auto* file = std::get_if<ColumnSource>(&resolved.source)) {
      file->path = for_children(file->path);
    }
    client_->feed(party, resolved);
  }

  std::vector<RunReport> run(const RunRequest& request) override { return client_->run(request); }

  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override {
    CheckpointRequest resolved = request;
    resolved.folder = for_children(request.folder);
    return client_->checkpoint(resolved);
  }

 private:
  static v1::LocalCard await_card(PartyProcess& child, const std::string& name,
                                  const std::string& program) {
    const auto refuse = [&](const std::string& cause) {
      return PeerError(fmt::format(
          "{} did not start from {}: {}; set TERCET_PROGRAM to the tercet program of this release",
          name, program, cause));
    };
    const Lifeline& lifeline = child.lifeline();
    const std::optional<std::string> message =
        lifeline.stirs_within(std::chrono::seconds(30)) ? lifeline.receive() : std::nullopt;
    if (!message) throw refuse(child.fate());
    v1::LocalCard card;
    if (!card.ParseFromString(*message) || card.protocol_version() != current_protocol_version) {
      throw refuse("it speaks another version of the protocol");
    }
    return card;
  }

  PartyProcess& child(Party party) { return children_[party.number()]; }

  // The children stay in the folder where they started. While we do too, a path is passed on as
  // written, so that errors quote it as written.
  std::string for_children(const std::string& path) const {
    const fs::path here = working_directory();
    return here == children_directory_ || path.empty() ? path : (here / path).string();
  }

  fs::path children_directory_ = working_directory();
  // The children die first, so that no write to a stopped one holds up the client's end.
  std::unique_ptr<Parties> client_;
  std::array<PartyProcess, 3> children_;
};

}  // namespace

Session local_session(const LocalOptions& options, const LocalRig& rig) {
  return Session(std::make_unique<Session::Impl>(
      std::make_unique<LocalParties>(find_tercet_program(), options, rig)));
}

Session Session::local(const LocalOptions& options) { return local_session(options, {}); }

}  // namespace mpc
