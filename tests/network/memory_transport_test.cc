#include "mpc/network/memory_transport.h"

#include "network/transport_contract.h"

namespace mpc {
namespace {

INSTANTIATE_TEST_SUITE_P(Network, TransportContract, testing::Values(memory_network),
                         [](const auto& /*info*/) { return "Memory"; });

}  // namespace
}  // namespace mpc
