#include "mpc/cluster/cluster_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "mpc/cluster/card.h"
#include "mpc/cluster/config_edit.h"
#include "mpc/cluster/config_text.h"
#include "mpc/cluster/config_values.h"
#include "mpc/core/digest.h"
#include "mpc/core/hex.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;

void add_card(std::vector<Member>& members, const fs::path& path) {
  const auto refuse = [&](std::string_view problem) {
    return InputError(fmt::format("{}: {}", path.string(), problem));
  };
  const Card card = load_card(path);
  if (!card.address) {
    throw refuse("this is a client's card, with no address; admit it with 'tercet clients add'");
  }
  const auto member = std::ranges::find(members, card.name, &Member::name);
  if (member == members.end()) {
    members.push_back(
        {.name = card.name, .address = *card.address, .certificate = card.certificate});
    return;
  }
  if (member->certificate == card.certificate) throw refuse("this card is given twice; drop one");
  if (member->next_certificate) {
    throw refuse(fmt::format("this is a third card of {}; give at most two", card.name));
  }
  if (member->address != *card.address) {
    throw refuse(fmt::format(
        "an earlier card puts {} at {}, not {}; a party has one address, and a name of its own",
        card.name, to_string(member->address), to_string(*card.address)));
  }
  member->next_certificate = card.certificate;
}

// An outdated one counts, since replacing it is the way out.
bool is_cluster_file(const fs::path& path) {
  try {
    return fs::is_regular_file(path) && ConfigTable::load(path).has("party");
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Cluster create_cluster_file(const std::vector<fs::path>& cards, const fs::path& output) {
  std::vector<Member> members;
  for (const fs::path& card : cards) add_card(members, card);
  if (members.size() != 3) {
    throw InputError(fmt::format(
        "a cluster has three parties, and these cards name {}; give the card of each party",
        members.size()));
  }
  std::error_code ignored;
  const bool replaces = fs::exists(output, ignored);
  if (replaces && !is_cluster_file(output)) {
    throw InputError(fmt::format("{} exists and is not a cluster file; name another output file",
                                 output.string()));
  }
  Cluster cluster({members[0], members[1], members[2]},
                  replaces ? read_link_kind(ConfigTable::load(output)) : LinkKind::grpc);
  save_config_file(output, cluster_toml(cluster));
  return cluster;
}

std::string fingerprint(const Cluster& cluster) {
  Hasher hasher("tercet cluster 1");
  for (const Party party : all_parties) {
    const Member& member = cluster[party];
    std::set<std::string> pins;
    for (const Certificate& pin : member.certificates()) pins.insert(pin.fingerprint());
    hasher.text(member.name).text(to_string(member.address)).integer(std::ssize(pins));
    for (const std::string& pin : pins) hasher.text(pin);
  }
  // The default adds nothing, so a file that does not name a link keeps its fingerprint.
  if (cluster.link() != LinkKind::grpc) hasher.text(name_of(cluster.link()));
  return "sha256:" + to_hex(hasher.finish());
}

}  // namespace mpc
