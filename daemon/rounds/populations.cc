#include "daemon/rounds/populations.h"

#include <fmt/format.h>

#include "daemon/jobs/mark_pool.h"
#include "federated/privacy/accounting.h"
#include "mpc/cluster/card.h"
#include "mpc/cluster/config_values.h"
#include "mpc/network/tls/signature.h"

namespace mpc::daemon {
namespace {

PartyConfig operators_config(const std::string& path) {
  if (is_party_config(path)) return load_party_config(path);
  throw InputError(
      path + " is a client's file; each operator manages contributors with its own party.toml");
}

Roster::Entry holder_of(const std::string& path) {
  const Card card = load_card(path);
  try {
    if (card.address)
      throw InputError(
          "it is a party's card; make a contributor's with 'tercet keygen' and no --address");
    return {card.name, public_key_of(card.certificate), card.certificate.fingerprint(),
            card.certificate.validity().until.time_since_epoch().count()};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace

Populations::Populations(const std::string& party_toml) : config_(operators_config(party_toml)) {}

std::vector<Roster::Entry> Populations::enrol(const std::string& population,
                                              const std::vector<std::string>& cards) {
  require_name(population);
  std::vector<Roster::Entry> entries;
  entries.reserve(cards.size());
  for (const std::string& card : cards) entries.push_back(holder_of(card));
  store_.database.transaction([&] {
    for (const Roster::Entry& entry : entries) store_.roster.add(population, entry);
    store_.audit.add(config_.cluster[config_.self].name, "enrolled", "",
                     fmt::format("{} card(s) in the population '{}'", entries.size(), population));
  });
  return entries;
}

std::vector<std::string> Populations::remove(const std::string& population, const std::string& name,
                                             const std::string& fingerprint,
                                             const std::function<void(const std::string&)>& warn) {
  const std::int64_t last_mark = store_.marks.last();
  std::vector<std::string> removed;
  store_.database.transaction([&] {
    removed = store_.roster.remove(population, name, fingerprint);
    if (removed.empty()) {
      throw InputError(fmt::format(
          "the population '{}' has no contributor '{}'{}; see 'tercet contributors list'",
          population, name, fingerprint.empty() ? "" : " with that fingerprint"));
    }
    store_.audit.add(config_.cluster[config_.self].name, "removed", "",
                     fmt::format("'{}' from the population '{}'", name, population));
  });
  deposit_marks(store_, config_, last_mark, warn);
  return removed;
}

std::vector<Populations::Summary> Populations::summaries() const {
  std::map<std::string, Summary> all;
  for (const PopulationRules& rules : config_.populations) all[rules.name];
  for (const auto& [name, size] : store_.roster.sizes()) all[name].contributors = size;
  for (const auto& [name, rho] : store_.privacy.totals()) all[name].rho = rho;
  std::vector<Summary> summaries;
  for (auto& [name, summary] : all) {
    summary.rules = config_.rules_of(name);
    if (summary.rules.epsilon > 0)
      summary.epsilon = federated::epsilon_of(summary.rho, summary.rules.delta);
    summaries.push_back(summary);
  }
  return summaries;
}

}  // namespace mpc::daemon
