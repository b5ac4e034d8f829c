#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "mpc/network/cluster.h"
#include "mpc/network/link_options.h"
#include "mpc/network/poller.h"
#include "mpc/network/transport.h"

namespace mpc {

/// A Transport on one stream to each peer, of either kind of link. It decides how a session ends:
/// the controls are peer.proto's Leave and Stop.
class StreamTransport final : public Transport {
 public:
  /// `poller` moves the bytes of the streams that are added later.
  StreamTransport(std::shared_ptr<Poller> poller, Cluster cluster, Party self, LinkOptions options);
  ~StreamTransport() override;

  Party self() const override { return self_; }
  std::string describe(Party party) const override { return cluster_.describe(party); }
  std::size_t in_flight() const override { return options_.in_flight; }
  void send(Party to, Buffer<std::byte> frame) override;
  void receive(Party from, std::span<std::byte> into) override;
  void drain() override;
  void abort(const std::string& reason) noexcept override;

  // The rest is for whoever sets it up, and needs the poller's turn.

  /// `in_flight` is what the peer asks for.
  void add_link(Party peer, std::shared_ptr<Stream> stream, std::size_t in_flight);
  /// Deals with each link that has ended or has a control. It must run after each event.
  void review_links();
  /// The first failure ends the session, and is passed on so that the third party names it too.
  void fail(Party origin, const std::string& reason);
  bool has_failed() const { return failure_.has_value(); }
  void throw_if_failed() const;

 private:
  Stream& link(Party peer) const;
  std::size_t most_unsent() const;
  void keep_writing();
  void obey(Party peer, const std::string& control);
  void leave();
  void close_links();

  std::shared_ptr<Poller> poller_;
  Cluster cluster_;
  Party self_;
  LinkOptions options_;
  // The poller's turn guards the rest.
  std::array<std::shared_ptr<Stream>, 3> links_;
  std::array<bool, 3> finished_{};  // Whether the end of that link has been dealt with.
  std::optional<std::string> failure_;
  bool aborted_ = false;
  bool leaving_ = false;
};

}  // namespace mpc
