#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "mpc/network/address.h"

namespace mpc {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  ~Descriptor();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// Accepts TCP connections on a thread of its own, and goes on doing so after a flood of them.
/// Those that say nothing hold up no other, and together they leave a quarter of the process's
/// descriptors for its files and its own calls.
class Listener {
 public:
  struct Connection {
    int listener;
    /// It does not block.
    Descriptor socket;
    /// For `Serve` to keep what it has read.
    std::string received{};
  };
  /// Called when a connection has bytes to read, until it returns true. It must not wait.
  using Serve = std::function<bool(Connection&)>;

  /// The host "::" stands for every address of both IP versions. Throws InputError, with the cause,
  /// if it cannot listen.
  explicit Listener(const Address& address);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// Once it returns, `Serve` is not running.
  ~Listener();

  std::uint16_t port() const { return port_; }
  void start(Serve serve);

 private:
  void run(const Serve& serve);
  void accept_on(int listener);

  std::vector<Descriptor> sockets_;
  std::uint16_t port_;
  Descriptor stop_;
  /// Oldest first.
  std::list<Connection> waiting_;
  std::jthread thread_;
};

}  // namespace mpc
