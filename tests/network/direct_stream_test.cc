#include "mpc/network/direct/direct_stream.h"

#include <gmock/gmock.h>
#include <sys/socket.h>

#include <deque>
#include <string>

#include "mpc/network/direct/direct_transport.h"
#include "network/frames.h"

namespace mpc {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::array<std::shared_ptr<Descriptor>, 2> socket_pair() {
  std::array<int, 2> ends{};
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
  return {std::make_shared<Descriptor>(ends[0]), std::make_shared<Descriptor>(ends[1])};
}

// Party 0's transport. The test plays both its peers, at the level of TLS records.
class DirectStreamTest : public testing::Test {
 protected:
  // The peers hang up first, so that party 0 does not wait for them to confirm its leaving.
  void TearDown() override { peers_.clear(); }

  void link(std::chrono::milliseconds silence_limit = default_silence_limit) {
    const std::array identities{Identity::generate("a"), Identity::generate("b"),
                                Identity::generate("c")};
    DirectStream::Pair streams;
    for (std::size_t i = 0; i < streams.size(); ++i) {
      const auto [near, far] = socket_pair();
      TlsSocket own(near, identities[0], TlsSocket::Role::caller);
      TlsSocket& peer = peers_.emplace_back(far, identities[i + 1], TlsSocket::Role::callee);
      own.shake_hands();
      peer.shake_hands();
      ASSERT_TRUE(own.shake_hands() && peer.shake_hands());
      streams[i] = std::make_shared<DirectStream>(std::move(own), silence_limit);
    }
    const auto member = [&](std::uint16_t i) {
      return Member{"", {"127.0.0.1", i}, identities[i].certificate()};
    };
    transport_ =
        direct_transport(streams, Cluster({member(0), member(1), member(2)}), 0, {}, silence_limit);
  }

  void say_as_party_1(const std::string& bytes) {
    peers_[0].write(std::as_bytes(std::span(bytes)));
    ASSERT_TRUE(peers_[0].flush());
  }

  void expect_failure(const std::string& cause) {
    EXPECT_THAT([&] { receive_text(*transport_, 1, 2); },
                ThrowsMessage<PeerError>(HasSubstr(cause)));
  }

  std::deque<TlsSocket> peers_;
  std::unique_ptr<Transport> transport_;
};

TEST_F(DirectStreamTest, ReadsMessagesThatAreSplitAtEveryByte) {
  link();
  // Data, an idle pulse, more data, and peer.proto's Leave.
  for (const char byte : "\0\2\0\0\0ab\2\0\0\0\0\0\1\0\0\0z\1\2\0\0\0\x1a\0"s)
    say_as_party_1({byte});
  EXPECT_EQ(receive_text(*transport_, 1, 3), "abz");
  expect_failure("party 1 left the session");
}

class MalformedDirectMessage : public DirectStreamTest,
                               public testing::WithParamInterface<std::string> {};

TEST_P(MalformedDirectMessage, IsBlamedOnItsSender) {
  link();
  say_as_party_1(GetParam());
  expect_failure("party 1 sent a malformed frame");
}

// An unknown kind, a control of 4 GiB, one that is no Frame, and a pulse with a body.
INSTANTIATE_TEST_SUITE_P(Direct, MalformedDirectMessage,
                         testing::Values("\7\0\0\0\0"s, "\1\xff\xff\xff\xff"s, "\1\1\0\0\0\xff"s,
                                         "\2\1\0\0\0z"s));

TEST_F(DirectStreamTest, AForgedRecordEndsTheLink) {
  link();
  const std::string record = "\x17\3\3\0\x20"s + std::string(32, 'x');
  send(peers_[0].descriptor(), record.data(), record.size(), 0);
  expect_failure("lost the link to party 1");
}

TEST_F(DirectStreamTest, APeerThatHangsUpWithinAMessageHasNotLeftInGoodOrder) {
  link();
  say_as_party_1("\0\2\0\0\0z"s);
  shutdown(peers_[0].descriptor(), SHUT_RDWR);
  expect_failure("lost the link to party 1");
}

TEST_F(DirectStreamTest, APeerThatFallsSilentWithinAMessageIsGivenUp) {
  link(1s);
  say_as_party_1("\0\2\0\0\0z"s);
  expect_failure("lost the link to party");
}

// Whether the handshake of a callee succeeds with a caller whose settings `change` has altered.
bool admits_caller(const std::function<void(SSL*)>& change) {
  const auto [near, far] = socket_pair();
  const Identity identity = Identity::generate("a");
  TlsSocket callee(near, identity, TlsSocket::Role::callee);
  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_client_method()));
  const Owned<SSL> caller(SSL_new(context.get()));
  SSL_use_certificate(caller.get(),
                      from_pem(identity.certificate().pem(), PEM_read_bio_X509).get());
  SSL_use_PrivateKey(caller.get(), from_pem(identity.key_pem(), PEM_read_bio_PrivateKey).get());
  SSL_set_fd(caller.get(), far->get());
  change(caller.get());
  for (int flight = 0; flight < 3; ++flight) {
    SSL_connect(caller.get());
    callee.shake_hands();
  }
  return callee.shake_hands();
}

TEST(TlsSocketTest, RefusesACallerWithNoCertificateOrAnOlderTls) {
  EXPECT_TRUE(admits_caller([](SSL*) {}));
  EXPECT_FALSE(admits_caller(SSL_certs_clear));
  EXPECT_FALSE(admits_caller([](SSL* ssl) { SSL_set_max_proto_version(ssl, TLS1_2_VERSION); }));
}

}  // namespace
}  // namespace mpc
