#include "mpc/network/grpc/endpoint.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/server.h>
#include <openssl/crypto.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <stop_token>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "mpc/core/forking.h"
#include "mpc/core/interruption.h"
#include "mpc/network/grpc/grpc_settings.h"
#include "mpc/network/grpc/grpc_stream.h"

namespace mpc {
namespace {

// gRPC's threads may still be closing connections as the process exits, and would crash if OpenSSL
// tore itself down then. This must be said before OpenSSL's first use.
[[maybe_unused]] const int openssl_lasts = OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);

constexpr int pulses_in_a_limit = 20;

// gRPC's threads do not survive a fork, and its sockets would then be shared with the parent.
std::atomic<int> open_endpoints = 0;
bool inherited_grpc = false;
[[maybe_unused]] const int watches_forks =
    pthread_atfork(nullptr, nullptr, [] { inherited_grpc = open_endpoints > 0; });

void require_own_grpc() {
  if (inherited_grpc) refuse_after_fork("use the network if its parent had a connection open");
}

}  // namespace

using namespace std::chrono_literals;

class Endpoint::Impl {
 public:
  Impl(Identity identity, EndpointOptions options)
      : identity_(std::move(identity)), options_(std::move(options)) {
    // Debian's Abseil aborts the process over lock cycles that it only suspects inside gRPC.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    grpc::ServerBuilder builder;
    queue_ = builder.AddCompletionQueue();
    if (options_.listen) listen(builder, *options_.listen);
    stand_in_ = std::jthread([this](const std::stop_token& stop) { stand_in(stop); });
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    turns_.fetch_add(1);
    stand_in_ = {};
    closing_ = true;
    close_streams();
    if (server_) server_->stop();
    queue_->Shutdown();
    void* tag = nullptr;
    bool ok = false;
    while (queue_->Next(&tag, &ok)) complete(tag, ok);
  }

  std::uint16_t port() const { return server_ ? server_->port() : 0; }

  std::unique_lock<std::mutex> turn() {
    turns_.fetch_add(1);
    return std::unique_lock(mutex_);
  }

  std::shared_ptr<Stream> dial(const Address& address, const std::string& method,
                               CertificateCheck check, const std::string& links_id) {
    const auto server_check = std::make_shared<ServerCheck>(std::move(check));
    std::shared_ptr<Stream> stream =
        start_call(make_channel(address, identity_, server_check, options_), server_check, method,
                   links_id, *queue_);
    track(stream);
    return stream;
  }

  std::shared_ptr<IncomingStream> accept() {
    const std::scoped_lock lock(arrivals_mutex_);
    if (arrivals_.empty()) return nullptr;
    std::shared_ptr<IncomingStream> stream = std::move(arrivals_.front());
    arrivals_.pop_front();
    track(stream);
    return stream;
  }

  void deliver(std::shared_ptr<IncomingStream> stream) {
    const std::scoped_lock lock(arrivals_mutex_);
    arrivals_.push_back(std::move(stream));
  }

  grpc::CompletionQueue& queue() { return *queue_; }

