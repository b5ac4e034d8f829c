#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/store.h"

namespace mpc::daemon {

/// An operator's commands on who may contribute. They open the store, whether or not the daemon
/// runs, and throw InputError.
class Populations {
 public:
  struct Summary {
    PopulationRules rules;
    std::int64_t contributors = 0;
    /// What its rounds have spent, and that as an epsilon at the budget's delta.
    double rho = 0;
    std::optional<double> epsilon{};
  };

  explicit Populations(const std::string& party_toml);

  /// All of the cards, or none. Returns their holders.
  std::vector<Roster::Entry> enrol(const std::string& population,
                                   const std::vector<std::string>& cards);
  /// Returns the fingerprints of the keys that went, of which there must be some.
  std::vector<std::string> remove(const std::string& population, const std::string& name,
                                  const std::string& fingerprint,
                                  const std::function<void(const std::string&)>& warn);
  std::vector<Roster::Entry> contributors(const std::string& population) const {
    return store_.roster.list(population);
  }
  std::vector<Summary> summaries() const;

 private:
  PartyConfig config_;
  Store store_{config_};
};

}  // namespace mpc::daemon
