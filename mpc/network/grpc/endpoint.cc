#include "mpc/network/grpc/endpoint.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/server.h>
#include <openssl/crypto.h>

#include <deque>
#include <tuple>
#include <utility>

#include "mpc/network/grpc/grpc_settings.h"
#include "mpc/network/grpc/grpc_stream.h"

namespace mpc {
namespace {

// gRPC's threads may still be closing connections as the process exits, and would crash if OpenSSL
// tore itself down then. This must be said before OpenSSL's first use.
[[maybe_unused]] const int openssl_lasts = OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);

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
    poller_ = std::make_unique<Poller>([this](auto patience) { return next_event(patience); },
                                       options_.silence_limit.value_or(default_silence_limit));
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    poller_.reset();
    closing_ = true;
    while (const std::shared_ptr<IncomingStream> call = take_arrival()) call->close();
    if (server_) server_->stop();
    queue_->Shutdown();
    void* tag = nullptr;
    bool ok = false;
    while (queue_->Next(&tag, &ok)) complete(tag, ok);
  }

  std::uint16_t port() const { return server_ ? server_->port() : 0; }
  const Identity& identity() const { return identity_; }
  const EndpointOptions& options() const { return options_; }
  Poller& poller() { return *poller_; }

  std::shared_ptr<Stream> dial(const Address& address, const std::string& method,
                               CertificateCheck check, const std::string& links_id) {
    const auto server_check = std::make_shared<ServerCheck>(std::move(check));
    std::shared_ptr<Stream> stream =
        start_call(make_channel(address, identity_, server_check, options_), server_check, method,
                   links_id, *queue_);
    poller_->track(stream);
    return stream;
  }

  std::shared_ptr<IncomingStream> accept() {
    std::shared_ptr<IncomingStream> stream = take_arrival();
    if (stream) poller_->track(stream);
    return stream;
  }

  void deliver(std::shared_ptr<IncomingStream> stream) {
    const std::scoped_lock lock(arrivals_mutex_);
    arrivals_.push_back(std::move(stream));
  }

  grpc::CompletionQueue& queue() { return *queue_; }

 private:
  Poller::Event next_event(std::chrono::milliseconds patience) {
    const gpr_timespec until =
        patience == 0ms ? gpr_inf_past(GPR_CLOCK_MONOTONIC)
                        : gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                                       gpr_time_from_millis(patience.count(), GPR_TIMESPAN));
    void* tag = nullptr;
    bool ok = false;
    if (queue_->AsyncNext(&tag, &ok, until) != grpc::CompletionQueue::GOT_EVENT)
      return Poller::Event::none;
    return complete(tag, ok) ? Poller::Event::news : Poller::Event::idle;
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

  std::shared_ptr<IncomingStream> take_arrival() {
    const std::scoped_lock lock(arrivals_mutex_);
    if (arrivals_.empty()) return nullptr;
    std::shared_ptr<IncomingStream> stream = std::move(arrivals_.front());
    arrivals_.pop_front();
    return stream;
  }

  Identity identity_;
  EndpointOptions options_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  grpc::AsyncGenericService service_;
  std::optional<Server> server_;

  std::mutex arrivals_mutex_;
  std::deque<std::shared_ptr<IncomingStream>> arrivals_;

  bool closing_ = false;
  std::unique_ptr<Poller> poller_;
};

Endpoint::Endpoint(Identity identity, const EndpointOptions& options) {
  require_own_network();
  impl_ = std::make_unique<Impl>(std::move(identity), options);
}

Endpoint::~Endpoint() {
  // Ending it would write to the parent's links.
  if (has_inherited_network()) std::ignore = impl_.release();
}

std::uint16_t Endpoint::port() const { return impl_->port(); }

const Identity& Endpoint::identity() const { return impl_->identity(); }

const EndpointOptions& Endpoint::options() const { return impl_->options(); }

Poller& Endpoint::poller() { return impl_->poller(); }

std::shared_ptr<Stream> Endpoint::dial(const Address& address, const std::string& method,
                                       CertificateCheck check, const std::string& links_id) {
  return impl_->dial(address, method, std::move(check), links_id);
}

std::shared_ptr<IncomingStream> Endpoint::accept() { return impl_->accept(); }

void Endpoint::deliver(std::shared_ptr<IncomingStream> call) { impl_->deliver(std::move(call)); }

grpc::CompletionQueue& Endpoint::queue() { return impl_->queue(); }

}  // namespace mpc
