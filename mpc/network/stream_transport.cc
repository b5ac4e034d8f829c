#include "mpc/network/stream_transport.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "tercet/error.h"
#include "tercet/v1/peer.pb.h"

namespace mpc {
namespace {

constexpr std::size_t longest_reason = 4096;

}  // namespace

using namespace std::chrono_literals;

StreamTransport::StreamTransport(std::shared_ptr<Poller> poller, Cluster cluster, Party self,
                                 LinkOptions options)
    : poller_(std::move(poller)),
      cluster_(std::move(cluster)),
      self_(self),
      options_(std::move(options)) {}

StreamTransport::~StreamTransport() {
  const auto turn = poller_->turn();
  try {
    leave();
  } catch (const std::exception&) {
    close_links();  // The peers see lost links instead.
  }
  poller_->after_each_event({});
}

void StreamTransport::add_link(Party peer, std::shared_ptr<Stream> stream, std::size_t in_flight) {
  links_[peer.number()] = std::move(stream);
  options_.in_flight = std::max(options_.in_flight, in_flight);
}

void StreamTransport::send(Party to, Buffer<std::byte> frame) {
  const auto turn = poller_->turn();
  throw_if_failed();
  link(to).send_data(std::move(frame));
  keep_writing();
}

void StreamTransport::receive(Party from, std::span<std::byte> into) {
  const auto turn = poller_->turn();
  if (aborted_) throw_if_failed();
  Stream& stream = link(from);
  for (into = stream.take_data(into); !into.empty(); into = stream.take_data(into)) {
    if (stream.end()) review_links();  // Taking data may have found the end.
    throw_if_failed();
    if (stream.end()) throw PeerError(fmt::format("{} left the session", describe(from)));
    if (poller_->poll(options_.stall_limit.value_or(1h)) || !options_.stall_limit) continue;
    fail(self_, fmt::format("{} has sent nothing for {} s; look at its log, or raise stall_seconds",
                            describe(from), options_.stall_limit->count()));
    throw Stalled(failure_.value());
  }
  keep_writing();
}

void StreamTransport::drain() {
  const auto turn = poller_->turn();
  if (aborted_) throw_if_failed();
  while (most_unsent() > 0 && !failure_) poller_->poll(1h);
}

void StreamTransport::abort(const std::string& reason) noexcept {
  const auto turn = poller_->turn();
  aborted_ = true;
  try {
    fail(self_, reason);
    keep_writing();
  } catch (const std::exception&) {
    close_links();
  }
}

Stream& StreamTransport::link(Party peer) const {
  if (peer == self_) throw InputError(describe(peer) + " has no link to itself");
  return *links_[peer.number()];
}

std::size_t StreamTransport::most_unsent() const {
  return std::max(link(self_.next()).unsent(), link(self_.previous()).unsent());
}

// A queued frame starts only when we notice that the one before it has gone. The caller is about to
// compute; start what can start.
void StreamTransport::keep_writing() {
  while (most_unsent() > 1 && poller_->poll(0ms)) {
  }
}

void StreamTransport::review_links() {
  for (const Party peer : {self_.next(), self_.previous()}) {
    Stream* stream = links_[peer.number()].get();
    if (stream == nullptr || finished_[peer.number()]) continue;
    const std::optional<std::string> control = stream->take_control();
    if (!control && !stream->end()) continue;
    finished_[peer.number()] = true;
    stream->close();  // Which also tells the peer that its last frame has arrived.
    if (control) {
      obey(peer, *control);
    } else if (!leaving_ && options_.abandoned && options_.abandoned()) {
      // It has cut that link itself, and must not blame the peer to the third party.
      fail(self_, describe(self_) + " is stopping");
    } else if (!leaving_) {
      fail(self_,
           fmt::format("lost the link to {}: its process ended, stopped answering or "
                       "cannot be reached; check it{}",
                       describe(peer), options_.daemons ? "" : ", then start all three again"));
    }
  }
}

void StreamTransport::obey(Party peer, const std::string& control) {
  tercet::v1::Frame frame;
  const bool parsed = frame.ParseFromString(control);
  if (leaving_ || (parsed && frame.has_leave())) return;
  if (parsed && frame.has_stop() && frame.stop().origin() < all_parties.size()) {
    fail(all_parties[frame.stop().origin()], frame.stop().reason());
  } else {
    fail(self_, describe(peer) + " sent a malformed frame; check which release it runs");
  }
}

void StreamTransport::fail(Party origin, const std::string& reason) {
  if (failure_) return;
  const bool own_finding = origin == self_ && !aborted_;
  failure_ = own_finding ? reason : fmt::format("{} stopped: {}", describe(origin), reason);
  tercet::v1::Frame frame;
  frame.mutable_stop()->set_origin(origin.number());
  frame.mutable_stop()->set_reason(reason.substr(0, longest_reason));
  for (const std::shared_ptr<Stream>& stream : links_) {
    if (!stream) continue;
    stream->drop_queued();
    stream->send_control(frame.SerializeAsString());
  }
}

void StreamTransport::throw_if_failed() const {
  if (failure_) throw PeerError(*failure_);
}

// What a peer has not read may be discarded when its connection closes, so wait for each peer to
// confirm our last frame, for as long as anything moves.
void StreamTransport::leave() {
  leaving_ = true;
  tercet::v1::Frame frame;
  frame.mutable_leave();
  for (const std::shared_ptr<Stream>& stream : links_) {
    if (stream && !failure_) stream->send_control(frame.SerializeAsString());
  }
  const auto open = [](const std::shared_ptr<Stream>& stream) { return stream && !stream->end(); };
  // A suspended peer looks like a slow one until its link ends, which a failed session need not
  // wait for.
  const auto limit = std::chrono::steady_clock::now() + 4s;
  while (std::ranges::any_of(links_, open) && poller_->poll(failure_ ? 2s : 10s)) {
    review_links();
    if (failure_ && std::chrono::steady_clock::now() > limit) break;
  }
}

void StreamTransport::close_links() {
  for (const std::shared_ptr<Stream>& stream : links_) {
    if (stream) stream->close();
  }
}

}  // namespace mpc
