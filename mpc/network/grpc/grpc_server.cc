#include "mpc/network/grpc/grpc_server.h"

#include <grpcpp/health_check_service_interface.h>

#include <mutex>
#include <thread>
#include <utility>

#include "mpc/network/grpc/grpc_settings.h"
#include "mpc/network/grpc/grpc_stream.h"
#include "tercet/v1/peer.grpc.pb.h"

namespace mpc {

// gRPC ties a call to a queue when the call is requested, before anyone knows who will make it. So
// each line keeps a spare endpoint, which goes to the first caller that is let in.
class GrpcServer::Impl {
 public:
  Impl(const Identity& identity, const Address& address, Line links, Line others)
      : identity_(identity),
        links_{std::move(links), spare()},
        others_{std::move(others), spare()} {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    arrivals_ = builder.AddCompletionQueue();
    builder.RegisterService(&link_service_);
    builder.RegisterAsyncGenericService(&other_service_);
    server_.emplace(builder, address, identity_, options_);
    set_serving(false);
    await_call(links_);
    await_call(others_);
    thread_ = std::jthread([this] {
      void* tag = nullptr;
      for (bool ok = false; arrivals_->Next(&tag, &ok);) complete(tag, ok);
    });
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    shut_down();
    arrivals_->Shutdown();
  }

  std::shared_ptr<Endpoint> next_link_endpoint() {
    const std::scoped_lock lock(mutex_);
    return links_.spare;
  }

  void set_serving(bool serving) { server_->health().SetServingStatus(serving); }

  void shut_down() {
    {
      const std::scoped_lock lock(mutex_);
      closing_ = true;
    }
    server_->stop();
    options_.direct_acceptor->cut_all();
  }

 private:
  struct OpenLine {
    Line line;
    std::shared_ptr<Endpoint> spare;
  };

  std::shared_ptr<Endpoint> spare() const {
    return std::make_shared<Endpoint>(identity_, options_);
  }

  void await_call(OpenLine& open) {
    const auto post = [&](auto* context, auto* call, void* tag) {
      grpc::CompletionQueue* queue = &open.spare->queue();
      if (&open == &links_) {
        link_service_.RequestLink(context, call, queue, arrivals_.get(), tag);
      } else {
        other_service_.RequestCall(context, call, queue, arrivals_.get(), tag);
      }
    };
    request_call(post, [this, &open](std::shared_ptr<IncomingStream> call) {
      const std::scoped_lock lock(mutex_);
      if (closing_) return;
      if (const std::optional<StreamEnd> refusal = open.line.screen(*call)) {
        call->turn_away(*refusal);
      } else {
        open.spare->deliver(std::move(call));
        open.line.take(std::exchange(open.spare, spare()));
      }
      await_call(open);
    });
  }

  Identity identity_;
  EndpointOptions options_;
  std::mutex mutex_;  // Guards the spares and `closing_`.
  OpenLine links_;
  OpenLine others_;
  bool closing_ = false;
  tercet::v1::Peer::WithRawMethod_Link<tercet::v1::Peer::Service> link_service_;
  grpc::AsyncGenericService other_service_;
  std::unique_ptr<grpc::ServerCompletionQueue> arrivals_;
  std::optional<Server> server_;
  std::jthread thread_;
};

GrpcServer::GrpcServer(const Identity& identity, const Address& address, Line links, Line others)
    : impl_(std::make_unique<Impl>(identity, address, std::move(links), std::move(others))) {}

GrpcServer::~GrpcServer() = default;

std::shared_ptr<Endpoint> GrpcServer::next_link_endpoint() { return impl_->next_link_endpoint(); }

void GrpcServer::set_serving(bool serving) { impl_->set_serving(serving); }

void GrpcServer::shut_down() { impl_->shut_down(); }

}  // namespace mpc
