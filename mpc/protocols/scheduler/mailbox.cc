#include "mpc/protocols/scheduler/mailbox.h"

#include <algorithm>
#include <utility>

namespace mpc {

std::byte* Mailbox::write(Party to, std::size_t bytes) {
  Frame& frame = frames_[to.number()];
  if (frame.used + bytes > frame.bytes.size()) {
    flush(to);
    frame.bytes = Buffer<std::byte>(std::max(bytes, max_frame_bytes));
  }
  return frame.bytes.data() + std::exchange(frame.used, frame.used + bytes);
}

void Mailbox::flush(Party to) {
  Frame& frame = frames_[to.number()];
  // A slice keeps its whole frame until it has been read, and a party can be many rounds ahead.
  if (frame.used > 0 && frame.used < max_frame_bytes / 8) {
    Buffer<std::byte> exact(frame.used);
    std::copy_n(frame.bytes.data(), frame.used, exact.data());
    frame.bytes = std::move(exact);
  }
  for (std::size_t start = 0; start < frame.used; start += max_frame_bytes) {
    transport_->send(to, frame.bytes.slice(start, std::min(max_frame_bytes, frame.used - start)));
  }
  frame = {};
}

void Mailbox::flush() {
  flush(transport_->self().next());
  flush(transport_->self().previous());
}

void Mailbox::expect(Party from, Buffer<std::byte> into, std::function<void()> arrived) {
  awaited_[from.number()].push_back({std::move(into), std::move(arrived)});
  ++expected_[from.number()];
}

void Mailbox::receive_until(const Position& position) {
  for (const Party from : all_parties) {
    std::deque<Message>& awaited = awaited_[from.number()];
    while (expected_[from.number()] - awaited.size() < position[from.number()]) {
      const Message message = std::move(awaited.front());
      awaited.pop_front();
      transport_->receive(from, message.into.span());
      if (message.arrived) message.arrived();
    }
  }
}

}  // namespace mpc
