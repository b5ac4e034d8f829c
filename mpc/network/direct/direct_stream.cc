#include "mpc/network/direct/direct_stream.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace mpc {
namespace {

static_assert(std::endian::native == std::endian::little);

// A message's first record takes a copy of this much, so that a short message needs no other.
constexpr std::size_t first_record_bytes = 4096;
constexpr std::size_t inbox_block_bytes = 8 * TlsSocket::record_bytes;
constexpr std::size_t longest_control = 1 << 16;

Buffer<std::byte> without_first(const Buffer<std::byte>& bytes, std::size_t count) {
  return bytes.slice(count, bytes.size() - count);
}

}  // namespace

DirectStream::DirectStream(TlsSocket socket, std::chrono::milliseconds silence_limit)
    : socket_(std::move(socket)) {
  // A peer that keeps pulsing and takes no bytes is not silent, so the system must give up on it.
  const auto limit = static_cast<int>(silence_limit.count());
  setsockopt(socket_.descriptor(), IPPROTO_TCP, TCP_USER_TIMEOUT, &limit, sizeof limit);
}

Poller::Event DirectStream::next_event(const Pair& streams, std::chrono::milliseconds patience) {
  std::array<pollfd, 2> watched{};
  bool has_work = false;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    const DirectStream& stream = *streams[i];
    watched[i].fd = stream.end_ ? -1 : stream.socket_.descriptor();
    watched[i].events = stream.unsent() > 0 ? POLLIN | POLLOUT : POLLIN;
    has_work = has_work || stream.has_news_ || (!stream.end_ && stream.socket_.has_unread());
  }
  const int timeout = has_work ? 0 : static_cast<int>(patience.count());
  if (poll(watched.data(), watched.size(), timeout) == 0 && !has_work) return Poller::Event::none;

  bool has_news = false;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    DirectStream& stream = *streams[i];
    const bool is_writable = (watched[i].revents & POLLOUT) != 0;
    if (is_writable) stream.write_queued();
    if ((watched[i].revents & ~POLLOUT) != 0 || stream.socket_.has_unread()) stream.read_arrived();
    has_news = std::exchange(stream.has_news_, false) || is_writable || has_news;
  }
  return has_news ? Poller::Event::news : Poller::Event::idle;
}

void DirectStream::send_data(Buffer<std::byte> bytes) {
  send({MessageKind::data, std::move(bytes)});
}

void DirectStream::send_control(const std::string& message) {
  const Buffer<std::byte> body(message.size());
  std::ranges::copy(std::as_bytes(std::span(message)), body.begin());
  send({MessageKind::control, body});
}

std::size_t DirectStream::unsent() const {
  return end_ ? 0 : outbox_.size() + (socket_.is_flushed() ? 0 : 1);
}

void DirectStream::drop_queued() {
  std::erase_if(outbox_, [](const Outgoing& message) { return !message.started; });
}

std::span<std::byte> DirectStream::take_data(std::span<std::byte> into) {
  while (!into.empty() && !inbox_.empty()) {
    Buffer<std::byte>& piece = inbox_.front();
    const std::size_t count = std::min(into.size(), piece.size());
    std::memcpy(into.data(), piece.data(), count);
    into = into.subspan(count);
    piece = without_first(piece, count);
    if (piece.size() == 0) inbox_.pop_front();
  }
  while (!into.empty() && refill()) {
    if (reach_data()) into = into.subspan(read_data(into));
  }
  is_awaited_ = !into.empty();
  close_if_broken();
  return into;
}

std::optional<std::string> DirectStream::take_control() {
  if (controls_.empty()) return std::nullopt;
  std::string control = std::move(controls_.front());
  controls_.pop_front();
  return control;
}

void DirectStream::close() {
  if (end_) return;
  shutdown(socket_.descriptor(), SHUT_RDWR);
  end_.emplace();
  outbox_.clear();
  has_news_ = true;
}

