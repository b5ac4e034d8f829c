#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>
#include <typeinfo>

#include "mpc/graph/graph.h"
#include "mpc/network/memory_transport.h"
#include "mpc/session/joined_party.h"
#include "mpc/session/remote/party_client.h"
#include "mpc/session/remote/party_service.h"
#include "mpc/session/remote/party_wire.h"
#include "mpc/session/session_impl.h"
#include "network/loopback_cluster.h"
#include "tercet/tercet.h"

namespace mpc {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Gt;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Three party services on threads of this process. They end when the client hangs up.
class PartyService : public testing::Test {
 protected:
  void start(const std::function<void(Party, Endpoint&)>& serve) {
    for (const Party party : all_parties) {
      const std::shared_ptr<Endpoint> endpoint =
          loopback_.listen(party, loopback_.identities[party.number()]);
      threads_.push_back(std::async(std::launch::async, [=] { serve(party, *endpoint); }));
    }
  }

  // `before_keying` runs at party 2 in the course of each run.
  void start_engines(const std::function<void(Transport&)>& before_keying) {
    start([=, this](Party party, Endpoint& endpoint) {
      Transport& ring = *network_[party.number()];
      JoinedParty joined(std::move(network_[party.number()]),
                         {.open_stream = [&](const StreamKey& key) {
                           if (party == 2) before_keying(ring);
                           return aes_stream(key);
                         }});
      serve_client(endpoint, client_.certificate(), joined, ring);
    });
  }

  std::unique_ptr<Parties> connect(const Identity& identity) const {
    return std::make_unique<PartyClient>(loopback_.cluster(), identity,
                                         [](Party) { return "unknown"; });
  }

  Session session() const { return Session(std::make_unique<Session::Impl>(connect(client_))); }

  LoopbackCluster loopback_;
  Identity client_ = Identity::generate("client");
  std::array<std::unique_ptr<Transport>, 3> network_ = memory_network();
  std::vector<std::future<void>> threads_;
};

TEST_F(PartyService, AdmitsOnlyThePinnedClient) {
  start_engines([](Transport&) {});
  const auto refused =
      ThrowsMessage<PolicyError>(AllOf(HasSubstr("refused this client"), HasSubstr("pinned")));
  EXPECT_THAT([&] { connect(Identity::generate("client")); }, refused);
  EXPECT_THAT([&] { connect(loopback_.identities[0]); }, refused);
  Session admitted = session();
  EXPECT_THAT([&] { connect(Identity::generate("client")); }, refused);
  EXPECT_EQ(admitted.reveal(admitted.share(5)), Array(5));
}

TEST_F(PartyService, IsSentAGraphOnlyForItsFirstRun) {
  std::array<std::vector<std::uint64_t>, 3> sizes;
  start([&](Party party, Endpoint& endpoint) {
    const auto turn = endpoint.turn();
    const auto wait = [&] { endpoint.poll(std::chrono::seconds(1)); };
    std::shared_ptr<IncomingStream> call;
    while (!(call = endpoint.accept())) wait();
    call->admit();
    MessageStream stream(call, wait);
    for (int runs = 0; runs <= 4; ++runs) {
      if (runs > 0) {
        tercet::v1::Request request;
        stream.read(request);
        std::vector<std::byte> graph(request.run().graph_bytes());
        stream.read(graph);
        sizes[party.number()].push_back(graph.size());
      }
      stream.write(tercet::v1::Reply());
      stream.flush();
    }
    while (!call->end()) wait();
  });
  std::unique_ptr<Parties> parties = connect(client_);
  for (const char* name : {"a", "b", "a", "b"}) {
    parties->run({.graph = std::make_shared<Graph>(Program(name)), .release = {}});
  }
  parties.reset();
  threads_.clear();
  EXPECT_THAT(sizes, testing::Each(ElementsAre(Gt(0), Gt(0), 0, 0)));
}

template <class Thrown>
class RootCause : public PartyService {};
using ErrorClasses =
    testing::Types<Error, InputError, ShapeError, RangeError, PolicyError, LimitError>;
TYPED_TEST_SUITE(RootCause, ErrorClasses, );

TYPED_TEST(RootCause, KeepsItsClassAndMessageAndWinsOverThePeerErrorsThatItCaused) {
  this->start_engines([](Transport& ring) {
    ring.abort("its run failed");
    throw TypeParam("the cause \xff");
  });
  Session session = this->session();
  try {
    session.reveal(square(session.share(5, {.owner = 2})));
    ADD_FAILURE() << "the run succeeded";
  } catch (const Error& error) {
    EXPECT_EQ(typeid(error), typeid(TypeParam));
    EXPECT_STREQ(error.what(), "the cause \xff");
  }
}

}  // namespace
}  // namespace mpc
