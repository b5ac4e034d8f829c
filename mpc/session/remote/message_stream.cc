#include "mpc/session/remote/message_stream.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <utility>

#include "mpc/network/transport.h"
#include "tercet/error.h"

namespace mpc {

static_assert(std::endian::native == std::endian::little, "numbers are sent as they lie in memory");

MessageStream::MessageStream(std::shared_ptr<Stream> stream, std::function<void()> wait)
    : stream_(std::move(stream)), wait_(std::move(wait)) {}

void MessageStream::write(const google::protobuf::MessageLite& message) {
  const std::string encoded = message.SerializeAsString();
  const std::uint64_t size = encoded.size();
  write(std::as_bytes(std::span(&size, 1)));
  write(std::as_bytes(std::span(encoded)));
}

void MessageStream::write(std::span<const std::byte> payload) {
  if (gathered_.size() + payload.size() > max_frame_bytes) flush();
  for (; payload.size() > max_frame_bytes; payload = payload.subspan(max_frame_bytes)) {
    send(payload.first(max_frame_bytes));
  }
  gathered_.insert(gathered_.end(), payload.begin(), payload.end());
}

void MessageStream::flush() {
  if (!gathered_.empty()) send(gathered_);
  gathered_.clear();
}

void MessageStream::send(std::span<const std::byte> chunk) {
  // Enough to keep the link busy, without a second copy of a whole tensor.
  constexpr std::size_t most_queued = 4;
  while (stream_->unsent() >= most_queued || stream_->end()) wait_();
  Buffer<std::byte> copy(chunk.size());
  std::ranges::copy(chunk, copy.begin());
  stream_->send_data(std::move(copy));
}

void MessageStream::expect(std::uint64_t count, std::uint64_t size) const {
  constexpr std::uint64_t beyond_any_limit = std::uint64_t{1} << 50;
  if (allow_) allow_(static_cast<std::int64_t>(std::min(count, beyond_any_limit) * size));
}

void MessageStream::read(google::protobuf::MessageLite& message) {
  expect(0);
  std::uint64_t size = 0;
  read(std::as_writable_bytes(std::span(&size, 1)));
  expect(size);
  if (std::in_range<int>(size)) {
    std::string encoded(size, '\0');
    read(std::as_writable_bytes(std::span(encoded)));
    if (message.ParseFromString(encoded)) return;
  }
  throw PeerError("a malformed message arrived; run one release of Tercet at both ends");
}

void MessageStream::read(std::span<std::byte> payload) {
  for (payload = stream_->take_data(payload); !payload.empty();
       payload = stream_->take_data(payload)) {
    wait_();
  }
}

}  // namespace mpc
