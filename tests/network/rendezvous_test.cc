#include "mpc/network/grpc/rendezvous.h"

#include <gmock/gmock.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <mutex>

#include "network/frames.h"
#include "network/loopback_cluster.h"
#include "support/link_kinds.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

using Starting = std::future<std::unique_ptr<Transport>>;

// Why a party gave up, at start-up or in its first receive.
std::string failure_of(Starting party) {
  try {
    const std::unique_ptr<Transport> transport = party.get();
    receive_text(*transport, transport->self().next(), 1);
  } catch (const PeerError& error) {
    return error.what();
  }
  return "no failure";
}

Identity expired_identity() {
  const std::chrono::sys_days new_year = std::chrono::year(2020) / 1 / 1;
  return Identity::generate("lab", {.from = new_year - std::chrono::days(9), .until = new_year});
}

class RendezvousTest : public testing::TestWithParam<LinkKind> {
 protected:
  // What party 0 says of whoever answers at party 1's address with `identity`.
  std::string dial_impostor(const Identity& identity) const {
    const auto impostor = loopback_.listen(1, identity);
    return failure_of(loopback_.start(0));
  }

  // What someone is told who calls party 2 as party 1, with `identity`. What party 2 says
  // when it gives up goes to `noted_`.
  std::string call_as_party_1(const Identity& identity) {
    loopback_.options.startup_wait = 3s;
    Starting callee = loopback_.start(2);
    std::string told =
        failure_of(loopback_.start(1, loopback_.listen(1, identity), loopback_.cluster()));
    noted_ = failure_of(std::move(callee));
    return told;
  }

  LoopbackCluster loopback_{GetParam()};
  std::string noted_;
};
INSTANTIATE_FOR_EACH_LINK(RendezvousTest);

TEST_P(RendezvousTest, AnEarlyPartySaysForWhomItWaitsAndThenRuns) {
  std::promise<std::string> notice;
  std::once_flag once;
  loopback_.options.notify = [&](const std::string& text) {
    std::call_once(once, [&] { notice.set_value(text); });
  };
  Starting early = loopback_.start(1);
  EXPECT_THAT(notice.get_future().get(),
              AllOf(HasSubstr("party 1 (lab) is waiting"), HasSubstr("party 0 (clinic)"),
                    HasSubstr("party 2 (registry) to answer at " +
                              to_string(loopback_.ports[2].address()))));
  std::array late{loopback_.start(0), loopback_.start(2)};
  const std::array ends{late[0].get(), early.get(), late[1].get()};
  ends[1]->send(2, frame_of("hello"));
  EXPECT_EQ(receive_text(*ends[2], 1, 5), "hello");
}

TEST_P(RendezvousTest, BothPartiesNameTheOneThatNeverCame) {
  Starting patient = loopback_.start(0);
  loopback_.options.startup_wait = 3s;
  EXPECT_THAT(failure_of(loopback_.start(1)),
              AllOf(HasSubstr("gave up after 3 s"), HasSubstr("party 2 (registry)"),
                    HasSubstr("startup_wait_seconds")));
  EXPECT_THAT(failure_of(std::move(patient)),
              AllOf(HasSubstr("party 1 (lab) stopped"), HasSubstr("party 2 (registry)")));
}

TEST_P(RendezvousTest, RefusesAServerWithAnUnknownCertificate) {
  const Identity stranger = Identity::generate("lab");
  EXPECT_THAT(dial_impostor(stranger),
              AllOf(HasSubstr("cannot trust party 1 (lab)"), HasSubstr("unknown"),
                    HasSubstr(stranger.certificate().fingerprint())));
}

TEST_P(RendezvousTest, RefusesAServerWithAnotherPartysCertificate) {
  EXPECT_THAT(dial_impostor(loopback_.identities[2]),
              HasSubstr("belongs to party 2 (registry), not to party 1 (lab)"));
}

TEST_P(RendezvousTest, RefusesAServerWithAnExpiredCertificate) {
  loopback_.identities[1] = expired_identity();
  EXPECT_THAT(dial_impostor(loopback_.identities[1]),
              HasSubstr("party 1 (lab) expired on 2020-01-01"));
}

TEST_P(RendezvousTest, RefusesACallerWithAnUnknownCertificate) {
  EXPECT_THAT(call_as_party_1(Identity::generate("lab")),
              AllOf(HasSubstr("party 2 (registry) refused party 1 (lab)"), HasSubstr("unknown")));
  EXPECT_THAT(noted_, HasSubstr("not the one pinned for party 1 (lab)"));
}

