#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <csignal>
#include <optional>

#include "cli/process.h"
#include "mpc/cluster/trial_cluster.h"
#include "mpc/network/reserved_port.h"
#include "support/link_kinds.h"
#include "support/scratch_folder.h"

namespace mpc {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

// Three processes that each call Session::join.
class JoinedProcesses : public testing::TestWithParam<LinkKind> {
 protected:
  JoinedProcesses() {
    TrialClusterOptions options{.hosts = {}, .link = GetParam()};
    for (const ReservedPort& port : ports_) options.hosts.push_back(to_string(port.address()));
    write_trial_cluster(folder_.path(), options);
  }

  Process& start(int party) {
    const auto config = folder_.path() / ("party" + std::to_string(party)) / "party.toml";
    return parties_.at(party).emplace(std::vector<std::string>{ENDLESS_SESSION, config});
  }

  static bool says(const Process& process, const std::string& text) {
    return eventually([&] {
             return process.err().find(text) != std::string::npos || !is_running(process.id());
           }) &&
           is_running(process.id());
  }

  void expect_others_to_name(int victim, int signal) {
    for (int party = 0; party < 3; ++party) start(party);
    for (const auto& party : parties_) ASSERT_TRUE(says(*party, "running")) << party->err();
    const auto struck = std::chrono::steady_clock::now();
    kill(parties_.at(victim)->id(), signal);
    for (const int other : {(victim + 1) % 3, (victim + 2) % 3}) {
      const Outcome outcome = parties_.at(other)->wait();
      EXPECT_EQ(outcome.status, 1);
      EXPECT_THAT(outcome.err, AllOf(HasSubstr("PeerError: "), HasSubstr("lost the link to party " +
                                                                         std::to_string(victim))));
    }
    EXPECT_LT(std::chrono::steady_clock::now() - struck, 30s);
  }

  std::array<ReservedPort, 3> ports_;
  ScratchFolder folder_;
  std::array<std::optional<Process>, 3> parties_;
};
INSTANTIATE_FOR_EACH_LINK(JoinedProcesses);

TEST_P(JoinedProcesses, AnEarlyOneSaysForWhomItWaitsAndThenAllThreeGetTheResult) {
  const Process& early = start(2);
  ASSERT_TRUE(says(early, "party 2 (party2) is waiting for party 0 (party0)")) << early.err();
  start(1);
  start(0);
  for (const auto& party : parties_) EXPECT_TRUE(says(*party, "running")) << party->err();
}

TEST_P(JoinedProcesses, KillingOneEndsTheOthers) { expect_others_to_name(0, SIGKILL); }

TEST_P(JoinedProcesses, StoppingOneEndsTheOthersWithinThePromisedTime) {
  expect_others_to_name(1, SIGSTOP);
}

}  // namespace
}  // namespace mpc
