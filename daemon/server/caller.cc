#include "daemon/server/caller.h"

#include <fmt/format.h>

#include <algorithm>

#include "tercet/error.h"

namespace mpc::daemon {

void Caller::require(ClientRole role, const std::string& to_do, const PartyConfig& config) const {
  if (is(role)) return;
  throw PolicyError(
      fmt::format("'{}' may not {} at {}: that takes the role {}, which its operator gives with "
                  "tercet clients add",
                  name, to_do, config.cluster.describe(config.self), name_of(role)));
}

Caller local_operator(const PartyConfig& config) {
  return {config.cluster[config.self].name, {ClientRole::party_operator}};
}

Caller identify(const PartyConfig& config, const Certificate& certificate) {
  for (const Party party : all_parties) {
    if (!config.cluster.objection(certificate, party)) return {config.cluster[party].name};
  }
  for (const AdmittedClient& client : config.clients) {
    if (client.certificate != certificate) continue;
    if (const std::optional<std::string> problem = certificate.date_problem()) {
      throw PolicyError(
          fmt::format("the certificate of '{}' {}; check the clocks, or admit a new one",
                      client.name, *problem));
    }
    return {client.name, client.roles, client.allow_all};
  }
  throw PolicyError(
      fmt::format("the certificate {} is unknown; the operator admits a client with tercet clients "
                  "add, and a contributor with tercet contributors add",
                  certificate.fingerprint()));
}

std::optional<Caller> find_client(const PartyConfig& config, const std::string& name) {
  const auto found = std::ranges::find(config.clients, name, &AdmittedClient::name);
  if (found == config.clients.end()) return std::nullopt;
  return Caller{name, found->roles, found->allow_all};
}

void require_plain_name(const std::string& name, const std::string& what) {
  const auto is_alphanumeric = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
  };
  const auto is_plain = [&](char c) {
    return is_alphanumeric(c) || c == '-' || c == '_' || c == '.';
  };
  if (!name.empty() && name.size() <= 64 && is_alphanumeric(name[0]) &&
      std::ranges::all_of(name, is_plain)) {
    return;
  }
  throw InputError(
      fmt::format("'{}' cannot name {} on daemons; use a letter or digit, and then up to 63 of "
                  "those, -, _ or .",
                  name.substr(0, 80), what));
}

}  // namespace mpc::daemon
