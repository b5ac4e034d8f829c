#include "mpc/network/cluster.h"

#include <fmt/format.h>

#include <utility>

#include "tercet/error.h"

namespace mpc {

std::string describe_party(Party party, std::string_view name) {
  if (name.empty()) return fmt::format("party {}", party.number());
  return fmt::format("party {} ({})", party.number(), name);
}

Cluster::Cluster(std::array<Member, 3> members) : members_(std::move(members)) {
  for (const auto& [first, second] : {std::pair{0, 1}, {0, 2}, {1, 2}}) {
    const Member& one = members_[first];
    const Member& other = members_[second];
    const bool same_address = one.address == other.address;
    if (!same_address && !one.certificate.shares_key_with(other.certificate)) continue;
    throw InputError(fmt::format("{} and {} have the same {}; each party needs its own",
                                 describe(first), describe(second),
                                 same_address ? "address" : "certificate or key"));
  }
}

std::optional<std::string> Cluster::objection(const Certificate& certificate,
                                              Party expected) const {
  if (certificate == (*this)[expected].certificate) {
    const std::optional<std::string> problem = certificate.date_problem();
    if (!problem) return std::nullopt;
    return fmt::format("the certificate of {} {}; check the clocks, or pin a new one",
                       describe(expected), *problem);
  }
  for (const Party party : all_parties) {
    if (certificate != (*this)[party].certificate) continue;
    return fmt::format(
        "the certificate belongs to {}, not to {}; check the addresses and the order of the "
        "parties in each cluster file",
        describe(party), describe(expected));
  }
  return fmt::format(
      "the certificate {} is unknown, and not the one pinned for {}; give every party the same "
      "cluster file",
      certificate.fingerprint(), describe(expected));
}

}  // namespace mpc
