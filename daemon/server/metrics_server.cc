#include "daemon/server/metrics_server.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>

namespace mpc::daemon {
namespace {

constexpr std::size_t longest_http_request = 16 << 10;

std::string http_response(const std::string& request, const std::function<std::string()>& page) {
  std::string method;
  std::string target;
  std::istringstream(request) >> method >> target;
  const bool found =
      (method == "GET" || method == "HEAD") && target.substr(0, target.find('?')) == "/metrics";
  const std::string body = found ? page() : "Only GET /metrics is served here.\n";
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
      "Content-Length: {}\r\nConnection: close\r\n\r\n{}",
      found ? "200 OK" : "404 Not Found", body.size(), method == "HEAD" ? "" : body);
}

}  // namespace

Listener::Serve metrics_server(std::function<std::string()> page) {
  return [page = std::move(page)](Listener::Connection& connection) {
    std::string& request = connection.received;
    std::array<char, 4096> bytes{};
    const ssize_t count = recv(connection.socket.get(), bytes.data(), bytes.size(), 0);
    request.append(bytes.data(), std::max<ssize_t>(count, 0));
    if (request.find("\r\n\r\n") == std::string::npos && !request.ends_with("\n\n"))
      return request.size() > longest_http_request;
    // The page is far smaller than a socket's buffer.
    const std::string response = http_response(request, page);
    send(connection.socket.get(), response.data(), response.size(), MSG_NOSIGNAL);
    return true;
  };
}

}  // namespace mpc::daemon
