#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "mpc/network/listener.h"
#include "mpc/network/tls/identity.h"
#include "mpc/network/tls/openssl_handles.h"

namespace mpc {

/// Mutual TLS 1.3 on a socket that does not block. OpenSSL only turns bytes into records and back,
/// in a buffer for each direction, so that one system call moves 128 KiB of them. No member waits,
/// and only one thread at a time may use it.
class TlsSocket {
 public:
  enum class Role : std::uint8_t { caller, callee };
  /// The same at the two ends of one connection, and at no other's.
  using Binding = std::array<std::byte, 32>;

  /// The most that one record holds.
  static constexpr std::size_t record_bytes = 1 << 14;

  /// Throws Error if OpenSSL refuses the identity or the settings.
  TlsSocket(std::shared_ptr<Descriptor> socket, const Identity& identity, Role role);

  /// Advances the handshake, and returns whether it is complete. The other end has then proved that
  /// it holds the key of its certificate, which the user must compare with the pin.
  bool shake_hands();
  std::optional<Certificate> peer_certificate() const;
  Binding binding() const;

  /// Whether `write` can take another record.
  bool has_room() const;
  /// Encrypts from 1 to `record_bytes` bytes.
  void write(std::span<const std::byte> bytes);
  /// Gives the socket what has been written, and returns whether it took all of that. If it will
  /// never take more, the records are dropped, and reading finds the failure.
  bool flush();
  bool is_flushed() const;

  /// Takes what the socket has, and returns false if it had nothing. There must be no unread bytes.
  bool fill();
  bool has_unread() const;
  /// Decrypts what has been taken into the front of `into`, and returns how much that was.
  std::size_t read(std::span<std::byte> into);

  /// Why nothing more can be read, once that is so.
  const std::optional<std::string>& failure() const { return failure_; }
  int descriptor() const { return socket_->get(); }

 private:
  void note_unless_waiting(int result);

  std::shared_ptr<Descriptor> socket_;
  Owned<SSL> ssl_;
  /// Our side of the two buffers.
  Owned<BIO> records_;
  std::uint64_t records_written_ = 0;
  std::optional<std::string> failure_;
};

}  // namespace mpc
