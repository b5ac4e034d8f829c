#include "mpc/network/memory_transport.h"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "tercet/error.h"

namespace mpc {
namespace {

struct Network {
  std::mutex mutex;
  std::array<std::condition_variable, 3> changed;                      // By receiver.
  std::array<std::array<std::deque<Buffer<std::byte>>, 3>, 3> frames;  // By sender, then receiver.
  std::array<bool, 3> left{};
  std::optional<std::string> failure;  // The first abort, which ends every link.
};

class MemoryTransport final : public Transport {
 public:
  MemoryTransport(Party self, std::shared_ptr<Network> network)
      : self_(self), network_(std::move(network)) {}

  ~MemoryTransport() override {
    const std::scoped_lock lock(network_->mutex);
    network_->left[self_.number()] = true;
    wake_all();
  }

  Party self() const override { return self_; }

  void send(Party to, Buffer<std::byte> frame) override {
    const std::scoped_lock lock(network_->mutex);
    if (network_->failure) throw PeerError(*network_->failure);
    network_->frames[self_.number()][to.number()].push_back(std::move(frame));
    network_->changed[to.number()].notify_one();
  }

  void receive(Party from, std::span<std::byte> into) override {
    throw_if_aborted();
    Buffer<std::byte>& unread = unread_[from.number()];
    while (!into.empty()) {
      if (unread.size() == 0) unread = next_frame(from);
      const std::size_t count = std::min(into.size(), unread.size());
      std::copy_n(unread.data(), count, into.data());
      into = into.subspan(count);
      unread = unread.slice(count, unread.size() - count);
    }
  }

  void drain() override { throw_if_aborted(); }

  void abort(const std::string& reason) noexcept override {
    const std::scoped_lock lock(network_->mutex);
    aborted_ = true;
    if (!network_->failure) {
      network_->failure = fmt::format("{} stopped: {}", describe(self_), reason);
    }
    wake_all();
  }

 private:
  void throw_if_aborted() const {
    if (!aborted_) return;
    const std::scoped_lock lock(network_->mutex);
    if (network_->failure) throw PeerError(*network_->failure);
  }

  Buffer<std::byte> next_frame(Party from) {
    std::unique_lock lock(network_->mutex);
    auto& queue = network_->frames[from.number()][self_.number()];
    while (queue.empty()) {
      if (network_->failure) throw PeerError(*network_->failure);
      if (network_->left[from.number()]) {
        throw PeerError(fmt::format("{} left the session", describe(from)));
      }
      network_->changed[self_.number()].wait(lock);
    }
    Buffer<std::byte> frame = std::move(queue.front());
    queue.pop_front();
    return frame;
  }

  void wake_all() {
    for (std::condition_variable& changed : network_->changed) changed.notify_one();
  }

  Party self_;
  std::shared_ptr<Network> network_;
  std::array<Buffer<std::byte>, 3> unread_;
  bool aborted_ = false;
};

}  // namespace

std::array<std::unique_ptr<Transport>, 3> memory_network() {
  const auto network = std::make_shared<Network>();
  return {std::make_unique<MemoryTransport>(0, network),
          std::make_unique<MemoryTransport>(1, network),
          std::make_unique<MemoryTransport>(2, network)};
}

}  // namespace mpc
