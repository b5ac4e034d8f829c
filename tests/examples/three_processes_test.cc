#include <gtest/gtest.h>

#include <array>

#include "cli/process.h"
#include "mpc/network/reserved_port.h"

namespace mpc {
namespace {

using Ports = std::array<ReservedPort, 3>;

void init(const DataFolder& cluster, const Ports& ports) {
  const std::string hosts = to_string(ports[0].address()) + "," + to_string(ports[1].address()) +
                            "," + to_string(ports[2].address());
  const Outcome outcome = tercet({"init", cluster.path(), "--hosts", hosts});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
}

Process start_party(const DataFolder& cluster, const std::string& party, const std::string& file) {
  return Process({EXAMPLE_PARTY, cluster.path(party + "/party.toml"), TERCET_DIABETES "/" + file});
}

TEST(ThreeProcesses, TrainTogetherAndOnlyTheRegistryLearnsTheLoss) {
  const DataFolder cluster;
  const Ports ports;
  init(cluster, ports);
  Process clinic = start_party(cluster, "party0", "clinic.csv");
  Process lab = start_party(cluster, "party1", "lab.csv");
  const Outcome registry = start_party(cluster, "party2", "registry.csv").wait();

  ASSERT_EQ(registry.status, 0) << registry.err;
  EXPECT_NEAR(std::stod(registry.out), 2859.6963, 2.85);
  for (const Outcome& other : {clinic.wait(), lab.wait()}) {
    EXPECT_EQ(other.status, 0) << other.err;
    EXPECT_EQ(other.out, "");
  }
}

}  // namespace
}  // namespace mpc