// Silence is counted in pulses, so a pause of this process is not held against the other.
void DirectStream::pulse(bool receiving) {
  if (++silent_pulses_ > pulses_in_a_silence_limit) close();
  if (!has_sent_ && unsent() == 0)
    send({receiving ? MessageKind::busy_pulse : MessageKind::idle_pulse});
  has_sent_ = false;
  has_read_data_ = false;
}

bool DirectStream::is_receiving() const { return !end_ && (has_read_data_ || data_left_ > 0); }

void DirectStream::send(Outgoing message) {
  if (end_) return;
  has_sent_ = true;
  outbox_.push_back(std::move(message));
  write_queued();
}

void DirectStream::write_queued() {
  while (socket_.flush() && !outbox_.empty()) {
    while (!outbox_.empty() && socket_.has_room()) {
      write_record(outbox_.front());
      if (outbox_.front().body.size() == 0) outbox_.pop_front();
    }
  }
  close_if_broken();
}

void DirectStream::write_record(Outgoing& message) {
  const bool is_first = !std::exchange(message.started, true);
  const std::size_t count = std::min(
      message.body.size(), is_first ? first_record_bytes - head_bytes : TlsSocket::record_bytes);
  if (is_first) {
    std::array<std::byte, first_record_bytes> record;
    const auto length = static_cast<std::uint32_t>(message.body.size());
    record[0] = static_cast<std::byte>(message.kind);
    std::memcpy(&record[1], &length, sizeof length);
    std::copy_n(message.body.data(), count, &record[head_bytes]);
    socket_.write(std::span(record).first(head_bytes + count));
  } else {
    socket_.write(message.body.span().first(count));
  }
  message.body = without_first(message.body, count);
}

// It takes from the socket once, so that a fast sender keeps nothing else waiting.
void DirectStream::read_arrived() {
  refill();
  while (reach_data() && socket_.has_unread()) {
    has_news_ = true;
    if (std::exchange(is_awaited_, false)) return;
    if (room_.size() == 0) room_ = Buffer<std::byte>(std::min(data_left_, inbox_block_bytes));
    const std::size_t count = read_data(room_.span());
    if (count > 0) inbox_.push_back(room_.slice(0, count));
    room_ = without_first(room_, count);
  }
  close_if_broken();
}

// Returns whether there are unread bytes.
bool DirectStream::refill() {
  if (end_) return false;
  if (socket_.has_unread()) return true;
  if (!socket_.fill()) return false;
  silent_pulses_ = 0;
  return true;
}

// Reads heads, pulses and controls, and returns whether data comes next.
bool DirectStream::reach_data() {
  while (!end_ && data_left_ == 0 && gather(head_bytes)) {
    const auto kind = static_cast<MessageKind>(gathered_[0]);
    std::uint32_t length = 0;
    std::memcpy(&length, &gathered_[1], sizeof length);
    if (kind == MessageKind::data) {
      data_left_ = length;
    } else if (kind == MessageKind::control && length <= longest_control) {
      if (!gather(head_bytes + length)) break;
      controls_.push_back(gathered_.substr(head_bytes));
      has_news_ = true;
    } else if ((kind == MessageKind::idle_pulse || kind == MessageKind::busy_pulse) &&
               length == 0) {
      has_news_ = has_news_ || kind == MessageKind::busy_pulse;
    } else {
      controls_.emplace_back();  // No valid control is empty, so its reader calls this malformed.
      close();
    }
    gathered_.clear();
  }
  return !end_ && data_left_ > 0;
}

// Returns whether `gathered_` has reached that size.
bool DirectStream::gather(std::size_t size) {
  if (const std::size_t had = gathered_.size(); had < size) {
    gathered_.resize(size);
    gathered_.resize(had + socket_.read(std::as_writable_bytes(std::span(gathered_).subspan(had))));
  }
  return gathered_.size() >= size;
}

std::size_t DirectStream::read_data(std::span<std::byte> into) {
  const std::size_t count = socket_.read(into.first(std::min(into.size(), data_left_)));
  data_left_ -= count;
  has_read_data_ = true;
  return count;
}

void DirectStream::close_if_broken() {
  if (socket_.failure()) close();
}

}  // namespace mpc
