#include "mpc/cluster/card.h"

#include <fmt/format.h>

#include "mpc/cluster/config_text.h"
#include "mpc/cluster/config_values.h"

namespace mpc {

std::string card_toml(const Card& card) {
  std::string text = fmt::format(
      "# The card of a Tercet {}. It is public: send it, and confirm its fingerprint another way.\n"
      "version = {}\nname = \"{}\"\n",
      card.address ? "party" : "client", config_version, card.name);
  if (card.address) text += fmt::format("address = \"{}\"\n", to_string(*card.address));
  return text + fmt::format("certificate = {}\n", toml_string(card.certificate));
}

Card load_card(const std::filesystem::path& path) {
  const ConfigTable file = ConfigTable::load(path);
  require_version(file);
  file.allow_only({"version", "name", "address", "certificate"});
  Card card{
      .name = read_name(file), .address = std::nullopt, .certificate = read_certificate(file)};
  if (file.has("address")) card.address = read_address(file, "address");
  require_fit_key(file, "certificate", card.certificate, card.name);
  require_current(file, "certificate", card.certificate, card.name);
  return card;
}

}  // namespace mpc
