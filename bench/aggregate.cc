#include "bench/aggregate.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <future>
#include <thread>

#include "bench/trial_daemons.h"
#include "daemon/store/store.h"
#include "federated/contributor/contribution.h"
#include "federated/contributor/uplink.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc::bench {
namespace {

constexpr std::int64_t integers_each = 100;
constexpr std::int64_t largest_integer = 1000;
constexpr std::int64_t most_connections = 4;
constexpr const char* population = "default";

std::string contributor_name(std::int64_t number) { return fmt::format("c{}", number); }

federated::Words integers_of(std::int64_t contributor) {
  federated::Words values(integers_each);
  for (std::int64_t i = 0; i < integers_each; ++i)
    values[i] = (contributor * (2 * i + 1) + i * i) % (largest_integer + 1);
  return values;
}

// Every contributor has a key of its own. The first few also have a certificate, and send for the
// rest as `Contributor::contribute_for` does.
struct Crowd {
  explicit Crowd(std::int64_t size) {
    for (std::int64_t i = 0; i < size; ++i) {
      if (i >= most_connections) {
        keys.push_back(SigningKey::generate());
      } else {
        keys.emplace_back(hosts.emplace_back(Identity::generate(contributor_name(i))));
      }
    }
  }

  void enrol(const std::string& party_toml) const {
    daemon::Store store(load_party_config(party_toml));
    store.database.transaction([&] {
      for (std::int64_t i = 0; i < std::ssize(keys); ++i) {
        const std::string fingerprint =
            i < std::ssize(hosts) ? hosts[i].certificate().fingerprint() : "none";
        store.roster.add(population, {contributor_name(i), keys[i].public_key(), fingerprint,
                                      daemon::now() + 86'400});
      }
    });
  }

  std::vector<Identity> hosts;
  std::vector<SigningKey> keys;
};

std::string await_round(federated::Uplink& uplink) {
  for (int tries = 0; tries < 6000; ++tries) {
    for (const tercet::v1::Task& task : uplink.check_in({})) return task.round();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw Error("aggregate: the round did not open; please report this as a bug");
}

void contribute_in_turn(federated::Uplink& uplink, const std::string& round, const Crowd& crowd,
                        std::int64_t first) {
  const tercet::v1::Offer offer = uplink.offer(round).value();
  const federated::Stages stages = federated::decode_stages(offer.computation());
  const std::unique_ptr<RandomStream> random = aes_stream(random_key());
  federated::Worker worker(stages, {}, *random);
  std::vector<federated::Parts> contributions;
  for (std::int64_t i = first; i < std::ssize(crowd.keys);) {
    const std::string name = contributor_name(i);
    contributions.push_back(
        federated::split_words(worker.contribution({{"", Array(integers_of(i))}}, name), *random));
    federated::sign_parts(contributions.back(), round, name, crowd.keys[i]);
    i += std::ssize(crowd.hosts);
    if (contributions.size() < federated::contributions_at_once(stages) &&
        i < std::ssize(crowd.keys))
      continue;
    if (std::ranges::count(uplink.upload(round, contributions), Receipt::stored) !=
        std::ssize(contributions))
      throw Error("aggregate: a contribution was not stored; please report this as a bug");
    contributions.clear();
  }
}

}  // namespace

Measurement measure_aggregate(std::int64_t size, LinkKind link) {
  TrialDaemons daemons(link);
  const Crowd crowd(size);
  for (const Party party : all_parties) {
    std::ofstream(daemons.config(party), std::ios::app)
        << fmt::format("[[population]]\nname = '{}'\nmin_contributors = {}\n", population, size);
    crowd.enrol(daemons.config(party));
  }
  daemons.start();

  const Tensor values = contributor_input("values", {integers_each},
                                          {.bounds = {0, largest_integer}, .kind = Kind::integer});
  const FederatedComputation total("bench/aggregate",
                                   Program("total").reveal("total", federated_sum(values)),
                                   {.min_contributors = size});
  Session session = Session::connect(daemons.client_config());
  const std::string job =
      session.submit(total.job({.deadline = std::chrono::hours(24), .target = size}));
  const Cluster cluster = load_client_config(daemons.client_config()).cluster;
  std::vector<std::unique_ptr<federated::Uplink>> uplinks;
  std::string round;
  for (const Identity& host : crowd.hosts)
    round = await_round(
        *uplinks.emplace_back(std::make_unique<federated::Uplink>(cluster, host, population)));

  const auto start = std::chrono::steady_clock::now();
  std::vector<std::future<void>> senders;
  senders.reserve(uplinks.size());
  for (std::int64_t i = 0; i < std::ssize(uplinks); ++i)
    senders.push_back(std::async(std::launch::async,
                                 [&, i] { contribute_in_turn(*uplinks[i], round, crowd, i); }));
  for (std::future<void>& sender : senders) sender.get();
  const Results results = session.wait(job);
  Cost cost = results.cost();
  cost.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  federated::Words expected(integers_each);
  for (std::int64_t i = 0; i < size; ++i)
    std::ranges::transform(expected, integers_of(i), expected.begin(), std::plus());
  if (results.at("total") != Array(expected))
    throw Error("aggregate: the total is wrong; please report this as a bug");
  return {.cost = cost, .party_memory = daemons.peak_memory()};
}

}  // namespace mpc::bench
