#pragma once

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "daemon/daemons.h"
#include "federated/computations.h"
#include "federated/contributor/uplink.h"
#include "mpc/cluster/keygen.h"
#include "support/files.h"

namespace mpc::testing {

/// The contributors c0, c1 and so on, enrolled at all three daemons. c0 carries what they send.
class Crowd {
 public:
  /// Unless it `keeps_floors`, they and the operators allow a round of one contributor.
  Crowd(const Daemons& daemons, int size, bool keeps_floors = false)
      : daemons_(daemons), keeps_floors_(keeps_floors) {
    Words command{"contributors", "add"};
    for (int i = 0; i < size; ++i) command.push_back(make_keys(name(i)));
    for (const std::string& party : party_names) {
      if (!keeps_floors) set_rules(party, "min_contributors = 1");
    }
    for (const std::string& party : party_names) daemons.must(party, command);
    const ClientConfig host = load_client_config(config(0));
    uplink_.emplace(host.cluster, host.identity, "default");
  }

  static std::string name(int i) { return "c" + std::to_string(i); }
  std::string config(int i) const { return daemons_.config(name(i)); }
  federated::Uplink& uplink() { return uplink_.value(); }

  /// Replaces a party's rules for the population, which must be the last table of its file.
  void set_rules(const std::string& party, const std::string& rules) const {
    const std::string head = "\n[[population]]\nname = \"default\"\n";
    const std::string text = read_file(daemons_.config(party));
    const std::string next =
        daemons_.folder().write("next.toml", text.substr(0, text.find(head)) + head + rules + "\n");
    std::filesystem::rename(next, daemons_.config(party));
  }

  /// Returns the card.
  std::string make_keys(const std::string& who) const {
    const DataFolder& folder = daemons_.folder();
    std::string card = generate_keys(folder.path(who), who, std::nullopt).card_file;
    std::filesystem::copy_file(folder.path("alice/cluster.toml"),
                               folder.path(who + "/cluster.toml"));
    if (!keeps_floors_)
      std::ofstream(daemons_.config(who), std::ios::app) << "min_contributors = 1\n";
    return card;
  }

  /// Waits until that many rounds are open, and returns the id of the last.
  std::string await_rounds(std::size_t count = 1) {
    std::vector<tercet::v1::Task> tasks;
    if (!eventually([&] { return (tasks = uplink().list()).size() == count; }))
      throw std::runtime_error("no round opened");
    return tasks.back().round();
  }

  /// Any words at all, split and signed as a contributor would.
  federated::Parts parts(int i, const std::string& round, const Integers& words) const {
    federated::Parts split = federated::split_words(words, *aes_stream(random_key()));
    sign(split, i, round);
    return split;
  }

  void sign(federated::Parts& split, int i, const std::string& round) const {
    for (tercet::v1::Contribution& part : split) part.clear_digests();
    federated::sign_parts(split, round, name(i),
                          SigningKey(load_client_config(config(i)).identity));
  }

  Receipt send(const std::string& round, const federated::Parts& split) {
    return uplink().upload(round, {split}).at(0);
  }
  Receipt send(int i, const std::string& round, const Integers& words) {
    return send(round, parts(i, round, words));
  }

  /// As if the contributor had been cut off from the other parties.
  void send_only_to(const std::vector<Party>& parties, const std::string& round,
                    const federated::Parts& split) const {
    const ClientConfig host = load_client_config(config(0));
    require_success(DaemonClient(host.cluster, host.identity).ask_each(parties, [&](Party party) {
      tercet::v1::Question question;
      question.mutable_contributor()->set_population("default");
      tercet::v1::ContributorRequest::Upload& upload =
          *question.mutable_contributor()->mutable_upload();
      upload.set_round(round);
      *upload.add_contributions() = split.at(party.number());
      return question;
    }));
  }

 private:
  const Daemons& daemons_;
  bool keeps_floors_;
  std::optional<federated::Uplink> uplink_;
};

}  // namespace mpc::testing
