#include "mpc/network/grpc/grpc_stream.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

namespace mpc {
namespace {

// Protobuf's key for field 1 with a length. The length follows in groups of seven bits.
constexpr std::uint8_t data_key = 0x0a;
constexpr std::uint8_t more_groups = 0x80;
constexpr const char* links_id_key = "tercet-ring-bin";

// Field 5, false and true.
constexpr std::string_view idle_pulse("\x28\x00", 2);
constexpr std::string_view busy_pulse("\x28\x01", 2);
// A gap of so many pulses is a message on its way. One that takes ten minutes is given up on.
constexpr int least_pulses_missed = 3;
constexpr int most_pulses_missed = 600;

enum class Arrival : std::uint8_t { message, idle, busy };

grpc::ByteBuffer data_message(Buffer<std::byte> bytes) {
  std::array<std::uint8_t, 11> head{data_key};
  std::size_t used = 1;
  std::size_t length = bytes.size();
  for (; length >= more_groups; length >>= 7) head[used++] = (length & 0x7f) | more_groups;
  head[used++] = length;

  auto* owner = new Buffer<std::byte>(std::move(bytes));
  const auto release = [](void* buffer) { delete static_cast<Buffer<std::byte>*>(buffer); };
  const std::array slices{grpc::Slice(head.data(), used),
                          grpc::Slice(owner->data(), owner->size(), release, owner)};
  return {slices.data(), slices.size()};
}

// What has arrived, still in the slices that gRPC decrypted it into.
class Inbox {
 public:
  Arrival add(const grpc::ByteBuffer& message) {
    std::vector<grpc::Slice> slices;
    if (!message.Dump(&slices).ok()) return Arrival::message;
    std::erase_if(slices, [](const grpc::Slice& slice) { return slice.size() == 0; });
    if (slices.empty() || *slices.front().begin() != data_key) {
      std::string control;
      for (const grpc::Slice& slice : slices) control.append(slice.begin(), slice.end());
      if (control == idle_pulse) return Arrival::idle;
      if (control == busy_pulse) return Arrival::busy;
      controls_.push_back(std::move(control));
      return Arrival::message;
    }
    bool in_head = true;
    std::size_t start = 1;
    for (grpc::Slice& slice : slices) {
      while (in_head && start < slice.size()) in_head = slice.begin()[start++] >= more_groups;
      if (start < slice.size()) data_.push_back({std::move(slice), start});
      start = 0;
    }
    return Arrival::message;
  }

  std::span<std::byte> take_data(std::span<std::byte> into) {
    while (!into.empty() && !data_.empty()) {
      Piece& piece = data_.front();
      const std::size_t count = std::min(into.size(), piece.slice.size() - piece.start);
      std::memcpy(into.data(), piece.slice.begin() + piece.start, count);
      into = into.subspan(count);
      piece.start += count;
      if (piece.start == piece.slice.size()) data_.pop_front();
    }
    return into;
  }

  bool has_control() const { return !controls_.empty(); }
  /// A piece is at most one message, which gRPC keeps to 4 MiB.
  bool is_full() const { return data_.size() >= 8; }

  std::optional<std::string> take_control() {
    if (controls_.empty()) return std::nullopt;
    std::string control = std::move(controls_.front());
    controls_.pop_front();
    return control;
  }

 private:
  struct Piece {
    grpc::Slice slice;
    std::size_t start;
  };

