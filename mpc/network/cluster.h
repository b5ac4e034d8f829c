#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mpc/network/address.h"
#include "mpc/network/link_kind.h"
#include "mpc/network/tls/identity.h"
#include "tercet/party.h"

namespace mpc {

/// What everyone knows about one party.
struct Member {
  /// For messages. Only those of a cluster file are sure to be distinct and not empty.
  std::string name;
  Address address;
  Certificate certificate;
  /// A second pin, as good as the first, while the party changes its key.
  std::optional<Certificate> next_certificate = std::nullopt;

  /// The one or two pinned certificates.
  std::vector<Certificate> certificates() const;
};

/// "party 1 (lab)", or "party 1" if the name is empty.
std::string describe_party(Party party, std::string_view name);

/// The three parties, their pinned certificates, and the kind of link among them.
class Cluster {
 public:
  /// Throws InputError if two members have the same address or key.
  explicit Cluster(std::array<Member, 3> members, LinkKind link = LinkKind::grpc);

  const Member& operator[](Party party) const { return members_[party.number()]; }
  LinkKind link() const { return link_; }
  std::string describe(Party party) const { return describe_party(party, (*this)[party].name); }

  /// The party for which `certificate` is pinned, whatever its dates.
  std::optional<Party> find(const Certificate& certificate) const;

  /// Why whoever presents `certificate` is not `expected`, with the way out; or nothing if it is.
  std::optional<std::string> objection(const Certificate& certificate, Party expected) const;

 private:
  std::array<Member, 3> members_;
  LinkKind link_;
};

}  // namespace mpc
