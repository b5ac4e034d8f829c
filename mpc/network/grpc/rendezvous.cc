#include "mpc/network/grpc/rendezvous.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tercet/error.h"
#include "tercet/v1/peer.pb.h"

namespace mpc {

using namespace std::chrono_literals;

Rendezvous::Rendezvous(Endpoint& endpoint, const Cluster& cluster, Party self,
                       const LinkOptions& options)
    : endpoint_(endpoint),
      cluster_(cluster),
      self_(self),
      options_(options),
      links_id_(options.links_id),
      next_{.peer = self.next()},
      previous_{.peer = self.previous()} {}

Rendezvous::~Rendezvous() {
  for (const Side* side : {&next_, &previous_}) {
    if (side->stream) side->stream->close();
  }
}

std::optional<Rendezvous::Link> Rendezvous::advance() {
  answer_calls();
  for (Side* side : {&next_, &previous_}) {
    if (!side->stream) continue;
    if (const std::optional<std::string> greeting = side->stream->take_control()) {
      tercet::v1::Frame frame;
      const tercet::v1::Hello hello =
          frame.ParseFromString(*greeting) ? frame.hello() : tercet::v1::Hello();
      Link link{side->peer, std::move(side->stream), mismatch(side->peer, hello),
                std::min<std::size_t>(hello.in_flight(), most_in_flight)};
      side->linked = !link.mismatch;
      return link;
    }
  }
  if (!next_.linked) dial();
  mind_the_time();
  // A server gives each call its own endpoint, so no other will come to this one.
  if (options_.daemons && previous_.stream && previous_.stream->end()) {
    previous_.last_problem = "it hung up";
    throw PeerError(fmt::format("gave up waiting for {}; see tercet status", awaited()));
  }
  return std::nullopt;
}

void Rendezvous::dial() {
  const Address& address = cluster_[next_.peer].address;
  if (!next_.stream) {
    if (Clock::now() < dial_at_) return;
    const auto check = [cluster = cluster_, peer = next_.peer](const Certificate& certificate) {
      return cluster.objection(certificate, peer);
    };
    greet(next_, endpoint_.dial(address, link_method, check, links_id_));
  }
  const std::optional<StreamEnd> end = next_.stream->end();
  if (!end) return;
  const std::string peer = cluster_.describe(next_.peer);
  if (end->cause == StreamEnd::Cause::distrusted) {
    throw PeerError(
        fmt::format("cannot trust {} at {}: {}", peer, to_string(address), end->detail));
  }
  if (end->cause == StreamEnd::Cause::refused) {
    throw PeerError(fmt::format("{} refused {}: {}", peer, cluster_.describe(self_), end->detail));
  }
  next_.last_problem = end->innermost();
  next_.stream.reset();
  dial_at_ = Clock::now() + std::clamp<Clock::duration>((Clock::now() - start_) / 4, 10ms, 1s);
}

// Anyone can call, so a wrong caller is turned away and noted, and the wait goes on.
void Rendezvous::answer_calls() {
  while (const std::shared_ptr<IncomingStream> call = endpoint_.accept()) {
    const std::optional<Certificate> certificate = call->certificate();
    // A server delivers only links, which it takes by a route that leaves the method empty.
    if (!certificate || !(call->method() == link_method || options_.daemons)) {
      call->close();
    } else if (const auto objection = cluster_.objection(*certificate, previous_.peer)) {
      call->refuse(*objection);
      previous_.last_problem = "a call was refused: " + *objection;
    } else {
      if (previous_.stream) previous_.stream->close();
      if (previous_.linked) {
        call->close();
        continue;
      }
      call->admit();
      links_id_ = call->links_id();
      greet(previous_, call);
    }
  }
}

void Rendezvous::greet(Side& side, std::shared_ptr<Stream> stream) const {
  tercet::v1::Frame frame;
  frame.mutable_hello()->set_protocol_version(options_.protocol_version);
  frame.mutable_hello()->set_party(self_.number());
  frame.mutable_hello()->set_in_flight(options_.in_flight);
  frame.mutable_hello()->set_direct(cluster_.link() == LinkKind::direct);
  stream->send_control(frame.SerializeAsString());
  side.stream = std::move(stream);
}

std::optional<std::string> Rendezvous::mismatch(Party peer, const tercet::v1::Hello& hello) const {
  if (hello.protocol_version() != options_.protocol_version) {
    return fmt::format(
        "{} speaks protocol version {} and {} speaks version {}; run one release of Tercet at all "
        "three",
        cluster_.describe(peer), hello.protocol_version(), cluster_.describe(self_),
        options_.protocol_version);
  }
  if (std::cmp_not_equal(hello.party(), peer.number())) {
    return fmt::format(
        "{} takes itself for party {}; list the parties in the same order in every cluster file",
        cluster_.describe(peer), hello.party());
  }
  if (const LinkKind theirs = hello.direct() ? LinkKind::direct : LinkKind::grpc;
      theirs != cluster_.link()) {
    return fmt::format(
        R"({} has link = "{}" and {} has link = "{}"; give every party the same cluster file)",
        cluster_.describe(peer), name_of(theirs), cluster_.describe(self_),
        name_of(cluster_.link()));
  }
  return std::nullopt;
}

void Rendezvous::mind_the_time() {
  if (options_.abandoned && options_.abandoned())
    throw PeerError(cluster_.describe(self_) + " is stopping");
  const Clock::time_point now = Clock::now();
  if (now - start_ > options_.startup_wait) {
    throw PeerError(fmt::format(
        "gave up after {:g} s of waiting for {}; start every party, check the addresses and "
        "firewalls, or {}",
        std::chrono::duration<double>(options_.startup_wait).count(), awaited(),
        options_.daemons ? "run tercet status" : "raise startup_wait_seconds"));
  }
  if (!options_.notify || now - notified_at_ < 1s) return;
  std::string notice = fmt::format("{} is waiting for {}", cluster_.describe(self_), awaited());
  if (notice == notice_ && now - notified_at_ < 30s) return;
  notice_ = std::move(notice);
  notified_at_ = now;
  options_.notify(notice_);
}

std::string Rendezvous::awaited() const {
  std::string text;
  for (const Side* side : {&next_, &previous_}) {
    if (side->linked) continue;
    if (!text.empty()) text += " and for ";
    text += cluster_.describe(side->peer);
    text +=
        side == &next_ ? " to answer at " + to_string(cluster_[side->peer].address) : " to call";
    if (!side->last_problem.empty()) text += fmt::format(" ({})", side->last_problem);
  }
  return text;
}

}  // namespace mpc