TEST_P(RendezvousTest, RefusesACallerWithAnotherPartysCertificate) {
  const auto cause = HasSubstr("belongs to party 0 (clinic), not to party 1 (lab)");
  EXPECT_THAT(call_as_party_1(loopback_.identities[0]), cause);
  EXPECT_THAT(noted_, cause);
}

TEST_P(RendezvousTest, RefusesACallerWithAnExpiredCertificate) {
  loopback_.identities[1] = expired_identity();
  const auto cause = HasSubstr("party 1 (lab) expired on 2020-01-01");
  EXPECT_THAT(call_as_party_1(loopback_.identities[1]), cause);
  EXPECT_THAT(noted_, cause);
}

TEST_P(RendezvousTest, AStrangersCallDoesNotSpoilTheStart) {
  Starting callee = loopback_.start(2);
  EXPECT_THAT(failure_of(loopback_.start(1, loopback_.listen(1, Identity::generate("lab")),
                                         loopback_.cluster())),
              HasSubstr("refused"));
  std::array others{loopback_.start(0), loopback_.start(1)};
  const std::array ends{others[0].get(), others[1].get(), callee.get()};
  ends[1]->send(2, frame_of("hello"));
  EXPECT_EQ(receive_text(*ends[2], 1, 5), "hello");
}

TEST_P(RendezvousTest, TlsFailsForACallerWithNoCertificate) {
  const auto server = loopback_.listen(1, loopback_.identities[1]);
  const auto connects = [&](const grpc::SslCredentialsOptions& options) {
    grpc::ChannelArguments arguments;
    arguments.SetSslTargetNameOverride(tls_server_name);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    const auto channel = grpc::CreateCustomChannel(to_string(loopback_.ports[1].address()),
                                                   grpc::SslCredentials(options), arguments);
    grpc_connectivity_state state = channel->GetState(true);
    while (state != GRPC_CHANNEL_READY && state != GRPC_CHANNEL_TRANSIENT_FAILURE &&
           channel->WaitForStateChange(state, std::chrono::system_clock::now() + 20s)) {
      state = channel->GetState(true);
    }
    return state == GRPC_CHANNEL_READY;
  };
  const std::string& root = loopback_.identities[1].certificate().pem();
  const Identity& caller = loopback_.identities[0];
  EXPECT_TRUE(connects({root, caller.key_pem(), caller.certificate().pem()}));
  EXPECT_FALSE(connects({root, "", ""}));
}

TEST_P(RendezvousTest, BothEndsNameAProtocolMismatch) {
  Starting current = loopback_.start(0);
  loopback_.options.protocol_version = 99;
  Starting future = loopback_.start(1);
  EXPECT_THAT(failure_of(std::move(current)),
              HasSubstr("party 1 (lab) speaks protocol version 99"));
  EXPECT_THAT(failure_of(std::move(future)), HasSubstr("party 0 (clinic) speaks protocol version"));
}

TEST_P(RendezvousTest, BothEndsNameADisagreementOnTheLink) {
  Starting clinic = loopback_.start(0);
  loopback_.link = GetParam() == LinkKind::grpc ? LinkKind::direct : LinkKind::grpc;
  Starting lab = loopback_.start(1);
  const auto names_both =
      AllOf(HasSubstr("party 0 (clinic) has link = \"" + std::string(name_of(GetParam()))),
            HasSubstr("party 1 (lab) has link = \"" + std::string(name_of(loopback_.link))));
  EXPECT_THAT(failure_of(std::move(clinic)), names_both);
  EXPECT_THAT(failure_of(std::move(lab)), names_both);
}

TEST_P(RendezvousTest, NoticesAClusterListedInRotatedOrder) {
  const Cluster rotated({loopback_.member(1), loopback_.member(2), loopback_.member(0)},
                        GetParam());
  Starting lab = loopback_.start(0, loopback_.listen(1, loopback_.identities[1]), rotated);
  Starting clinic = loopback_.start(0);
  EXPECT_THAT(failure_of(std::move(clinic)), HasSubstr("party 1 (lab) takes itself for party 0"));
  EXPECT_THAT(failure_of(std::move(lab)), HasSubstr("same order"));
}

}  // namespace
}  // namespace mpc
