#include <gmock/gmock.h>
#include <grpcpp/version_info.h>

#include <cstdlib>
#include <thread>

#include "bench/slow_link.h"
#include "network/frames.h"
#include "network/loopback_cluster.h"
#include "network/transport_contract.h"
#include "support/link_kinds.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

Transports grpc_network() { return LoopbackCluster().connect_all(); }

INSTANTIATE_TEST_SUITE_P(Network, TransportContract, testing::Values(grpc_network),
                         [](const auto& /*info*/) { return "Grpc"; });

Transports direct_network() { return LoopbackCluster{LinkKind::direct}.connect_all(); }

INSTANTIATE_TEST_SUITE_P(Direct, TransportContract, testing::Values(direct_network),
                         [](const auto& /*info*/) { return "SetUpOverGrpc"; });

using PeerLinks = testing::TestWithParam<LinkKind>;
INSTANTIATE_FOR_EACH_LINK(PeerLinks);

TEST_P(PeerLinks, PartiesThatComputeForLongerThanTheSilenceLimitStayLinked) {
  LoopbackCluster loopback{GetParam()};
  loopback.silence_limit = 2s;
  const Transports ends = loopback.connect_all();
  std::this_thread::sleep_for(3 * loopback.silence_limit);
  for (const Party party : all_parties) {
    ends[party.number()]->send(party.next(), frame_of("alive"));
    EXPECT_EQ(receive_text(*ends[party.next().number()], party, 5), "alive");
  }
}

// A frame takes longer than either limit to cross from party 0 to party 1, and party 2 waits for
// what follows from it.
TEST_P(PeerLinks, AFrameThatIsStillArrivingIsNeitherSilenceNorAStall) {
  LoopbackCluster loopback{GetParam()};
  // Recent gRPC ends a link on which any ping, even one that only measures it, is not answered
  // within the limit. Here the whole frame is queued ahead of the answer.
  loopback.silence_limit = GRPC_CPP_VERSION_MINOR < 58 ? 4s : 10s;
  loopback.options.stall_limit = 3s;
  const bench::SlowLink slow(loopback.member(1).address.port, {0ms, 1.6e6});
  Member distant = loopback.member(1);
  distant.address.port = slow.port();
  std::array starting{
      loopback.start(0, loopback.listen(0, loopback.identities[0]),
                     Cluster({loopback.member(0), distant, loopback.member(2)}, GetParam())),
      loopback.start(1), loopback.start(2)};
  const Transports ends{starting[0].get(), starting[1].get(), starting[2].get()};

  const std::string text(max_frame_bytes, 'x');
  ends[0]->send(1, frame_of(text));
  std::future<std::string> at_0 = std::async([&] { return receive_text(*ends[0], 1, 4); });
  std::future<std::string> at_2 = std::async([&] { return receive_text(*ends[2], 1, 4); });
  EXPECT_TRUE(receive_text(*ends[1], 0, text.size()) == text);
  for (const Party party : {0, 2}) ends[1]->send(party, frame_of("done"));
  EXPECT_EQ(at_0.get(), "done");
  EXPECT_EQ(at_2.get(), "done");
  EXPECT_THAT([&] { receive_text(*ends[2], 1, 1); },
              ThrowsMessage<Stalled>(HasSubstr("party 1 (lab) has sent nothing")));
}

TEST_P(PeerLinks, AllThreeKeepInFlightTheMostThatOneAsksFor) {
  LoopbackCluster loopback{GetParam()};
  auto first = loopback.start(0);
  auto last = loopback.start(2);
  loopback.options.in_flight = 3 << 20;
  const Transports ends{loopback.start(1).get(), first.get(), last.get()};
  for (const auto& end : ends) EXPECT_EQ(end->in_flight(), 3 << 20);
}

TEST_P(PeerLinks, LinkingAndLeavingLogNothing) {
  testing::internal::CaptureStderr();
  LoopbackCluster{GetParam()}.connect_all();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_P(PeerLinks, IgnoresProxyVariables) {
  const ReservedPort dead_proxy;
  setenv("grpc_proxy", ("http://" + to_string(dead_proxy.address())).c_str(), 1);
  setenv("no_grpc_proxy", "", 1);
  LoopbackCluster loopback{GetParam()};
  loopback.options.startup_wait = 20s;
  EXPECT_NO_THROW(loopback.connect_all());
  unsetenv("grpc_proxy");
  unsetenv("no_grpc_proxy");
}

TEST_P(PeerLinks, ASecondSessionCanFollowOnTheSamePorts) {
  const LoopbackCluster loopback{GetParam()};
  Transports first = loopback.connect_all();
  first[0].reset();
  auto early = loopback.start(0);  // It dials a party that is still in the first session.
  std::this_thread::sleep_for(300ms);
  first = {};
  std::array late{loopback.start(1), loopback.start(2)};
  const Transports second{early.get(), late[0].get(), late[1].get()};
  second[0]->send(1, frame_of("again"));
  EXPECT_EQ(receive_text(*second[1], 0, 5), "again");
}

// As a daemon does when it stops.
TEST(DirectLinks, EndWhenTheAcceptorCutsItsConnections) {
  const LoopbackCluster loopback{LinkKind::direct};
  std::unique_ptr<Endpoint> endpoint = loopback.listen(1, loopback.identities[1]);
  const std::shared_ptr<DirectAcceptor> acceptor = endpoint->options().direct_acceptor;
  std::array starting{loopback.start(0), loopback.start(1, std::move(endpoint), loopback.cluster()),
                      loopback.start(2)};
  const Transports ends{starting[0].get(), starting[1].get(), starting[2].get()};
  acceptor->cut_all();
  EXPECT_THAT([&] { receive_text(*ends[0], 1, 1); },
              ThrowsMessage<PeerError>(HasSubstr("lost the link to party 1 (lab)")));
}

TEST(Endpoint, ABusyPortIsAnInputErrorWithNothingLogged) {
  const LoopbackCluster loopback;
  const auto holder = loopback.listen(0, loopback.identities[0]);
  testing::internal::CaptureStderr();
  EXPECT_THAT([&] { loopback.listen(0, loopback.identities[1]); },
              ThrowsMessage<InputError>(
                  AllOf(HasSubstr(to_string(loopback.ports[0].address())), HasSubstr("in use"))));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace mpc
