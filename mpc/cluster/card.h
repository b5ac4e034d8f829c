#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "mpc/network/address.h"
#include "mpc/network/tls/identity.h"

namespace mpc {

/// What the holder of a key sends to those who must recognise it. It is public.
struct Card {
  std::string name;
  /// Only a party has one.
  std::optional<Address> address;
  Certificate certificate;
};

std::string card_toml(const Card& card);

/// Throws InputError, naming the file and the key, for a mistake or a certificate out of its dates.
Card load_card(const std::filesystem::path& path);

}  // namespace mpc
