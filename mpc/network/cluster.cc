#include "mpc/network/cluster.h"

#include <fmt/format.h>

#include <utility>

#include "tercet/error.h"

namespace mpc {
namespace {

bool share_a_key(const Member& one, const Member& other) {
  for (const Certificate& left : one.certificates()) {
    for (const Certificate& right : other.certificates()) {
      if (left.shares_key_with(right)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Certificate> Member::certificates() const {
  if (next_certificate) return {certificate, *next_certificate};
  return {certificate};
}

std::string describe_party(Party party, std::string_view name) {
  if (name.empty()) return fmt::format("party {}", party.number());
  return fmt::format("party {} ({})", party.number(), name);
}

Cluster::Cluster(std::array<Member, 3> members, LinkKind link)
    : members_(std::move(members)), link_(link) {
  for (const auto& [first, second] : {std::pair{0, 1}, {0, 2}, {1, 2}}) {
    const Member& one = members_[first];
    const Member& other = members_[second];
    const bool same_address = one.address == other.address;
    if (!same_address && !share_a_key(one, other)) continue;
    throw InputError(fmt::format("{} and {} have the same {}; each party needs its own",
                                 describe(first), describe(second),
                                 same_address ? "address" : "certificate or key"));
  }
}

std::optional<Party> Cluster::find(const Certificate& certificate) const {
  for (const Party party : all_parties) {
    const Member& member = (*this)[party];
    if (certificate == member.certificate || certificate == member.next_certificate) return party;
  }
  return std::nullopt;
}

std::optional<std::string> Cluster::objection(const Certificate& certificate,
                                              Party expected) const {
  const std::optional<Party> holder = find(certificate);
  if (holder == expected) {
    const std::optional<std::string> problem = certificate.date_problem();
    if (!problem) return std::nullopt;
    return fmt::format("the certificate of {} {}; check the clocks, or pin a new one",
                       describe(expected), *problem);
  }
  if (holder) {
    return fmt::format(
        "the certificate belongs to {}, not to {}; check the addresses and the order of the "
        "parties in each cluster file",
        describe(*holder), describe(expected));
  }
  return fmt::format(
      "the certificate {} is unknown, and not the one pinned for {}; give every party the same "
      "cluster file",
      certificate.fingerprint(), describe(expected));
}

}  // namespace mpc
