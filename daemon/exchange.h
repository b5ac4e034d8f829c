#pragma once

#include <array>
#include <functional>
#include <string>

#include "mpc/network/transport.h"
#include "tercet/error.h"
#include "tercet/v1/daemon.pb.h"

namespace mpc::daemon {

/// A job cannot go on now, and may later.
class Interrupted : public Error {
 public:
  using Error::Error;
};

/// One round in which each party tells both others some public bytes. Unless all three are at the
/// same `step`, each throws PeerError.
std::array<std::string, 3> exchange_bytes(Transport& ring, const std::string& step,
                                          const std::string& own);

template <class Message>
std::array<Message, 3> exchange(Transport& ring, const std::string& step, const Message& own) {
  const std::array<std::string, 3> bytes = exchange_bytes(ring, step, own.SerializeAsString());
  std::array<Message, 3> all;
  for (const Party party : all_parties) {
    if (all.at(party.number()).ParseFromString(bytes.at(party.number()))) continue;
    throw PeerError(ring.describe(party) +
                    " sent a malformed message; check which release it runs");
  }
  return all;
}

/// Does `work` here, and then hears how it went at the other two. If it threw an Error anywhere,
/// all three throw that error, whose text must hold no secret.
std::array<tercet::v1::Verdict, 3> in_step(Transport& ring, const std::string& step,
                                           const std::function<void(tercet::v1::Verdict&)>& work);

}  // namespace mpc::daemon
