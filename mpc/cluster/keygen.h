#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "mpc/cluster/card.h"

// A party's or a client's folder of keys. Each function throws InputError and changes nothing if a
// file cannot be read or made, and none overwrites a key.
namespace mpc {

/// The files that belong to one key.
struct KeyFiles {
  Card card;
  std::filesystem::path card_file;
  std::filesystem::path key_file;
  std::filesystem::path config_file;
};

/// Writes key.pem and NAME.card; then, with an address, store.key and party.toml, and without one,
/// client.toml.
KeyFiles generate_keys(const std::filesystem::path& folder, const std::string& name,
                       const std::optional<Address>& address);

/// Writes the key after the one in use, with its card: key.2.pem and NAME.2.card, and so on. It
/// works even if the one in use has expired.
KeyFiles generate_next_key(const std::filesystem::path& folder);

/// Points the configuration at that next key, which a party's cluster file must pin by now.
KeyFiles switch_to_next_key(const std::filesystem::path& folder);

}  // namespace mpc
