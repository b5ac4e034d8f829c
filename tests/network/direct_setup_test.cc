#include <gmock/gmock.h>
#include <sys/socket.h>

#include <future>
#include <optional>
#include <thread>

#include "mpc/network/direct/direct_setup.h"
#include "mpc/network/memory_transport.h"
#include "mpc/network/reserved_port.h"
#include "mpc/network/stream.h"
#include "network/transport_contract.h"

namespace mpc {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

// Direct links that are set up over the in-memory network, so that ThreadSanitizer sees all of
// them, and a party can pass the set-up and then misbehave.
struct DirectRig {
  struct Host {
    Identity identity = Identity::generate("party");
    Certificate pin = identity.certificate();
    std::shared_ptr<DirectAcceptor> acceptor = std::make_shared<DirectAcceptor>();
    Listener::Serve serve = [this](Listener::Connection& call) { return acceptor->serve(call); };
    Listener listener{{"127.0.0.1", 0}};
    Address address{"127.0.0.1", listener.port()};
  };
  using Linking = std::array<std::future<std::unique_ptr<Transport>>, 3>;

  std::array<Host, 3> hosts;
  LinkOptions options{};

  void listen() {
    for (Host& host : hosts) host.listener.start(host.serve);
  }

  std::unique_ptr<Transport> link(std::unique_ptr<Transport> earlier) const {
    const auto member = [&](int i) { return Member{"", hosts[i].address, hosts[i].pin}; };
    const Host& host = hosts[earlier->self().number()];
    const auto pause = [&links = *earlier] {
      std::this_thread::sleep_for(1ms);
      links.send(links.self().next(), {});  // It throws after an abort, and else does nothing.
    };
    return connect_directly(std::move(earlier),
                            {host.identity, host.acceptor, default_silence_limit, pause},
                            Cluster({member(0), member(1), member(2)}), options);
  }

  Linking start() const {
    Linking linking;
    Transports earlier = memory_network();
    for (std::size_t i = 0; i < linking.size(); ++i)
      linking[i] = std::async(std::launch::async, &DirectRig::link, this, std::move(earlier[i]));
    return linking;
  }
};

std::vector<std::string> errors_of(DirectRig::Linking linking) {
  std::vector<std::string> errors;
  for (auto& party : linking) {
    try {
      party.get();
      errors.emplace_back("no failure");
    } catch (const PeerError& error) {
      errors.emplace_back(error.what());
    }
  }
  return errors;
}

Transports direct_network_without_grpc() {
  DirectRig rig;
  rig.listen();
  DirectRig::Linking linking = rig.start();
  return {linking[0].get(), linking[1].get(), linking[2].get()};
}

INSTANTIATE_TEST_SUITE_P(Direct, TransportContract, testing::Values(direct_network_without_grpc),
                         [](const auto& /*info*/) { return "WithoutGrpc"; });

// Whichever of its two peers finds it first, one as the caller and one as the callee.
TEST(DirectSetupTest, AllThreeNameACertificateThatIsNotPinned) {
  DirectRig rig;
  rig.hosts[1].identity = Identity::generate("party");
  rig.listen();
  EXPECT_THAT(errors_of(rig.start()),
              Each(AllOf(HasSubstr("cannot trust party 1 on the direct link"),
                         HasSubstr(rig.hosts[1].identity.certificate().fingerprint()))));
}

TEST(DirectSetupTest, EachEndChecksTheOthersCertificateByItself) {
  // The other link of party 1 never comes up, so only one end of one link can object.
  for (const int deaf : {1, 2}) {
    DirectRig rig;
    rig.hosts[1].identity = rig.hosts[deaf == 1 ? 0 : 2].identity;
    for (int i = 0; i < 3; ++i) {
      if (i != deaf) rig.hosts[i].listener.start(rig.hosts[i].serve);
    }
    EXPECT_THAT(errors_of(rig.start()), Each(HasSubstr(", not to party 1"))) << deaf;
  }
}

TEST(DirectSetupTest, AllThreeNameAPortThatRefusesTheCall) {
  const ReservedPort closed;
  DirectRig rig;
  rig.hosts[2].address = closed.address();
  rig.listen();
  EXPECT_THAT(errors_of(rig.start()),
              Each(HasSubstr("cannot make a direct link with party 2: Connection refused")));
}

TEST(DirectSetupTest, AllThreeGiveUpOnACallThatIsNeverAnswered) {
  DirectRig rig;
  rig.options.startup_wait = 1s;
  for (const int i : {0, 1}) rig.hosts[i].listener.start(rig.hosts[i].serve);
  EXPECT_THAT(errors_of(rig.start()),
              Each(AllOf(HasSubstr("cannot make a direct link"), HasSubstr("in time"))));
}

TEST(DirectSetupTest, AllThreeNameAnAnswerThatIsNotTls) {
  std::optional<Descriptor> held;
  DirectRig rig;
  rig.hosts[2].serve = [&](Listener::Connection& call) {
    constexpr std::string_view answer = "HTTP/1.1 400 Bad Request\r\n\r\n";
    send(call.socket.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
    held.emplace(std::move(call.socket));
    return true;
  };
  rig.listen();
  EXPECT_THAT(errors_of(rig.start()),
              Each(AllOf(HasSubstr("cannot make a direct link with party 2"), HasSubstr("proxy"))));
}

// Both calls come from the pinned party, and carry a token that holds.
TEST(DirectSetupTest, TwoSetsOfLinksWhoseTokensAreSwappedOnTheWayBothFail) {
  std::optional<Listener::Connection> first;
  DirectRig rig;
  rig.hosts[1].serve = [&, acceptor = rig.hosts[1].acceptor](Listener::Connection& call) {
    call.received.resize(sizeof(DirectToken));
    EXPECT_EQ(recv(call.socket.get(), call.received.data(), call.received.size(), 0),
              sizeof(DirectToken));
    if (!first) {
      first.emplace(std::move(call));
      return true;
    }
    std::swap(first->received, call.received);
    return acceptor->serve(*first) && acceptor->serve(call);
  };
  rig.listen();
  std::array both{rig.start(), rig.start()};
  for (DirectRig::Linking& linking : both) {
    const std::vector<std::string> errors = errors_of(std::move(linking));
    EXPECT_THAT(std::span(errors).first(2), Each(HasSubstr("belongs to other links")));
  }
}

// Whether a call with this token is handed on, and not dropped.
bool is_kept_open(DirectAcceptor& acceptor, const DirectToken& token) {
  std::array<int, 2> ends{};
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
  const Descriptor caller(ends[0]);
  {
    Listener::Connection call{-1, Descriptor(ends[1])};
    for (const std::byte& byte : token) {
      send(caller.get(), &byte, 1, 0);
      EXPECT_TRUE(DirectAcceptor::claims(call));
      EXPECT_EQ(acceptor.serve(call), &byte == &token.back());
    }
  }
  char byte = 0;
  return recv(caller.get(), &byte, 1, 0) != 0;
}

TEST(DirectAcceptorTest, ATokenAdmitsOneCallWhileItsInvitationLasts) {
  DirectAcceptor acceptor;
  const auto invitation = acceptor.invite();
  DirectToken guess = invitation->token;
  guess.back() ^= std::byte{1};
  EXPECT_FALSE(is_kept_open(acceptor, guess));
  EXPECT_TRUE(is_kept_open(acceptor, invitation->token));
  EXPECT_FALSE(is_kept_open(acceptor, invitation->token));

  const DirectToken withdrawn = acceptor.invite()->token;
  EXPECT_FALSE(is_kept_open(acceptor, withdrawn));
}

}  // namespace
}  // namespace mpc
