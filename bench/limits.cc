// Prints what this machine allows, as JSON, for the floors that bench/compare reports.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <memory>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "mpc/core/kernels/ring_matmul.h"
#include "mpc/core/random_stream.h"
#include "mpc/network/grpc/grpc_transport.h"
#include "mpc/network/reserved_port.h"

namespace mpc::bench {
namespace {

// The median of seven, after one to warm up.
double seconds_for(const std::function<void()>& work) {
  work();
  std::array<double, 7> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

struct LinkLimits {
  LinkKind link;
  double round_seconds;
  double bytes_per_second;
};

// In each round a party sends one frame to the party before it and waits for the one after it. No
// scheduler, pad or plan is involved.
double seconds_a_round(Transport& transport, std::size_t bytes, int rounds) {
  const Buffer<std::byte> frame = filled(bytes, std::byte{1});
  const Buffer<std::byte> into(bytes);
  const auto exchange = [&] {
    for (int round = 0; round < rounds; ++round) {
      transport.send(transport.self().previous(), frame);
      transport.receive(transport.self().next(), into.span());
    }
  };
  return seconds_for(exchange) / rounds;
}

LinkLimits measure_as(Party self, const Identity& identity, const Cluster& cluster) {
  const std::unique_ptr<Transport> transport = connect_peers(
      std::make_shared<Endpoint>(identity, EndpointOptions{.listen = cluster[self].address}),
      cluster, self, {.startup_wait = std::chrono::seconds(30)});
  LinkLimits limits{cluster.link(), seconds_a_round(*transport, 8, 1000), 0};
  for (const std::size_t bytes : {max_frame_bytes / 4, max_frame_bytes / 2, max_frame_bytes}) {
    const double seconds = seconds_a_round(*transport, bytes, static_cast<int>((16 << 20) / bytes));
    limits.bytes_per_second =
        std::max(limits.bytes_per_second, 3 * static_cast<double>(bytes) / seconds);
  }
  return limits;
}

using LimitsByLink = std::array<LinkLimits, all_link_kinds.size()>;

// The other two parties are forked before gRPC starts, which would not survive it.
LimitsByLink measure_links() {
  const std::array<ReservedPort, 3> ports;
  const std::array identities{Identity::generate("a"), Identity::generate("b"),
                              Identity::generate("c")};
  const auto member = [&](std::size_t i) {
    return Member{
        .name = "", .address = ports[i].address(), .certificate = identities[i].certificate()};
  };
  const auto measure_each_as = [&](Party self) {
    LimitsByLink limits{};
    std::ranges::transform(all_link_kinds, limits.begin(), [&](LinkKind link) {
      return measure_as(self, identities[self.number()],
                        Cluster({member(0), member(1), member(2)}, link));
    });
    return limits;
  };
  for (const Party party : {1, 2}) {
    const pid_t child = fork();
    if (child < 0) throw Error("cannot start a process");
    if (child > 0) continue;
    measure_each_as(party);
    std::_Exit(EXIT_SUCCESS);
  }
  const LimitsByLink limits = measure_each_as(0);
  while (wait(nullptr) > 0) {
  }
  return limits;
}

double multiply_adds_per_second() {
  constexpr std::size_t n = 512;
  const Buffer<u64> a = aes_stream(random_key())->words<u64>(n * n);
  const Buffer<u64> c(n * n);
  return n * n * n / seconds_for([&] { ring_matmul(a.data(), a.data(), c.data(), {n, n, n}); });
}

double aes_bytes_per_second() {
  constexpr std::size_t passes = 1024;
  const Buffer<std::byte> bytes(std::size_t{1} << 15);
  const std::unique_ptr<RandomStream> stream = aes_stream(random_key());
  const auto draw = [&] {
    for (std::size_t i = 0; i < passes; ++i) stream->fill(bytes.span());
  };
  return static_cast<double>(passes * bytes.size()) / seconds_for(draw);
}

double memory_bytes_per_second() {
  const Buffer<u64> words = filled<u64>(std::size_t{1} << 25, 1);
  const auto read = [all = words.span()] {
    vectorized([all] { all[0] = std::accumulate(all.begin(), all.end(), u64{0}); });
  };
  return static_cast<double>(words.bytes().size()) / seconds_for(read);
}

void print_limits() {
  std::vector<std::string> links;
  for (const LinkLimits& limits : measure_links()) {
    links.push_back(
        fmt::format(R"("{}": {{"round_seconds": {:.4g}, "link_bytes_per_second": {:.4g}}})",
                    name_of(limits.link), limits.round_seconds, limits.bytes_per_second));
  }
  fmt::print(R"({{"links": {{{}}}, )"
             R"("multiply_adds_per_second": {:.4g}, "aes_bytes_per_second": {:.4g}, )"
             R"("memory_bytes_per_second": {:.4g}, "cores": {}}})"
             "\n",
             fmt::join(links, ", "), multiply_adds_per_second(), aes_bytes_per_second(),
             memory_bytes_per_second(), std::thread::hardware_concurrency());
}

}  // namespace
}  // namespace mpc::bench

int main() {
  try {
    mpc::bench::print_limits();
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "tercet_limits: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
