#include "daemon/store/audit_log.h"

namespace mpc::daemon {

void AuditLog::add(const std::string& who, const std::string& event, const std::string& job,
                   const std::string& detail) {
  database_.quiet_transaction([&] {
    database_.run("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)",
                  {now(), who, event, job, detail});
  });
}

std::vector<tercet::v1::AuditEntry> AuditLog::after(std::int64_t number) const {
  std::vector<tercet::v1::AuditEntry> entries;
  for (const Database::Row& row :
       database_.run("SELECT * FROM audit WHERE number > ? ORDER BY number LIMIT 1000", {number})) {
    tercet::v1::AuditEntry& entry = entries.emplace_back();
    entry.set_number(std::stoll(row[0]));
    entry.set_time(std::stoll(row[1]));
    entry.set_who(row[2]);
    entry.set_event(row[3]);
    entry.set_job(row[4]);
    entry.set_detail(row[5]);
  }
  return entries;
}

}  // namespace mpc::daemon
