#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "mpc/core/shares.h"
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
std::array<std::string, 3> exchange_bytes(Transport& links, const std::string& step,
                                          const std::string& own);

template <class Message>
std::array<Message, 3> exchange(Transport& links, const std::string& step, const Message& own) {
  const std::array<std::string, 3> bytes = exchange_bytes(links, step, own.SerializeAsString());
  std::array<Message, 3> all;
  for (const Party party : all_parties) {
    if (all.at(party.number()).ParseFromString(bytes.at(party.number()))) continue;
    throw PeerError(links.describe(party) +
                    " sent a malformed message; check which release it runs");
  }
  return all;
}

/// Does `work` here, and then hears how it went at the other two. If it threw an Error anywhere,
/// all three throw that error, whose text must hold no secret.
std::array<tercet::v1::StepReport, 3> in_step(
    Transport& links, const std::string& step,
    const std::function<void(tercet::v1::StepReport&)>& work);

/// Throws InputError at all three unless each share is the same at the two parties that hold it. A
/// digest of it goes from one of those to the other, and to nobody else. `what` names the values.
void require_one_sharing(Transport& links, const std::string& what,
                         const std::vector<Replicated<u64>>& shares);

}  // namespace mpc::daemon
