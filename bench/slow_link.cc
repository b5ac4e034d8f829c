#include "bench/slow_link.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "tercet/error.h"

namespace mpc::bench {
namespace {

using LinkClock = std::chrono::steady_clock;

class Socket {
 public:
  explicit Socket(int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))
      : descriptor_(descriptor) {
    const int on = 1;
    setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(descriptor_); }

  int get() const { return descriptor_; }
  /// Wakes whoever waits on it.
  void cut() const { shutdown(descriptor_, SHUT_RDWR); }

  bool send_all(std::span<const char> bytes) const {
    while (!bytes.empty()) {
      const ssize_t sent = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return false;
      bytes = bytes.subspan(std::max<ssize_t>(sent, 0));
    }
    return true;
  }

 private:
  int descriptor_;
};

sockaddr_in loopback_address(std::uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(port);
  return address;
}

// One direction of a connection. One thread puts bytes on the line no faster than its rate, and
// another takes them off half a round trip later.
class OneWay {
 public:
  OneWay(const Socket& from, const Socket& to, LinkSpeed speed)
      : reader_([this, &from, speed] { put_on(from, speed); }),
        writer_([this, &to] { take_off(to); }) {}

 private:
  // An empty one is the end.
  struct Packet {
    LinkClock::time_point arrival;
    std::vector<char> bytes;
  };

  void put_on(const Socket& from, LinkSpeed speed) {
    using namespace std::chrono_literals;
    std::vector<char> bytes(std::size_t{1} << 16);
    LinkClock::time_point busy_until;
    for (ssize_t count = 1; count != 0;) {
      count = recv(from.get(), bytes.data(), bytes.size(), 0);
      if (count < 0 && errno == EINTR) continue;
      count = std::max<ssize_t>(count, 0);
      const std::chrono::duration<double> sending(8 * static_cast<double>(count) /
                                                  speed.bits_per_second);
      busy_until =
          std::max(busy_until, LinkClock::now()) + std::chrono::ceil<LinkClock::duration>(sending);
      {
        const std::scoped_lock lock(mutex_);
        line_.push_back(
            {busy_until + speed.round_trip / 2, {bytes.begin(), bytes.begin() + count}});
      }
      filled_.notify_one();
      // A router's queue, which also keeps the line busy if this thread wakes late.
      std::this_thread::sleep_until(busy_until - 20ms);
    }
  }

  void take_off(const Socket& to) {
    for (bool open = true;;) {
      std::unique_lock lock(mutex_);
      filled_.wait(lock, [&] { return !line_.empty(); });
      const Packet packet = std::move(line_.front());
      line_.pop_front();
      lock.unlock();
      std::this_thread::sleep_until(packet.arrival);
      if (packet.bytes.empty()) break;
      open = open && to.send_all(packet.bytes);
    }
    shutdown(to.get(), SHUT_WR);
  }

  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Packet> line_;
  std::jthread reader_;
  std::jthread writer_;
};

class SlowConnection {
 public:
  SlowConnection(int accepted, std::uint16_t target, LinkSpeed speed) : caller_(accepted) {
    const sockaddr_in address = loopback_address(target);
    if (connect(callee_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      caller_.cut();
      return;
    }
    ways_.emplace_back(caller_, callee_, speed);
    ways_.emplace_back(callee_, caller_, speed);
  }
  SlowConnection(const SlowConnection&) = delete;
  SlowConnection& operator=(const SlowConnection&) = delete;

  ~SlowConnection() {
    caller_.cut();
    callee_.cut();
  }

 private:
  Socket caller_;
  Socket callee_;
  std::list<OneWay> ways_;
};

}  // namespace

class SlowLink::Impl {
 public:
  Impl(std::uint16_t target, LinkSpeed speed) {
    sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (speed.queues_little) {
      const int segment = 1400;
      const int window = 16 << 10;
      setsockopt(listener_.get(), IPPROTO_TCP, TCP_MAXSEG, &segment, sizeof segment);
      setsockopt(listener_.get(), SOL_SOCKET, SO_RCVBUF, &window, sizeof window);
    }
    if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 8) != 0 ||
        getsockname(listener_.get(), generic, &size) != 0) {
      throw Error("the wide-area proxy cannot listen on loopback");
    }
    port_ = ntohs(address.sin_port);
    acceptor_ = std::jthread([this, target, speed] {
      std::list<SlowConnection> connections;
      for (;;) {
        const int accepted = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
        if (accepted >= 0) connections.emplace_back(accepted, target, speed);
        if (accepted < 0 && errno != EINTR && errno != ECONNABORTED) return;
      }
    });
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { listener_.cut(); }

  std::uint16_t port() const { return port_; }

 private:
  Socket listener_;
  std::uint16_t port_ = 0;
  std::jthread acceptor_;
};

SlowLink::SlowLink(std::uint16_t target, LinkSpeed speed)
    : impl_(std::make_unique<Impl>(target, speed)) {}

SlowLink::~SlowLink() = default;

std::uint16_t SlowLink::port() const { return impl_->port(); }

}  // namespace mpc::bench
