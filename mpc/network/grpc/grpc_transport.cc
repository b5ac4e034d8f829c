#include "mpc/network/grpc/grpc_transport.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <exception>
#include <optional>
#include <utility>

#include "mpc/network/grpc/rendezvous.h"
#include "tercet/error.h"
#include "tercet/v1/peer.pb.h"

namespace mpc {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_reason = 4096;

class GrpcTransport final : public Transport {
 public:
  GrpcTransport(std::shared_ptr<Endpoint> endpoint, Cluster cluster, Party self,
                LinkOptions options)
      : endpoint_(std::move(endpoint)),
        cluster_(std::move(cluster)),
        self_(self),
        options_(std::move(options)) {}

  ~GrpcTransport() override {
    const auto turn = endpoint_->turn();
    try {
      leave();
    } catch (const std::exception&) {
      close_links();  // The peers see lost links instead.
    }
    endpoint_->after_each_event({});
  }

  void connect() {
    const auto turn = endpoint_->turn();
    Rendezvous rendezvous(*endpoint_, cluster_, self_, options_);
    try {
      while (!rendezvous.done() && !failure_) {
        if (std::optional<Rendezvous::Link> link = rendezvous.advance()) {
          links_[link->peer.number()] = std::move(link->stream);
          options_.in_flight = std::max(options_.in_flight, link->in_flight);
          if (link->mismatch) fail(self_, *link->mismatch);
        } else {
          endpoint_->poll(10ms);
        }
        review_links();
      }
    } catch (const PeerError& error) {
      fail(self_, error.what());
    }
    if (!rendezvous.done()) throw_if_failed();
    endpoint_->after_each_event([this] {
      // A peer that is already in its next session tries again until we are too.
      while (const std::shared_ptr<IncomingStream> call = endpoint_->accept()) call->close();
      review_links();
    });
  }

  Party self() const override { return self_; }
  std::string describe(Party party) const override { return cluster_.describe(party); }
  std::size_t in_flight() const override { return options_.in_flight; }

  void send(Party to, Buffer<std::byte> frame) override {
    const auto turn = endpoint_->turn();
    throw_if_failed();
    link(to).send_data(std::move(frame));
    keep_writing();
  }

  void receive(Party from, std::span<std::byte> into) override {
    const auto turn = endpoint_->turn();
    if (aborted_) throw_if_failed();
    Stream& stream = link(from);
    for (into = stream.take_data(into); !into.empty(); into = stream.take_data(into)) {
      throw_if_failed();
      if (stream.end()) throw PeerError(fmt::format("{} left the session", describe(from)));
      if (endpoint_->poll(options_.stall_limit.value_or(1h)) || !options_.stall_limit) continue;
      fail(self_,
           fmt::format("{} has sent nothing for {} s; look at its log, or raise stall_seconds",
                       describe(from), options_.stall_limit->count()));
      throw Stalled(failure_.value());
    }
    keep_writing();
  }

  void drain() override {
    const auto turn = endpoint_->turn();
    if (aborted_) throw_if_failed();
    while (most_unsent() > 0 && !failure_) endpoint_->poll(1h);
  }

  void abort(const std::string& reason) noexcept override {
    const auto turn = endpoint_->turn();
    aborted_ = true;
    try {
      fail(self_, reason);
      keep_writing();
    } catch (const std::exception&) {
      close_links();
    }
  }

 private:
  Stream& link(Party peer) const {
    if (peer == self_) throw InputError(describe(peer) + " has no link to itself");
    return *links_[peer.number()];
  }

  std::size_t most_unsent() const {
    return std::max(link(self_.next()).unsent(), link(self_.previous()).unsent());
  }

  // gRPC takes one write at a time, so a queued frame starts only when we notice that the one
  // before it has gone. The caller is about to compute; start what can start.
  void keep_writing() {
    while (most_unsent() > 1 && endpoint_->poll(0ms)) {
    }
  }

  void review_links() {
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

  void obey(Party peer, const std::string& control) {
    tercet::v1::Frame frame;
    const bool parsed = frame.ParseFromString(control);
    if (leaving_ || (parsed && frame.has_leave())) return;
    if (parsed && frame.has_stop() && frame.stop().origin() < all_parties.size()) {
      fail(all_parties[frame.stop().origin()], frame.stop().reason());
    } else {
      fail(self_, describe(peer) + " sent a malformed frame; check which release it runs");
    }
  }

  // The first failure ends the session, and is passed on so that the third party names it too.
  void fail(Party origin, const std::string& reason) {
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

  void throw_if_failed() const {
    if (failure_) throw PeerError(*failure_);
  }

  // gRPC discards what a peer has not read when its connection closes, so wait for each peer to
  // confirm our last frame, for as long as anything moves.
  void leave() {
    leaving_ = true;
    tercet::v1::Frame frame;
    frame.mutable_leave();
    for (const std::shared_ptr<Stream>& stream : links_) {
      if (stream && !failure_) stream->send_control(frame.SerializeAsString());
    }
    const auto open = [](const std::shared_ptr<Stream>& stream) {
      return stream && !stream->end();
    };
    // A suspended peer looks like a slow one until its link ends, which a failed session need not
    // wait for.
    const auto limit = std::chrono::steady_clock::now() + 4s;
    while (std::ranges::any_of(links_, open) && endpoint_->poll(failure_ ? 2s : 10s)) {
      review_links();
      if (failure_ && std::chrono::steady_clock::now() > limit) break;
    }
  }

  void close_links() {
    for (const std::shared_ptr<Stream>& stream : links_) {
      if (stream) stream->close();
    }
  }

  std::shared_ptr<Endpoint> endpoint_;
  Cluster cluster_;
  Party self_;
  LinkOptions options_;
  // The endpoint's turn guards the rest.
  std::array<std::shared_ptr<Stream>, 3> links_;
  std::array<bool, 3> finished_{};  // Whether the end of that link has been dealt with.
  std::optional<std::string> failure_;
  bool aborted_ = false;
  bool leaving_ = false;
};

}  // namespace

std::unique_ptr<Transport> connect_peers(std::shared_ptr<Endpoint> endpoint, const Cluster& cluster,
                                         Party self, const LinkOptions& options) {
  auto transport = std::make_unique<GrpcTransport>(std::move(endpoint), cluster, self, options);
  transport->connect();
  return transport;
}

}  // namespace mpc
