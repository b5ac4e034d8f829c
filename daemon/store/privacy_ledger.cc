#include "daemon/store/privacy_ledger.h"

#include <bit>

// A rho is marked as the bits of its double, which rise as it does.
namespace mpc::daemon {

void PrivacyLedger::add(const std::string& population, const std::string& job, double rho) {
  marks_.raise(Marks::joint(v1::Mark::PRIVACY_SPENT, population, job),
               std::bit_cast<std::int64_t>(rho));
}

PrivacyLedger::Entries PrivacyLedger::entries(const std::string& population) const {
  Entries entries;
  for (const v1::Mark& mark : marks_.of_kind(v1::Mark::PRIVACY_SPENT)) {
    if (mark.name() == population)
      entries.emplace(mark.part(), std::bit_cast<double>(mark.value()));
  }
  return entries;
}

std::map<std::string, double> PrivacyLedger::totals() const {
  std::map<std::string, double> totals;
  for (const v1::Mark& mark : marks_.of_kind(v1::Mark::PRIVACY_SPENT))
    totals[mark.name()] += std::bit_cast<double>(mark.value());
  return totals;
}

}  // namespace mpc::daemon
