#include "daemon/server/daemon.h"

#include <pthread.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <future>
#include <memory>

#include "daemon/jobs/coordinator.h"
#include "daemon/server/client_service.h"
#include "daemon/server/housekeeper.h"
#include "mpc/io/atomic_file.h"
#include "mpc/network/grpc/grpc_server.h"

namespace mpc::daemon {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_threads = 1024;

// The usual soft limit of 1,024 is less than a daemon's own limits on calls and jobs need.
void take_all_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Daemon {
 public:
  explicit Daemon(const std::string& party_toml) : settings_(party_toml) {
    const auto follow = [this](std::shared_ptr<Endpoint> endpoint) {
      if (config_->self != 0)
        start([this, endpoint = std::move(endpoint)] { connector_.follow(endpoint); });
    };
    const auto serve = [this](std::shared_ptr<Endpoint> endpoint) {
      start([this, endpoint = std::move(endpoint)] { clients_.serve(*endpoint); });
    };
    server_.emplace(
        config_->identity, config_->listen,
        GrpcServer::Line{[this](const IncomingStream& call) { return noted(screen_link(call)); },
                         follow},
        GrpcServer::Line{
            [this](const IncomingStream& call) { return noted(clients_.screen(call)); }, serve});
    log_event("listening", {{"party", config_->cluster.describe(config_->self)},
                            {"address", to_string(config_->listen)},
                            {"release", TERCET_VERSION}});
    threads_.start([this] { coordinator_.run(); });
  }

  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  // Every link set has a call at this server, so ending the calls ends each job at its next
  // message.
  ~Daemon() {
    coordinator_.stop();
    connector_.stop();
    store_.database.nudge();
    server().shut_down();
    threads_.join();
  }

 private:
  GrpcServer& server() { return server_.value(); }

  void start(std::function<void()> work) noexcept {
    try {
      threads_.start(std::move(work));
    } catch (const std::exception&) {
      metrics_.count_refusal();  // Its caller sees the call end.
    }
  }

  std::optional<StreamEnd> screen_link(const IncomingStream& call) {
    const std::optional<Certificate> certificate = call.certificate();
    const std::optional<std::string> objection =
        certificate ? settings_.current()->cluster.objection(*certificate, config_->self.previous())
                    : "it has no certificate";
    if (objection) return StreamEnd{StreamEnd::Cause::refused, *objection};
    if (config_->self == 0 ? !connector_.is_leading(call.links_id())
                           : threads_.count() >= most_threads) {
      return StreamEnd{.detail = "no link is expected now"};
    }
    return std::nullopt;
  }

  // Anyone can call, so a flood must not fill the log.
  std::optional<StreamEnd> noted(std::optional<StreamEnd> refusal) {
    if (!refusal || refusal->cause == StreamEnd::Cause::lost) return refusal;
    metrics_.count_refusal();
    if (std::exchange(last_refusal_, now()) != now())
      log_warning("call refused", {{"cause", refusal->detail}});
    return refusal;
  }

  Settings settings_;
  std::shared_ptr<const PartyConfig> config_ = settings_.current();
  Store store_{*config_};
  WriteLock sole_daemon_{config_->store / "daemon.lock"};
  Housekeeper housekeeper_{store_};
  Metrics metrics_{config_->metrics};
  Budget budget_;
  PeerConnector connector_{settings_, [this] { return server().next_link_endpoint(); }};
  Services services_{settings_, store_, connector_, budget_, metrics_};
  Threads threads_;
  Coordinator coordinator_{services_, threads_,
                           [this](bool linked) { server().set_serving(linked); }};
  ClientService clients_{services_, coordinator_};
  std::int64_t last_refusal_ = 0;
  std::optional<GrpcServer> server_;
};

}  // namespace

void run_party(const std::string& party_toml) {
  if (!is_party_config(party_toml))
    throw InputError(party_toml + " is a client's file; give --config a party.toml");
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGTERM);
  sigaddset(&stops, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);

  take_all_descriptors();
  auto daemon = std::make_unique<Daemon>(party_toml);
  int signal = 0;
  sigwait(&stops, &signal);
  log_event("stopping");
  const std::future<void> stopped = std::async(std::launch::async, [&] { daemon.reset(); });
  if (stopped.wait_for(20s) == std::future_status::ready) {
    log_event("stopped");
    return;
  }
  // A job is deep in a kernel. The store is whole at every moment, so nothing is lost.
  log_event("stopped", {{"abandoned", "a job that was computing"}});
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace mpc::daemon