  std::deque<Piece> data_;
  std::deque<std::string> controls_;
};

// What both ends of a call do alike: keep one read posted, and one write while any is queued.
// After `close` it starts nothing, so the queue may then shut down.
template <class Interface, class Context, class Call>
class QueuedStream : public Interface,
                     public std::enable_shared_from_this<QueuedStream<Interface, Context, Call>> {
 public:
  void send_data(Buffer<std::byte> bytes) final { send(data_message(std::move(bytes))); }

  void send_control(const std::string& message) final {
    const grpc::Slice slice(message);
    send({&slice, 1});
  }

  std::size_t unsent() const final {
    return end_ || is_only_pulsing() ? 0 : outbox_.size() + (writing_ ? 1 : 0);
  }

  void drop_queued() final { outbox_.clear(); }

  std::span<std::byte> take_data(std::span<std::byte> into) final {
    into = inbox_.take_data(into);
    if (paused_ && !end_) read_next();
    return into;
  }

  std::optional<std::string> take_control() final { return inbox_.take_control(); }
  const std::optional<StreamEnd>& end() const final { return end_; }

  void close() final {
    if (end_) return;
    context_.TryCancel();
    set_end({});
  }

  void pulse(bool receiving) final {
    if (!open_ || end_) return;
    pulses_missed_ = std::min(pulses_missed_ + 1, most_pulses_missed);
    if (std::exchange(has_sent_, false) || writing_) return;
    const std::string_view bytes = receiving ? busy_pulse : idle_pulse;
    const grpc::Slice slice(bytes.data(), bytes.size());
    write({&slice, 1}, true);
  }

  bool is_receiving() const final {
    return !end_ && pulses_missed_ < most_pulses_missed &&
           (last_arrival_ == Arrival::message || pulses_missed_ >= least_pulses_missed);
  }

 protected:
  // The stream lives until the operation has completed.
  void* then_perhaps_idle(Completion next) {
    return new Completion([self = this->shared_from_this(), next = std::move(next)](bool ok) {
      return self->end_ || next(ok);
    });
  }

  void* then(std::function<void(bool ok)> next) {
    return then_perhaps_idle([next = std::move(next)](bool ok) {
      next(ok);
      return true;
    });
  }

  void open(bool throttled = false) {
    throttled_ = throttled;
    open_ = true;
    read_next();
    write_next();
  }

  void set_end(StreamEnd end) {
    end_ = std::move(end);
    outbox_.clear();
  }

  virtual void reads_ended() = 0;

  Context context_;
  std::unique_ptr<Call> call_;  // After the context, whose memory it uses.

 private:
  void send(const grpc::ByteBuffer& message) {
    if (end_) return;
    has_sent_ = true;
    outbox_.push_back(message);
    write_next();
  }

  bool is_only_pulsing() const { return pulsing_ && outbox_.empty(); }

  void write_next() {
    if (!open_ || writing_ || outbox_.empty()) return;
    write(outbox_.front(), false);
    outbox_.pop_front();
  }

  void write(const grpc::ByteBuffer& message, bool is_pulse) {
    writing_ = true;
    pulsing_ = is_pulse;
    call_->Write(message, then_perhaps_idle([this](bool ok) {
                   const bool is_news = !is_only_pulsing();
                   writing_ = false;
                   open_ = ok;  // After a failed write, the posted read fails too.
                   write_next();
                   return is_news;
                 }));
  }

  void read_next() {
    paused_ = throttled_ && inbox_.is_full();
    if (paused_) return;
    call_->Read(&incoming_, then_perhaps_idle([this](bool ok) {
      if (!ok) {
        reads_ended();
        return true;
      }
      last_arrival_ = inbox_.add(incoming_);
      pulses_missed_ = 0;
      incoming_.Clear();
      throttled_&& inbox_.has_control() ? close() : read_next();
      return last_arrival_ != Arrival::idle;
    }));
  }

  std::deque<grpc::ByteBuffer> outbox_;
  grpc::ByteBuffer incoming_;
  Inbox inbox_;
  bool open_ = false;
  bool writing_ = false;
  bool throttled_ = false;
  bool paused_ = false;
  bool has_sent_ = false;  // Since the last time for a pulse.
  bool pulsing_ = false;   // Whether the latest write is of one.
  Arrival last_arrival_ = Arrival::idle;
  int pulses_missed_ = 0;
  std::optional<StreamEnd> end_;
};

class ClientStream final
    : public QueuedStream<Stream, grpc::ClientContext, grpc::GenericClientAsyncReaderWriter> {
 public:
  explicit ClientStream(std::shared_ptr<const ServerCheck> check) : check_(std::move(check)) {}

  void start(const std::shared_ptr<grpc::Channel>& channel, const std::string& method,
             const std::string& links_id, grpc::CompletionQueue& queue) {
    if (!links_id.empty()) context_.AddMetadata(links_id_key, links_id);
    call_ = grpc::GenericStub(channel).PrepareCall(&context_, method, &queue);
    call_->StartCall(then([this](bool ok) { ok ? open() : reads_ended(); }));
  }

 private:
  void reads_ended() override {
    call_->Finish(&status_, then([this](bool /*ok*/) {
      using enum StreamEnd::Cause;
      if (std::optional<std::string> objection = check_->objection()) {
        set_end({distrusted, *std::move(objection)});
      } else if (status_.error_code() == grpc::StatusCode::UNAUTHENTICATED) {
        set_end({refused, status_.error_message()});
      } else {
        set_end({status_.error_code() == grpc::StatusCode::RESOURCE_EXHAUSTED ? busy : lost,
                 status_.error_message()});
      }
    }));
  }

  std::shared_ptr<const ServerCheck> check_;
  grpc::Status status_;
};

class ServerStream final : public QueuedStream<IncomingStream, grpc::GenericServerContext,
                                               grpc::GenericServerAsyncReaderWriter> {
 public:
  void request(const CallRequest& post, std::function<void(bool ok)> next) {
    call_ = std::make_unique<grpc::GenericServerAsyncReaderWriter>(&context_);
    post(&context_, call_.get(), then(std::move(next)));
  }

  std::string method() const override { return context_.method(); }

  std::string links_id() const override {
    const auto entry = context_.client_metadata().find(links_id_key);
    if (entry == context_.client_metadata().end()) return "";
    return {entry->second.data(), entry->second.size()};
  }

  std::optional<Certificate> certificate() const override {
    const std::shared_ptr<const grpc::AuthContext> caller = context_.auth_context();
    if (!caller) return std::nullopt;
    const auto leaves = caller->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
    if (leaves.size() != 1) return std::nullopt;
    return Certificate::parse({leaves[0].data(), leaves[0].size()});
  }

  void admit() override { open(); }

  void admit_throttled() override { open(true); }

  void turn_away(const StreamEnd& end) override {
    grpc::StatusCode code = grpc::StatusCode::UNAVAILABLE;
    if (end.cause == StreamEnd::Cause::refused) code = grpc::StatusCode::UNAUTHENTICATED;
    if (end.cause == StreamEnd::Cause::busy) code = grpc::StatusCode::RESOURCE_EXHAUSTED;
    call_->Finish({code, end.detail}, then([this](bool /*ok*/) { set_end({}); }));
  }

 private:
  void reads_ended() override { close(); }
};

}  // namespace

bool complete(void* tag, bool ok) {
  const std::unique_ptr<Completion> completion(static_cast<Completion*>(tag));
  return (*completion)(ok);
}

std::shared_ptr<Stream> start_call(const std::shared_ptr<grpc::Channel>& channel,
                                   std::shared_ptr<const ServerCheck> check,
                                   const std::string& method, const std::string& links_id,
                                   grpc::CompletionQueue& queue) {
  auto stream = std::make_shared<ClientStream>(std::move(check));
  stream->start(channel, method, links_id, queue);
  return stream;
}

void request_call(const CallRequest& post,
                  std::function<void(std::shared_ptr<IncomingStream>)> arrived) {
  const auto stream = std::make_shared<ServerStream>();
  stream->request(post, [stream, arrived = std::move(arrived)](bool ok) {
    if (ok) arrived(stream);
  });
}

}  // namespace mpc
