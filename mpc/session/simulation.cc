#include "mpc/session/simulation.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "mpc/core/digest.h"
#include "mpc/session/inspect/checked_parties.h"
#include "mpc/session/joined_party.h"
#include "mpc/session/session_impl.h"
#include "tercet/error.h"

namespace mpc {
namespace {

class SimulatedParties final : public Parties {
 public:
  SimulatedParties(std::array<EngineOptions, 3> engines, NetworkFactory network)
      : engines_{Engine(0, std::move(engines[0])), Engine(1, std::move(engines[1])),
                 Engine(2, std::move(engines[2]))},
        network_(std::move(network)) {}

  std::optional<Party> self() const override { return std::nullopt; }
  TableInfo inspect(Party /*owner*/, const std::string& path, const CsvFormat& format) override {
    return inspect_table(path, format);
  }
  void feed(Party party, const Feed& feed) override { engines_[party.number()].feed(feed); }

  std::vector<RunReport> run(const RunRequest& request) override {
    return at_each(&Engine::run, request);
  }
  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override {
    return at_each(&Engine::checkpoint, request).front();
  }

 private:
  template <class Result, class Request>
  std::vector<Result> at_each(Result (Engine::*call)(Transport&, const Request&),
                              const Request& request) {
    std::array<std::unique_ptr<Transport>, 3> ends = network_();
    std::vector<Result> results(3);
    on_three_threads([&](Party party) {
      const std::unique_ptr<Transport> transport = std::move(ends[party.number()]);
      results[party.number()] = (engines_[party.number()].*call)(*transport, request);
    });
    return results;
  }

  std::array<Engine, 3> engines_;
  NetworkFactory network_;
};

std::unique_ptr<RandomStream> seeded_stream(std::string_view purpose, std::uint64_t seed) {
  return aes_stream(key_from(Hasher(purpose).integer(static_cast<std::int64_t>(seed)).finish()));
}

}  // namespace

std::unique_ptr<RandomStream> simulated_draws(std::optional<std::uint64_t> seed) {
  return seed ? seeded_stream("tercet.v1 simulated draws", *seed) : aes_stream(random_key());
}

std::array<EngineOptions, 3> simulated_engines(const SimulateOptions& options) {
  std::array<EngineOptions, 3> engines;
  for (EngineOptions& engine : engines) engine.neighbours = {.on_host = 3, .in_process = 3};
  if (!options.seed) return engines;
  const std::unique_ptr<RandomStream> root = seeded_stream("tercet.v1 simulation", *options.seed);
  for (EngineOptions& engine : engines) engine.entropy = root->fork();
  return engines;
}

void on_three_threads(const std::function<void(Party)>& body) {
  std::mutex mutex;
  std::exception_ptr first_cause;
  std::exception_ptr first_peer_error;
  const auto keep_if_first = [&](std::exception_ptr& first) {
    const std::scoped_lock lock(mutex);
    if (!first) first = std::current_exception();
  };
  const auto guarded = [&](Party party) {
    try {
      body(party);
    } catch (const PeerError&) {
      keep_if_first(first_peer_error);
    } catch (...) {
      keep_if_first(first_cause);
    }
  };
  {
    const std::jthread one(guarded, Party(1));
    const std::jthread two(guarded, Party(2));
    guarded(0);
  }
  if (first_cause) std::rethrow_exception(first_cause);
  if (first_peer_error) std::rethrow_exception(first_peer_error);
}

Session simulate_with(std::array<EngineOptions, 3> engines, NetworkFactory network) {
  return Session(std::make_unique<Session::Impl>(
      std::make_unique<SimulatedParties>(std::move(engines), std::move(network))));
}

Session Session::simulate(const SimulateOptions& options) {
  std::unique_ptr<Parties> parties =
      std::make_unique<SimulatedParties>(simulated_engines(options), memory_network);
  if (options.check) {
    parties = checked_parties(std::move(parties),
                              {options.absolute_tolerance, options.relative_tolerance});
  }
  const bool reproduced = options.seed || options.check;
  return Session(std::make_unique<Impl>(std::move(parties),
                                        reproduced ? simulated_draws(options.seed) : nullptr));
}

void simulate_parties(const std::function<void(Session&)>& body, const SimulateOptions& options) {
  if (options.check) {
    throw InputError(
        "simulate_parties has no check mode, since no party sees every value: use "
        "Session::simulate({.check = true})");
  }
  std::array<EngineOptions, 3> engines = simulated_engines(options);
  std::array<std::unique_ptr<Transport>, 3> ends = memory_network();
  on_three_threads([&](Party party) {
    Session session(std::make_unique<Session::Impl>(std::make_unique<JoinedParty>(
        std::move(ends[party.number()]), std::move(engines[party.number()]))));
    body(session);
  });
}

}  // namespace mpc
