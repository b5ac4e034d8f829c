#include "mpc/engine/handshake.h"

#include <fmt/format.h>

#include <algorithm>
#include <type_traits>

#include "mpc/core/plain_text.h"
#include "mpc/protocols/scheduler/mailbox.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::size_t most_attached_bytes = std::size_t{1} << 24;

struct Hello {
  std::uint32_t version;
  Digest digest;
  StreamKey pair_nonce;  // Differs for each peer, so that the third party never sees it.
  StreamKey coin_nonce;
};
static_assert(std::has_unique_object_representations_v<Hello>, "padding would go on the wire");

template <class T>
void write_value(Mailbox& mailbox, Party to, const T& value) {
  std::ranges::copy(std::as_bytes(std::span(&value, 1)), mailbox.write(to, sizeof(T)));
}

template <class T>
T read_value(Transport& transport, Party from) {
  T value{};
  transport.receive(from, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

void write_sized(Mailbox& mailbox, Party to, std::span<const std::byte> bytes) {
  bytes = bytes.first(std::min(bytes.size(), most_attached_bytes));
  write_value(mailbox, to, static_cast<std::uint32_t>(bytes.size()));
  std::ranges::copy(bytes, mailbox.write(to, bytes.size()));
}

std::vector<std::byte> read_sized(Transport& transport, Party from) {
  const auto size = read_value<std::uint32_t>(transport, from);
  if (size > most_attached_bytes) {
    throw PeerError(fmt::format("{} sent a malformed handshake", transport.describe(from)));
  }
  std::vector<std::byte> bytes(size);
  transport.receive(from, bytes);
  return bytes;
}

// Lines of printable text, whatever names the program or a peer put in them.
std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += without_controls(line) + '\n';
  return text;
}

std::vector<std::string> split_lines(std::span<const std::byte> bytes) {
  std::vector<std::string> lines(1);
  for (const std::byte byte : bytes) {
    if (byte == std::byte{'\n'}) {
      lines.emplace_back();
    } else {
      lines.back() += without_controls({static_cast<char>(byte)});
    }
  }
  return lines;
}

// Unless all three digests are equal, each party differs from some peer, so all three come here.
[[noreturn]] void name_difference(Transport& transport, const Intent& intent, Party other) {
  const Party self = transport.self();
  const std::string text = joined(intent.summary());
  Mailbox mailbox(transport);
  for (const Party peer : {self.next(), self.previous()}) {
    write_sized(mailbox, peer, std::as_bytes(std::span(text)));
  }
  mailbox.flush();
  std::vector<std::string> theirs;
  for (const Party peer : {self.next(), self.previous()}) {
    const std::vector<std::byte> bytes = read_sized(transport, peer);
    if (peer == other) theirs = split_lines(bytes);
  }
  transport.drain();

  const std::vector<std::string> mine = split_lines(std::as_bytes(std::span(text)));
  const auto [my_line, their_line] = std::ranges::mismatch(mine, theirs);
  if (my_line == mine.end() || their_line == theirs.end()) {
    throw Disagreement(fmt::format(
        "the parties differ: {} and {} have the same names and shapes, but differ in {}",
        transport.describe(self), transport.describe(other), intent.left_out()));
  }
  throw Disagreement(fmt::format(
      "the parties differ: {} {}, but {} {}. All three must make the same calls in the same order",
      transport.describe(self), *my_line, transport.describe(other), *their_line));
}

StreamKey derive_key(std::string_view purpose, const Digest& digest,
                     std::initializer_list<StreamKey> nonces) {
  Hasher hasher(purpose);
  hasher.bytes(digest);
  for (const StreamKey& nonce : nonces) hasher.bytes(nonce);
  return key_from(hasher.finish());
}

}  // namespace

std::int64_t handshake_bytes(std::size_t notice_size) {
  return 2 * static_cast<std::int64_t>(sizeof(Hello) + sizeof(std::uint32_t) + notice_size);
}

Agreement agree(Transport& transport, RandomStream& entropy, const Intent& intent) {
  const Party self = transport.self();
  const Party next = self.next();
  const Party previous = self.previous();

  std::array<Hello, 3> sent{};
  std::array<Hello, 3> received{};
  Hello& own = received[self.number()];
  own = {
      .version = run_protocol_version, .digest = intent.digest, .pair_nonce = {}, .coin_nonce = {}};
  entropy.fill(own.coin_nonce);
  Mailbox mailbox(transport);
  for (const Party peer : {next, previous}) {
    Hello& hello = sent[peer.number()] = own;
    entropy.fill(hello.pair_nonce);
    write_value(mailbox, peer, hello);
    write_sized(mailbox, peer, intent.notice);
  }
  mailbox.flush();

  Agreement agreement{};
  agreement.notices[self.number()] = intent.notice;
  for (const Party peer : {next, previous}) {
    const Hello& hello = received[peer.number()] = read_value<Hello>(transport, peer);
    if (hello.version != run_protocol_version) {
      throw PeerError(fmt::format(
          "{} runs protocol version {}, and {} version {}: install the "
          "same Tercet at all three",
          transport.describe(peer), hello.version, transport.describe(self), run_protocol_version));
    }
    agreement.notices[peer.number()] = read_sized(transport, peer);
  }
  transport.drain();
  for (const Party peer : {next, previous}) {
    if (received[peer.number()].digest != intent.digest) name_difference(transport, intent, peer);
  }

  // Both holders of a pair's key hash the nonce of party i before that of party i + 1.
  agreement.with_next =
      derive_key("tercet.v1 pair key", intent.digest,
                 {sent[next.number()].pair_nonce, received[next.number()].pair_nonce});
  agreement.with_previous =
      derive_key("tercet.v1 pair key", intent.digest,
                 {received[previous.number()].pair_nonce, sent[previous.number()].pair_nonce});
  agreement.coin =
      derive_key("tercet.v1 coin", intent.digest,
                 {received[0].coin_nonce, received[1].coin_nonce, received[2].coin_nonce});
  for (const std::vector<std::byte>& notice : agreement.notices) {
    agreement.bytes += handshake_bytes(notice.size());
  }
  return agreement;
}

}  // namespace mpc
