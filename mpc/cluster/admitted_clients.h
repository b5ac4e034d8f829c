#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mpc/cluster/config.h"

// The [[client]] tables of a party.toml. A change keeps the rest of the file as it is, and is saved
// only if the result loads, since a daemon would otherwise go on with the clients that it had.
// Each function throws InputError.
namespace mpc {

std::vector<AdmittedClient> list_clients(const std::filesystem::path& party_toml);

AdmittedClient admit_client(const std::filesystem::path& party_toml,
                            const std::filesystem::path& card, const std::set<ClientRole>& roles);

/// Removes every certificate of `name`, or only the one with that fingerprint. Returns the
/// fingerprints of those that went, of which there must be some.
std::vector<std::string> remove_client(const std::filesystem::path& party_toml,
                                       const std::string& name,
                                       const std::optional<std::string>& fingerprint = {});

}  // namespace mpc
