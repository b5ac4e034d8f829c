#include <arpa/inet.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "bench/slow_link.h"
#include "daemon/daemons.h"
#include "mpc/network/listener.h"
#include "support/files.h"

namespace mpc::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;

Descriptor loopback_connection(std::uint16_t port, std::string_view greeting) {
  Descriptor made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(port);
  EXPECT_EQ(connect(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  send(made.get(), greeting.data(), greeting.size(), MSG_NOSIGNAL);
  return made;
}

void start_with_metrics(Daemons& daemons, const Address& address) {
  const std::string text = read_file(daemons.config("lab"));
  std::ofstream(daemons.config("lab")) << "metrics = '" << to_string(address) << "'\n" << text;
  daemons.start(1);
  ASSERT_TRUE(eventually([&] { return !daemons.process(1).err().empty(); }));
  ASSERT_THAT(daemons.process(1).err(), HasSubstr("listening"));
}

std::string page_at(const Address& address, const std::string& path = "/metrics") {
  return Process({"curl", "--silent", "--fail", "--max-time", "25", "--noproxy", "*",
                  "http://" + to_string(address) + path})
      .wait()
      .out;
}

TEST(Ports, ADaemonKeepsServingAfterMoreConnectionsThanItHasDescriptors) {
  rlimit own{};
  getrlimit(RLIMIT_NOFILE, &own);
  own.rlim_cur = own.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &own) != 0 || own.rlim_cur < 1200)
    GTEST_SKIP() << "this user cannot open 1,050 connections";
  DaemonsOptions options{.allow_all = true};
  options.launchers[1] = {"prlimit", "--nofile=1024"};
  const Daemons daemons(options);
  daemons.add("lab", "numbers", "x\n7\n");
  const auto flood = [&](std::string_view greeting) {
    std::vector<Descriptor> held;
    held.reserve(1050);
    while (held.size() < 1050)
      held.push_back(loopback_connection(parse_address(daemons.address(1)).port, greeting));
    std::this_thread::sleep_for(1s);
    return held;
  };
  {
    const std::vector<Descriptor> silent = flood("");
    ASSERT_THAT(daemons.run("alice", {"reveal", "lab:numbers"}).out, HasSubstr("7"));
  }
  flood("\x16");  // The first byte of a TLS handshake.
  daemons.await_ready();
  EXPECT_THAT(daemons.run("alice", {"reveal", "lab:numbers"}).out, HasSubstr("7"));
  EXPECT_THAT(daemons.process(1).err(), ::testing::Not(HasSubstr("Too many open files")));
}

// The first frame takes longer than the 20 s for which a party bears silence.
TEST(Ports, AnUploadOverASlowLinkArrives) {
  const Daemons daemons({.allow_all = true});
  const bench::SlowLink slow(parse_address(daemons.address(1)).port,
                             {.round_trip = 0ms, .bits_per_second = 350e3, .queues_little = true});
  std::string cluster = read_file(daemons.folder().path("alice/cluster.toml"));
  cluster.replace(cluster.find(daemons.address(1)), daemons.address(1).size(),
                  "127.0.0.1:" + std::to_string(slow.port()));
  daemons.folder().write("alice/cluster.toml", cluster);
  std::string text = "x\n";
  for (int row = 0; row < 22'000; ++row) text += "1\n";
  daemons.must("alice", {"share", daemons.folder().write("ones.csv", text), "--name", "ones"});
  EXPECT_THAT(daemons.run("lab", {"datasets", "list"}).out, HasSubstr("alice:ones"));
}

TEST(Ports, MetricsStartAtZeroAndAreServedBesideIdleConnections) {
  Daemons daemons({.start = false});
  const ReservedPort metrics;
  ASSERT_NO_FATAL_FAILURE(start_with_metrics(daemons, metrics.address()));
  std::vector<Descriptor> idle;
  idle.reserve(40);
  while (idle.size() < 40)
    idle.push_back(loopback_connection(metrics.address().port, idle.size() < 20 ? "" : "GET /met"));
  EXPECT_THAT(page_at(metrics.address()),
              AllOf(HasSubstr("\ntercet_job_attempts_total{outcome=\"done\"} 0"),
                    HasSubstr("\ntercet_job_attempts_total{outcome=\"failed\"} 0"),
                    HasSubstr("\ntercet_job_attempts_total{outcome=\"interrupted\"} 0"),
                    HasSubstr("\ntercet_refusals_total 0")));
  EXPECT_EQ(page_at(metrics.address(), "/other"), "");
}

TEST(Ports, MetricsAreServedOnIpv6) {
  if (read_file("/proc/net/if_inet6").find(std::string(31, '0') + "1") == std::string::npos)
    GTEST_SKIP() << "this host has no ::1";
  Daemons daemons({.start = false});
  const ReservedPort reserved;
  const Address address{"::1", reserved.address().port};
  ASSERT_NO_FATAL_FAILURE(start_with_metrics(daemons, address));
  EXPECT_THAT(page_at(address), HasSubstr("\ntercet_ready 0"));
}

// Linux gives root the files under /proc of a process that is not dumpable.
TEST(Ports, ADaemonIsNotDumpable) {
  DaemonsOptions options{.start = false};
  if (getgid() == 0) options.launchers[1] = {"setpriv", "--regid=65534", "--clear-groups"};
  Daemons daemons(options);
  const ReservedPort metrics;
  ASSERT_NO_FATAL_FAILURE(start_with_metrics(daemons, metrics.address()));
  struct stat facts{};
  ASSERT_EQ(stat(("/proc/" + std::to_string(daemons.process(1).id()) + "/status").c_str(), &facts),
            0);
  EXPECT_EQ(facts.st_gid, 0);
}

}  // namespace
}  // namespace mpc::testing
