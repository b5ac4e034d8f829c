#include "mpc/cluster/keygen.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <system_error>

#include "mpc/cluster/config_edit.h"
#include "mpc/cluster/config_text.h"
#include "mpc/cluster/config_values.h"
#include "mpc/cluster/new_files.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path find_config(const fs::path& folder) {
  if (folder.empty()) throw InputError("the directory's name is empty; give a path, or .");
  for (const char* name : {"party.toml", "client.toml"}) {
    if (is_there(folder / name)) return folder / name;
  }
  throw InputError(fmt::format(
      "{} holds neither party.toml nor client.toml; name the directory that 'tercet keygen' wrote",
      folder.string()));
}

struct NextFiles {
  fs::path card;
  fs::path key;
};

// key.N.pem is followed by N + 1, and any other name by 2.
NextFiles next_files(const ConfigTable& config) {
  const std::string suffix = config.path("key").stem().extension();
  std::uint16_t current = 1;
  if (!suffix.empty()) std::from_chars(suffix.data() + 1, suffix.data() + suffix.size(), current);
  const fs::path folder = config.file().parent_path();
  return {.card = folder / fmt::format("{}.{}.card", read_name(config), current + 1),
          .key = folder / fmt::format("key.{}.pem", current + 1)};
}

// Not through load_cluster, which refuses the expired certificate that is being replaced.
Address own_address(const ConfigTable& config) {
  for (const ConfigTable& member : ConfigTable::load(config.path("cluster")).tables("party")) {
    if (member.text("name") == config.text("name")) return read_address(member, "address");
  }
  config.refuse("name", "the cluster file has no party of this name; correct one of them");
}

}  // namespace

KeyFiles generate_keys(const fs::path& folder, const std::string& name,
                       const std::optional<Address>& address) {
  require_name(name);
  const Identity identity = Identity::generate(name);
  KeyFiles made{.card = {.name = name, .address = address, .certificate = identity.certificate()},
                .card_file = folder / (name + ".card"),
                .key_file = folder / "key.pem",
                .config_file = folder / (address ? "party.toml" : "client.toml")};
  NewFiles files;
  files.ensure_folder(folder);
  files.add_file(made.key_file, identity.key_pem(), 0600);
  if (address) files.add_file(folder / "store.key", new_store_key(), 0600);
  files.add_file(made.config_file,
                 address ? party_toml(name, *address) : client_toml(name, identity.certificate()),
                 0644);
  files.add_file(made.card_file, card_toml(made.card), 0644);
  files.keep();
  return made;
}

KeyFiles generate_next_key(const fs::path& folder) {
  const ConfigTable config = ConfigTable::load(find_config(folder));
  require_version(config);
  const NextFiles next = next_files(config);
  if (is_there(next.key)) {
    throw InputError(fmt::format("{} is already waiting; send {}, and then use --switch",
                                 next.key.string(), next.card.string()));
  }
  const std::string name = read_name(config);
  const Identity identity = Identity::generate(name);
  Card card{.name = name, .address = std::nullopt, .certificate = identity.certificate()};
  if (is_party_config(config.file())) card.address = own_address(config);

  NewFiles files;
  files.add_file(next.key, identity.key_pem(), 0600);
  files.add_file(next.card, card_toml(card), 0644);
  files.keep();
  return {.card = card, .card_file = next.card, .key_file = next.key, .config_file = config.file()};
}

KeyFiles switch_to_next_key(const fs::path& folder) {
  const fs::path path = find_config(folder);
  ConfigEdit edit(path);
  const ConfigTable config = edit.table();
  const NextFiles next = next_files(config);
  if (!is_there(next.key)) {
    throw InputError(fmt::format("there is no {}; make it with --rotate", next.key.string()));
  }
  const Card card = load_card(next.card);
  edit.set("key", fmt::format("\"{}\"", next.key.filename().string()));
  if (is_party_config(path)) {
    if (!load_cluster(config.path("cluster")).find(card.certificate)) {
      throw InputError(fmt::format(
          "{} does not pin {} yet; first give everyone a cluster file made with that card too",
          config.path("cluster").string(), next.card.string()));
    }
    parse_party_config(path, edit.text());
  } else {
    edit.set("certificate", toml_string(card.certificate));
    parse_client_config(path, edit.text());
  }
  edit.save();
  return {.card = card, .card_file = next.card, .key_file = next.key, .config_file = path};
}

}  // namespace mpc
