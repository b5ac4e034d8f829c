#pragma once

#include <string>
#include <string_view>

#include "mpc/cluster/config_table.h"
#include "mpc/network/address.h"
#include "mpc/network/link_kind.h"
#include "mpc/network/tls/identity.h"

// The values that configuration files and cards have in common. Each throws InputError.
namespace mpc {

/// Refuses what cannot be the name of a party or a client.
void require_name(std::string_view name);

/// Refuses a `version` other than this build's.
void require_version(const ConfigTable& file);

std::string read_name(const ConfigTable& table);
Address read_address(const ConfigTable& table, std::string_view key);
/// A cluster file's `link`, which is gRPC unless stated.
LinkKind read_link_kind(const ConfigTable& file);
Certificate read_certificate(const ConfigTable& table, std::string_view key = "certificate");

/// Refuses the certificate under `key` if it is out of its dates.
void require_current(const ConfigTable& table, std::string_view key, const Certificate& certificate,
                     std::string_view holder);

/// Refuses a certificate with which TLS would fail.
void require_fit_key(const ConfigTable& table, std::string_view key, const Certificate& certificate,
                     std::string_view holder);

}  // namespace mpc
