#include "daemon/store/privacy_ledger.h"

#include <bit>

// A rho is stored as the bits of its double.
namespace mpc::daemon {
namespace {

double rho_in(const std::string& cell) {
  return std::bit_cast<double>(std::int64_t{std::stoll(cell)});
}

}  // namespace

void PrivacyLedger::add(const std::string& population, const Entries& entries) {
  database_.transaction([&] {
    for (const auto& [job, rho] : entries) {
      database_.run("INSERT OR IGNORE INTO privacy VALUES (?, ?, ?)",
                    {population, job, std::bit_cast<std::int64_t>(rho)});
    }
  });
}

PrivacyLedger::Entries PrivacyLedger::entries(const std::string& population) const {
  Entries entries;
  for (const Database::Row& row :
       database_.run("SELECT job, rho FROM privacy WHERE population = ?", {population}))
    entries.emplace(row[0], rho_in(row[1]));
  return entries;
}

std::map<std::string, double> PrivacyLedger::totals() const {
  std::map<std::string, double> totals;
  for (const Database::Row& row : database_.run("SELECT population, rho FROM privacy"))
    totals[row[0]] += rho_in(row[1]);
  return totals;
}

}  // namespace mpc::daemon
