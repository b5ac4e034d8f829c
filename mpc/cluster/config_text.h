#pragma once

#include <string>
#include <string_view>

#include "mpc/cluster/config.h"

// The text of the files that config.h reads. Names must have passed require_name, and addresses
// parse_address, which leaves nothing in them to escape.
namespace mpc {

std::string cluster_toml(const Cluster& cluster);
/// With every optional key as a comment, and no client.
std::string party_toml(std::string_view name, const Address& address);
/// A [[client]] table to append to a party.toml.
std::string client_table(const AdmittedClient& client);
std::string client_toml(std::string_view name, const Certificate& certificate);

/// A certificate as a TOML string.
std::string toml_string(const Certificate& certificate);

/// A fresh store.key. Secret.
std::string new_store_key();

}  // namespace mpc
