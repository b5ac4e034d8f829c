#include "mpc/session/remote/party_service.h"

#include <algorithm>
#include <array>
#include <functional>
#include <mutex>
#include <new>
#include <optional>
#include <string>

#include "mpc/graph/serialize.h"
#include "mpc/ops/builtin.h"
#include "mpc/session/remote/party_wire.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace v1 = tercet::v1;
using namespace std::chrono_literals;

std::optional<std::string> objection(const IncomingStream& call, const Certificate& client) {
  const std::optional<Certificate> certificate = call.certificate();
  if (certificate != client) return "the client's certificate is not the one that was pinned";
  if (const std::optional<std::string> problem = client.date_problem()) {
    return "the client's certificate " + *problem;
  }
  return std::nullopt;
}

// Answers the calls that have come in, and returns the client's if `vacant` lets it in.
std::shared_ptr<Stream> answer_calls(Endpoint& endpoint, const Certificate& client, bool vacant) {
  while (const std::shared_ptr<IncomingStream> call = endpoint.accept()) {
    if (const std::optional<std::string> reason = objection(*call, client)) {
      call->refuse(*reason);
    } else if (!vacant || call->method() != drive_method) {
      call->close();
    } else {
      call->admit();
      return call;
    }
  }
  return nullptr;
}

class Service {
 public:
  Service(Endpoint& endpoint, MessageStream& stream, Parties& party, Transport& transport,
          const GraphLimits& limits)
      : endpoint_(endpoint),
        stream_(stream),
        party_(party),
        transport_(transport),
        limits_(limits) {}

  [[noreturn]] void serve() {
    turn_ = endpoint_.turn();
    stream_.write(v1::Reply());
    for (;;) {
      stream_.flush();
      v1::Request request;
      stream_.read(request);
      answer(request);
    }
  }

 private:
  void answer(const v1::Request& request) {
    if (request.has_inspect()) {
      TableInfo table;
      const auto inspect = [&, &asked = request.inspect()] {
        table = party_.inspect(transport_.self(), asked.path(), decode_format(asked.format()));
      };
      if (attempt(inspect)) {
        write_table(stream_, table);
      }
    } else if (request.has_feed()) {
      const Feed feed = read_feed(stream_, request.feed());
      if (attempt([&] { party_.feed(static_cast<int>(request.feed().owner()), feed); }))
        stream_.write(v1::Reply());
    } else if (request.has_run() && request.run().slot() < graphs_.size()) {
      stream_.expect(request.run().graph_bytes());
      std::string graph(request.run().graph_bytes(), '\0');
      stream_.read(std::as_writable_bytes(std::span(graph)));
      RunReport report;
      if (attempt([&] { report = run(request.run(), graph); })) write_report(stream_, report);
    } else if (request.has_checkpoint()) {
      const CheckpointRequest checkpoint = read_checkpoint(request.checkpoint());
      std::optional<Metadata> loaded;
      if (attempt([&] { loaded = party_.checkpoint(checkpoint); })) {
        write_loaded(stream_, loaded);
      }
    } else {
      throw PeerError("the client sent an unknown request; run one release of Tercet at both ends");
    }
  }

  RunReport run(const v1::Request::Run& message, const std::string& graph_bytes) {
    try {
      std::shared_ptr<const Graph>& graph = graphs_[message.slot()];
      if (!graph_bytes.empty()) graph = parse_graph(graph_bytes, builtin_ops(), limits_);
      if (!graph ||
          !std::ranges::equal(graph->digest(), std::as_bytes(std::span(message.digest())))) {
        throw PeerError(
            "the program changed on its way to the parties; run one release of Tercet at both "
            "ends");
      }
      return party_
          .run({graph, {message.release().begin(), message.release().end()}, message.profile()})
          .at(0);
    } catch (const std::bad_alloc&) {
      // All three refuse a bad graph alike, but this can strike one while the others wait for it.
      transport_.abort("it ran out of memory");
      throw;
    }
  }

  // Works without the turn, so that the client's pings are answered meanwhile. If the work fails,
  // this replies with the error and returns false.
  bool attempt(const std::function<void()>& work) {
    turn_.unlock();
    try {
      work();
    } catch (const std::bad_alloc&) {
      const std::string self = transport_.describe(transport_.self());
      return reply_with(LimitError(self + " ran out of memory; use smaller tensors"));
    } catch (const std::exception& error) {
      return reply_with(error);
    }
    turn_ = endpoint_.turn();
    return true;
  }

  bool reply_with(const std::exception& error) {
    turn_ = endpoint_.turn();
    write_failure(stream_, error);
    return false;
  }

  Endpoint& endpoint_;
  std::unique_lock<std::mutex> turn_;
  MessageStream& stream_;
  Parties& party_;
  Transport& transport_;
  GraphLimits limits_;
  std::array<std::shared_ptr<const Graph>, graph_slots> graphs_;
};

}  // namespace

void serve_requests(Endpoint& endpoint, MessageStream& stream, Parties& party, Transport& transport,
                    const GraphLimits& limits) {
  Service(endpoint, stream, party, transport, limits).serve();
}

void serve_client(Endpoint& endpoint, const Certificate& client, Parties& party,
                  Transport& transport) {
  std::shared_ptr<Stream> stream;
  {
    const auto turn = endpoint.turn();
    while (!(stream = answer_calls(endpoint, client, true))) endpoint.poll(1h);
    endpoint.poller().after_each_event(
        [&endpoint, client] { answer_calls(endpoint, client, false); });
  }
  const auto wait = [&] {
    if (stream->end()) throw HungUp();
    endpoint.poll(1h);
  };
  MessageStream messages(stream, wait);
  try {
    serve_requests(endpoint, messages, party, transport, {});
  } catch (const HungUp&) {
    return;
  }
}

}  // namespace mpc
