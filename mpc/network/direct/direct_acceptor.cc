#include "mpc/network/direct/direct_acceptor.h"

#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "mpc/core/random_stream.h"

namespace mpc {
namespace {

// Neither TLS nor HTTP starts with it.
constexpr std::byte first_token_byte{'t'};

}  // namespace

std::shared_ptr<DirectAcceptor::Invitation> DirectAcceptor::invite() {
  auto invitation = std::make_shared<Invitation>();
  static_assert(sizeof(DirectToken) == 1 + sizeof(StreamKey));
  invitation->token[0] = first_token_byte;
  std::ranges::copy(random_key(), &invitation->token[1]);

  const std::scoped_lock lock(mutex_);
  std::erase_if(invitations_, [](const auto& entry) { return entry.second.expired(); });
  invitations_[invitation->token] = invitation;
  return invitation;
}

bool DirectAcceptor::claims(const Listener::Connection& connection) {
  std::byte first{};
  return !connection.received.empty() ||
         (recv(connection.socket.get(), &first, 1, MSG_PEEK) == 1 && first == first_token_byte);
}

bool DirectAcceptor::serve(Listener::Connection& connection) {
  DirectToken token{};
  std::string& received = connection.received;
  const ssize_t count =
      recv(connection.socket.get(), token.data(), token.size() - received.size(), 0);
  received.append(reinterpret_cast<const char*>(token.data()), std::max<ssize_t>(count, 0));
  if (received.size() < token.size()) return false;
  std::memcpy(token.data(), received.data(), token.size());

  const std::scoped_lock lock(mutex_);
  const auto entry = invitations_.extract(token);
  if (const std::shared_ptr<Invitation> invitation = entry ? entry.mapped().lock() : nullptr) {
    auto socket = std::make_shared<Descriptor>(std::move(connection.socket));
    std::erase_if(handed_on_, [](const std::weak_ptr<Descriptor>& old) { return old.expired(); });
    handed_on_.emplace_back(socket);
    invitation->arrival.set_value(std::move(socket));
  }
  return true;
}

void DirectAcceptor::cut_all() {
  const std::scoped_lock lock(mutex_);
  for (const std::weak_ptr<Descriptor>& each : handed_on_) {
    if (const std::shared_ptr<Descriptor> socket = each.lock()) shutdown(socket->get(), SHUT_RDWR);
  }
}

}  // namespace mpc
