#include "mpc/session/local/lifeline.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "tercet/error.h"

namespace mpc {
namespace {

// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(Call call) {
  for (;;) {
    const auto result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

[[noreturn]] void refuse_lifeline(int error) {
  throw LimitError(
      fmt::format("cannot talk to a party's process: {}; check the limits of ulimit -a",
                  std::generic_category().message(error)));
}

}  // namespace

std::pair<Lifeline, Lifeline> Lifeline::make_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    refuse_lifeline(errno);
  return {Lifeline(ends[0]), Lifeline(ends[1])};
}

std::optional<Lifeline> Lifeline::inherited() {
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(child_descriptor, SOL_SOCKET, SO_TYPE, &type, &size) != 0) return std::nullopt;
  if (type != SOCK_SEQPACKET) return std::nullopt;
  return Lifeline(child_descriptor);
}

Lifeline::~Lifeline() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Lifeline::send(std::string_view message) const {
  const ssize_t sent = uninterrupted(
      [&] { return ::send(descriptor_, message.data(), message.size(), MSG_NOSIGNAL); });
  if (sent < 0 && errno != EPIPE && errno != ECONNRESET) refuse_lifeline(errno);
}

bool Lifeline::stirs_within(std::chrono::milliseconds patience) const {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + patience;
  pollfd watched{.fd = descriptor_, .events = POLLIN, .revents = 0};
  return uninterrupted([&] {
           const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
           return poll(&watched, 1, left.count() > 0 ? static_cast<int>(left.count()) : 0);
         }) > 0;
}

std::optional<std::string> Lifeline::receive() const {
  const ssize_t size =
      uninterrupted([&] { return recv(descriptor_, nullptr, 0, MSG_PEEK | MSG_TRUNC); });
  if (size <= 0) return std::nullopt;
  std::string message(static_cast<std::size_t>(size), '\0');
  if (uninterrupted([&] { return recv(descriptor_, message.data(), message.size(), 0); }) != size) {
    return std::nullopt;
  }
  return message;
}

}  // namespace mpc
