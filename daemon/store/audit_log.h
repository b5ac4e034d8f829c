#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "daemon/store/database.h"
#include "tercet/v1/daemon.pb.h"

namespace mpc::daemon {

/// Who did what, and what went to whom. Entries are only ever added, in the transaction of what
/// they record, and hold no secret.
class AuditLog {
 public:
  explicit AuditLog(Database& database) : database_(database) {}

  void add(const std::string& who, const std::string& event, const std::string& job,
           const std::string& detail);
  /// The next thousand entries, at most.
  std::vector<tercet::v1::AuditEntry> after(std::int64_t number) const;

 private:
  Database& database_;
};

}  // namespace mpc::daemon
