#include "cli/setup_report.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/json_text.h"
#include "cli/text.h"
#include "mpc/cluster/cluster_file.h"

namespace mpc::cli {
namespace {

std::tm expiry(const Certificate& certificate) {
  return fmt::gmtime(certificate.validity().until.time_since_epoch().count());
}

Json certificate_json(const Certificate& certificate) {
  return {{"fingerprint", certificate.fingerprint()},
          {"expires", time_text(certificate.validity().until.time_since_epoch().count())}};
}

std::string certificate_text(const Certificate& certificate) {
  const std::string dates =
      certificate.date_problem().value_or(fmt::format("until {:%Y-%m-%d}", expiry(certificate)));
  return fmt::format("{}  {}", certificate.fingerprint(),
                     certificate.key_problem().value_or(dates));
}

std::vector<std::string_view> role_names(const AdmittedClient& client) {
  std::vector<std::string_view> names;
  names.reserve(client.roles.size());
  for (const ClientRole role : client.roles) names.push_back(name_of(role));
  return names;
}

Json member_json(const Member& member) {
  Json json{{"name", member.name}, {"address", to_string(member.address)}};
  for (const Certificate& pin : member.certificates()) {
    json["certificates"].push_back(certificate_json(pin));
  }
  return json;
}

}  // namespace

std::string keys_report(const KeyFiles& files, bool json) {
  if (json) {
    return dump({{"name", files.card.name},
                 {"config", files.config_file.string()},
                 {"key", files.key_file.string()},
                 {"card", files.card_file.string()},
                 {"certificate", certificate_json(files.card.certificate)}});
  }
  return fmt::format("config       {}\nprivate key  {}\npublic card  {}\ncertificate  {}\n",
                     printable(files.config_file.string()), printable(files.key_file.string()),
                     printable(files.card_file.string()), certificate_text(files.card.certificate));
}

std::string cluster_report(const Cluster& cluster, bool json) {
  if (json) {
    Json parties = Json::array();
    for (const Party party : all_parties) parties.push_back(member_json(cluster[party]));
    return dump({{"fingerprint", fingerprint(cluster)},
                 {"link", name_of(cluster.link())},
                 {"parties", parties}});
  }
  std::string text;
  for (const Party party : all_parties) {
    text += fmt::format("{} at {}\n", cluster.describe(party), to_string(cluster[party].address));
    for (const Certificate& pin : cluster[party].certificates()) {
      text += fmt::format("  {}\n", certificate_text(pin));
    }
  }
  return fmt::format("{}\nlink                 {}\ncluster fingerprint  {}\n", text,
                     name_of(cluster.link()), fingerprint(cluster));
}

std::string clients_report(const std::vector<AdmittedClient>& clients, bool json) {
  if (json) {
    Json list = Json::array();
    for (const AdmittedClient& client : clients) {
      list.push_back({{"name", client.name},
                      {"roles", role_names(client)},
                      {"allow_all", client.allow_all},
                      {"certificate", certificate_json(client.certificate)}});
    }
    return dump({{"clients", list}});
  }
  if (clients.empty()) return "no client is admitted\n";
  std::string text;
  for (const AdmittedClient& client : clients) {
    text += fmt::format("{}: {}{}\n  {}\n", client.name, fmt::join(role_names(client), ", "),
                        client.allow_all ? "; may run anything without approval" : "",
                        certificate_text(client.certificate));
  }
  return text;
}

std::string removal_report(const std::string& name, const std::vector<std::string>& fingerprints,
                           bool json) {
  if (json) return dump({{"name", name}, {"removed", fingerprints}});
  return fmt::format("removed these certificates of {}\n  {}\n", printable(name),
                     fmt::join(fingerprints, "\n  "));
}

}  // namespace mpc::cli