  bool poll(std::chrono::milliseconds patience) {
    polled_ = true;
    Clock::time_point now = Clock::now();
    for (const Clock::time_point deadline = now + patience;; now = Clock::now()) {
      if (now >= next_pulse_ && pulse(now)) return true;
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(std::min(deadline, next_pulse_) - now);
      const gpr_timespec until =
          left <= 0ms ? gpr_inf_past(GPR_CLOCK_MONOTONIC)
                      : gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                                     gpr_time_from_millis(left.count(), GPR_TIMESPAN));
      void* tag = nullptr;
      bool ok = false;
      if (queue_->AsyncNext(&tag, &ok, until) != grpc::CompletionQueue::GOT_EVENT) {
        if (deadline <= next_pulse_) return false;
      } else if (complete(tag, ok)) {
        if (react_) react_();
        return true;
      }
    }
  }

  void after_each_event(std::function<void()> react) { react_ = std::move(react); }

 private:
  using Clock = std::chrono::steady_clock;

  // Returns whether a message is arriving, which the peers are told too: they may be waiting for
  // what follows from it.
  bool pulse(Clock::time_point now) {
    next_pulse_ = now + options_.silence_limit.value_or(default_silence_limit) / pulses_in_a_limit;
    bool arriving = false;
    for_each_stream([&](Stream& stream) { arriving = arriving || stream.is_receiving(); });
    for_each_stream([&](Stream& stream) { stream.pulse(arriving); });
    return arriving;
  }

  void for_each_stream(const std::function<void(Stream&)>& visit) const {
    for (const std::weak_ptr<Stream>& tracked : streams_) {
      if (const std::shared_ptr<Stream> stream = tracked.lock()) visit(*stream);
    }
  }

  void listen(grpc::ServerBuilder& builder, const Address& address) {
    builder.RegisterAsyncGenericService(&service_);
    server_.emplace(builder, address, identity_, options_);
    await_call();
  }

  void await_call() {
    const auto post = [this](auto* context, auto* call, void* tag) {
      service_.RequestCall(context, call, queue_.get(), queue_.get(), tag);
    };
    request_call(post, [this](std::shared_ptr<IncomingStream> stream) {
      if (closing_) return;
      deliver(std::move(stream));
      await_call();
    });
  }

  void track(const std::shared_ptr<Stream>& stream) {
    std::erase_if(streams_, [](const std::weak_ptr<Stream>& old) { return old.expired(); });
    streams_.emplace_back(stream);
  }

  void close_streams() {
    while (const std::shared_ptr<IncomingStream> call = accept()) call->close();
    for_each_stream(&Stream::close);
  }

  // Polls whenever nobody else has for a while, until things are quiet or the turn is wanted.
  void stand_in(const std::stop_token& stop) {
    std::mutex sleep_mutex;
    std::unique_lock sleeping(sleep_mutex);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(sleeping, stop, 50ms, [&] { return stop.stop_requested(); })) {
      const std::uint64_t turns = turns_.load();
      const std::unique_lock lock(mutex_, std::try_to_lock);
      if (!lock || std::exchange(polled_, false)) continue;
      try {
        for (auto patience = 0ms; turns_.load() == turns && poll(patience);) patience = 2ms;
      } catch (const std::exception&) {
        close_streams();  // Out of memory, so bytes may be missing. Both ends see a lost link.
      }
      polled_ = false;
    }
  }

  Identity identity_;
  EndpointOptions options_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  grpc::AsyncGenericService service_;
  std::optional<Server> server_;

  std::mutex arrivals_mutex_;
  std::deque<std::shared_ptr<IncomingStream>> arrivals_;

  std::atomic<std::uint64_t> turns_ = 0;  // How often the turn has been asked for.
  std::mutex mutex_;                      // The turn, which guards what follows.
  std::vector<std::weak_ptr<Stream>> streams_;
  std::function<void()> react_;
  Clock::time_point next_pulse_;
  bool polled_ = false;
  bool closing_ = false;
  std::jthread stand_in_;
};

Endpoint::Endpoint(Identity identity, const EndpointOptions& options) {
  require_own_grpc();
  impl_ = std::make_unique<Impl>(std::move(identity), options);
  ++open_endpoints;
}

Endpoint::~Endpoint() {
  if (inherited_grpc) {
    std::ignore = impl_.release();  // Ending it would write to the parent's links.
    return;
  }
  impl_.reset();
  --open_endpoints;
}

std::uint16_t Endpoint::port() const { return impl_->port(); }

std::unique_lock<std::mutex> Endpoint::turn() {
  require_own_grpc();
  return impl_->turn();
}

std::shared_ptr<Stream> Endpoint::dial(const Address& address, const std::string& method,
                                       CertificateCheck check, const std::string& links_id) {
  return impl_->dial(address, method, std::move(check), links_id);
}

std::shared_ptr<IncomingStream> Endpoint::accept() { return impl_->accept(); }

void Endpoint::deliver(std::shared_ptr<IncomingStream> call) { impl_->deliver(std::move(call)); }

grpc::CompletionQueue& Endpoint::queue() { return impl_->queue(); }

bool Endpoint::poll(std::chrono::milliseconds patience) {
  constexpr auto slice = 50ms;
  for (; patience > 0ms && Interruptible::is_armed(); patience -= slice) {
    Interruptible::check();
    if (impl_->poll(std::min(patience, slice))) return true;
  }
  return impl_->poll(patience);
}

void Endpoint::after_each_event(std::function<void()> react) {
  impl_->after_each_event(std::move(react));
}

}  // namespace mpc
