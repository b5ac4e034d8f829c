#pragma once

#include <map>
#include <string>

#include "daemon/store/database.h"

namespace mpc::daemon {

/// The rho that each round with noise has spent of its population's privacy. Nothing is ever taken
/// out, and a job is entered once however often it is tried.
class PrivacyLedger {
 public:
  /// By job.
  using Entries = std::map<std::string, double>;

  explicit PrivacyLedger(Database& database) : database_(database) {}

  void add(const std::string& population, const Entries& entries);
  Entries entries(const std::string& population) const;
  /// The total of each population.
  std::map<std::string, double> totals() const;

 private:
  Database& database_;
};

}  // namespace mpc::daemon
