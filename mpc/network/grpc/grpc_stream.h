#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include <functional>
#include <memory>
#include <string>

#include "mpc/network/grpc/grpc_settings.h"
#include "mpc/network/grpc/stream.h"

namespace mpc {

/// Every tag on the queue is one of these, made with `new`. Whoever takes it calls and deletes it.
/// It returns false if nothing has happened but that an idle pulse came or went.
using Completion = std::function<bool(bool ok)>;
bool complete(void* tag, bool ok);

/// Starts a call on a channel that was made with `check`.
std::shared_ptr<Stream> start_call(const std::shared_ptr<grpc::Channel>& channel,
                                   std::shared_ptr<const ServerCheck> check,
                                   const std::string& method, const std::string& links_id,
                                   grpc::CompletionQueue& queue);

/// Posts a request for a call to one of a server's services, with a tag.
using CallRequest =
    std::function<void(grpc::GenericServerContext*, grpc::GenericServerAsyncReaderWriter*, void*)>;

/// Asks for the server's next call. `arrived` gets it, unless the server shuts down first.
void request_call(const CallRequest& post,
                  std::function<void(std::shared_ptr<IncomingStream>)> arrived);

}  // namespace mpc
