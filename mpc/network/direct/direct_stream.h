#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "mpc/network/direct/tls_socket.h"
#include "mpc/network/poller.h"
#include "mpc/network/stream.h"

namespace mpc {

/// A Stream on a TLS connection. Each message is a byte for its kind, its length in four bytes with
/// the lowest first, and its body. Data that its user waits for is decrypted into the user's
/// memory, and other data into an inbox, so that no sender is ever held up.
class DirectStream final : public Stream {
 public:
  using Pair = std::array<std::shared_ptr<DirectStream>, 2>;

  /// The handshake must be complete.
  DirectStream(TlsSocket socket, std::chrono::milliseconds silence_limit);

  /// What a Poller of a party's two streams needs.
  static Poller::Event next_event(const Pair& streams, std::chrono::milliseconds patience);

  void send_data(Buffer<std::byte> bytes) override;
  void send_control(const std::string& message) override;
  std::size_t unsent() const override;
  void drop_queued() override;
  std::span<std::byte> take_data(std::span<std::byte> into) override;
  std::optional<std::string> take_control() override;
  const std::optional<StreamEnd>& end() const override { return end_; }
  void close() override;
  void pulse(bool receiving) override;
  bool is_receiving() const override;

 private:
  enum class MessageKind : std::uint8_t { data, control, idle_pulse, busy_pulse };
  static constexpr std::size_t head_bytes = 5;

  struct Outgoing {
    MessageKind kind;
    /// What is left of it.
    Buffer<std::byte> body{};
    bool started = false;
  };

  void send(Outgoing message);
  void write_queued();
  void write_record(Outgoing& message);

  void read_arrived();
  bool refill();
  bool reach_data();
  bool gather(std::size_t size);
  std::size_t read_data(std::span<std::byte> into);
  void close_if_broken();

  TlsSocket socket_;
  std::optional<StreamEnd> end_;
  bool has_news_ = false;

  std::deque<Outgoing> outbox_;

  /// The head of the message that is arriving, and its body unless that is data.
  std::string gathered_;
  /// Of the data message that is arriving.
  std::size_t data_left_ = 0;
  std::deque<Buffer<std::byte>> inbox_;
  /// What the inbox has not used of its latest block.
  Buffer<std::byte> room_;
  std::deque<std::string> controls_;
  /// Whether `take_data` is about to be called again, so that data can bypass the inbox.
  bool is_awaited_ = false;

  // Since the last time for a pulse.
  bool has_sent_ = false;
  bool has_read_data_ = false;
  int silent_pulses_ = 0;
};

}  // namespace mpc
