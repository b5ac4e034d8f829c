#include <arpa/inet.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "daemon/counting_job.h"
#include "mpc/cluster/config.h"
#include "mpc/network/grpc/endpoint.h"
#include "support/files.h"

namespace mpc::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// A HealthCheckResponse is field 1 with the status, which a Stream takes for a control.
bool is_serving(const ClientConfig& client, Party party) {
  Endpoint endpoint(client.identity, {});
  const auto turn = endpoint.turn();
  const std::shared_ptr<Stream> watch =
      endpoint.dial(client.cluster[party].address, "/grpc.health.v1.Health/Check",
                    [](const Certificate&) { return std::nullopt; });
  watch->send_control("");
  for (;; endpoint.poll(1s)) {
    if (const std::optional<std::string> response = watch->take_control())
      return response == "\x08\x01";
    if (watch->end()) throw std::runtime_error("no health service: " + watch->end()->detail);
  }
}

TEST(Operations, HealthMetricsAndLogsFollowTheLinksAndHoldNoSecret) {
  Daemons daemons({.allow_all = true, .start = false});
  const ReservedPort metrics;
  const std::string text = read_file(daemons.config("lab"));
  std::ofstream(daemons.config("lab")) << "metrics = '" << to_string(metrics.address()) << "'\n"
                                       << text;
  for (const int party : {2, 1, 0}) daemons.start(party);
  daemons.await_ready();
  const ClientConfig alice = load_client_config(daemons.config("alice"));
  EXPECT_TRUE(is_serving(alice, 1));

  daemons.add("lab", "secret", "x\n7654321\n");
  EXPECT_THAT(daemons.run("alice", {"reveal", "lab:secret"}).out, HasSubstr("7654321"));
  const auto scrape = [&] {
    return Process({"curl", "--silent", "--noproxy", "*",
                    "http://" + to_string(metrics.address()) + "/metrics"})
        .wait()
        .out;
  };
  ASSERT_TRUE(
      eventually([&] { return scrape().find("outcome=\"done\"} 1") != std::string::npos; }));
  EXPECT_THAT(scrape(), AllOf(HasSubstr("\ntercet_ready 1"),
                              HasSubstr("tercet_job_attempts_total{outcome=\"done\"} 1")));
  daemons.stop(2, SIGTERM);
  EXPECT_TRUE(eventually([&] { return !is_serving(alice, 1); }));
  EXPECT_TRUE(eventually([&] { return scrape().find("\ntercet_ready 0") != std::string::npos; }));

  const Outcome ended = daemons.stop(1, SIGTERM);
  EXPECT_THAT(ended, ends_with(0, "job done"));
  EXPECT_THAT(ended.err + ended.out, Not(HasSubstr("7654321")));
  std::istringstream lines(ended.err);
  for (std::string line; std::getline(lines, line);)
    EXPECT_TRUE(nlohmann::json::parse(line).contains("time")) << line;
}

TEST(Operations, AMistakeInTheConfigurationIsNamedAndHarmsNoRunningDaemon) {
  const Daemons daemons;
  EXPECT_THAT(daemons.run("lab", {"party"}), ends_with(2, "already"));
  const std::string text = read_file(daemons.config("lab"));
  std::ofstream(daemons.config("lab")) << "max_jobs = 'many'\n" << text;
  EXPECT_THAT(daemons.run("lab", {"party"}), ends_with(2, "lab/party.toml", "max_jobs"));
  daemons.must("alice", {"status"});
  EXPECT_THAT(daemons.process(1).err(),
              AllOf(HasSubstr("configuration not reloaded"), HasSubstr("max_jobs")));
}

struct Usage {
  std::int64_t kilobytes = 0;
  std::int64_t threads = 0;
  std::int64_t descriptors = 0;
};

Usage usage_of(pid_t process) {
  const std::string folder = "/proc/" + std::to_string(process);
  const std::string status = read_file(folder + "/status");
  const auto count = [&](const char* what) {
    return std::distance(std::filesystem::directory_iterator(folder + what), {});
  };
  return {std::stoll(status.substr(status.find("RssAnon:") + 8)), count("/task"), count("/fd")};
}

TEST(Operations, MemoryThreadsAndDescriptorsStayLevel) {
  if (geteuid() != 0) GTEST_SKIP() << "only root may list the descriptors of a daemon";
  const Daemons daemons({.allow_all = true});
  daemons.add("lab", "numbers", CountingJob::data);
  const auto run = [&](int jobs) {
    std::vector<std::jthread> clients;
    clients.reserve(8);
    for (int i = 0; i < 8; ++i) {
      clients.emplace_back([&] {
        for (int j = 0; j < jobs / 8; ++j) {
          Session session = daemons.connect();
          CountingJob::expect_right(session.wait(session.submit(CountingJob().job(5))), 5);
        }
      });
    }
  };
  const auto usages = [&] {
    return std::array{usage_of(daemons.process(0).id()), usage_of(daemons.process(1).id()),
                      usage_of(daemons.process(2).id())};
  };
  const char* given = std::getenv("TERCET_JOBS");
  const int jobs = given != nullptr ? std::stoi(given) : 80;
  run(jobs / 5);
  std::this_thread::sleep_for(500ms);
  const std::array before = usages();
  run(jobs);
  for (std::size_t party = 0; party < 3; ++party) {
    const Usage& earlier = before.at(party);
    Usage later;
    // gRPC keeps a few threads for its timers, and ends connections in its own time.
    EXPECT_TRUE(eventually([&] {
      later = usages().at(party);
      return later.threads <= earlier.threads + 3 && later.descriptors <= earlier.descriptors + 3;
    }));
#ifndef __SANITIZE_ADDRESS__  // It holds freed memory back, and reports leaks itself.
    EXPECT_LT(later.kilobytes, earlier.kilobytes + 8000);
#endif
    std::cout << "party " << party << ": " << earlier.kilobytes << " to " << later.kilobytes
              << " kB, " << earlier.threads << " to " << later.threads << " threads, "
              << earlier.descriptors << " to " << later.descriptors << " descriptors\n";
  }
}

}  // namespace
}  // namespace mpc::testing
