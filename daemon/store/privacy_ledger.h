#pragma once

#include <map>
#include <string>

#include "daemon/store/marks.h"

namespace mpc::daemon {

/// The rho that each round with noise has spent of its population's privacy. Nothing is ever taken
/// out, and a job is entered once however often it is tried.
class PrivacyLedger {
 public:
  /// By job.
  using Entries = std::map<std::string, double>;

  explicit PrivacyLedger(Marks& marks) : marks_(marks) {}

  void add(const std::string& population, const std::string& job, double rho);
  Entries entries(const std::string& population) const;
  /// The total of each population.
  std::map<std::string, double> totals() const;

 private:
  Marks& marks_;
};

}  // namespace mpc::daemon
