#include "daemon/rounds/privacy_budget.h"

#include <fmt/format.h>

#include "daemon/jobs/exchange.h"
#include "federated/privacy/accounting.h"

namespace mpc::daemon {

void require_budget(const Store& store, const PartyConfig& config, const Charge& charge) {
  const PopulationRules rules = config.rules_of(charge.population);
  if (rules.epsilon == 0) return;
  const std::string whose = fmt::format(
      "{} gives the population '{}' a privacy budget of epsilon {} at delta {}",
      config.cluster.describe(config.self), charge.population, rules.epsilon, rules.delta);
  if (charge.rho == 0) throw PolicyError(whose + ", and so every round needs noise; set .privacy");
  double spent = 0;
  for (const auto& [job, rho] : store.privacy.entries(charge.population)) {
    if (job != charge.job) spent += rho;
  }
  const double after = federated::epsilon_of(spent + charge.rho, rules.delta);
  if (after <= rules.epsilon) return;
  throw PolicyError(fmt::format(
      "{}. Of that, {:.4g} is spent, and this round would make it {:.4g}; nothing was released",
      whose, federated::epsilon_of(spent, rules.delta), after));
}

void spend_budget(Transport& links, Store& store, const PartyConfig& config, const Charge& charge) {
  in_step(links, "check its privacy budget",
          [&](v1::StepReport&) { require_budget(store, config, charge); });
  if (charge.rho == 0) return;
  in_step(links, "spend privacy", [&](v1::StepReport&) {
    store.database.transaction([&] {
      require_budget(store, config, charge);  // Another round may have spent since.
      store.privacy.add(charge.population, charge.job, charge.rho);
    });
  });
}

}  // namespace mpc::daemon
