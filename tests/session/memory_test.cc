// Runs that do not fit the machine.
#include <gmock/gmock.h>

#include "mpc/engine/memory_room.h"
#include "mpc/session/joined_party.h"
#include "mpc/session/session_impl.h"
#include "mpc/session/simulation.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/scratch_folder.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

Tensor shared_ones(Session& session, std::size_t count) {
  return session.share(std::vector(session.owns(0) ? count : 0, 1.0),
                       {.owner = 0, .fraction_bits = 16});
}

Tensor outer_square(const Tensor& x) { return matmul(reshape(x, {-1, 1}), reshape(x, {1, -1})); }

// Its 2^38 elements would take terabytes.
void expect_refused_and_still_working(Session& session) {
  const Tensor x = shared_ones(session, 1 << 19);
  EXPECT_THAT([&] { session.reveal(outer_square(x), {.to = {0}}); },
              fails_with<LimitError>("needs", "GB of memory", "work in batches"));
  EXPECT_EQ(session.reveal(sum(x), {.to = {0, 1, 2}}).item(), 1 << 19);
}

TEST(Memory, ARunThatCannotFitIsRefusedBeforeItStartsInEachKindOfSession) {
  for (const auto& start : std::vector<std::function<Session()>>{
           [] { return Session::simulate(); }, [] { return Session::simulate({.check = true}); },
           [] { return Session::cleartext(); }, [] { return Session::local(); }}) {
    Session session = start();
    expect_refused_and_still_working(session);
  }
  simulate_parties(expect_refused_and_still_working);
}

TEST(Memory, OnePartyThatLacksItStopsAllThreeAndTheSessionGoesOn) {
  std::array<EngineOptions, 3> engines;
  engines[1].neighbours = {.on_host = 1 << 30, .in_process = 1 << 30};
  std::array<std::unique_ptr<Transport>, 3> ends = memory_network();
  on_three_threads([&](Party party) {
    const int i = party.number();
    Session session(std::make_unique<Session::Impl>(
        std::make_unique<JoinedParty>(std::move(ends[i]), std::move(engines[i]))));
    const Tensor x = shared_ones(session, 1500);
    EXPECT_THAT([&] { session.reveal(outer_square(x), {.to = {0}}); },
                fails_with<LimitError>("memory", "party 1"));
    EXPECT_EQ(session.reveal(sum(x), {.to = {0, 1, 2}}).item(), 1500);
  });
}

TEST(Memory, WhatIsFreeIsTheLeastThatTheHostAndEachControlGroupLeave) {
  const ScratchFolder root;
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    replace_with(root.path() / name, text);
  };
  write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:    100 kB\nSwapFree: 20 kB\n");
  EXPECT_EQ(free_memory(root.path()), 120 * 1024);

  write("proc/self/cgroup", "0::/pod/task\n");
  write("sys/fs/cgroup/pod/task/memory.max", "max\n");
  EXPECT_EQ(free_memory(root.path()), 120 * 1024);
  write("sys/fs/cgroup/pod/memory.max", "50000\n");
  write("sys/fs/cgroup/pod/memory.current", "30000\n");
  write("sys/fs/cgroup/pod/memory.stat", "anon 29000\ninactive_file 700\nactive_file 300\n");
  EXPECT_EQ(free_memory(root.path()), 21000);

  write("proc/self/cgroup", "5:cpu:/pod\n4:memory:/outside/the/container\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "4000\n");
  write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
  EXPECT_EQ(free_memory(root.path()), 5500);
}

}  // namespace
}  // namespace mpc::testing
