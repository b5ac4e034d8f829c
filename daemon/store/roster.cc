#include "daemon/store/roster.h"

#include <fmt/format.h>

namespace mpc::daemon {

void Roster::add(const std::string& population, const Entry& entry) {
  const Database::Blob key{entry.public_key};
  database_.transaction([&] {
    for (const std::string& name :
         database_.column("SELECT name FROM roster WHERE population = ? AND key = ? AND name != ?",
                          {population, key, entry.name})) {
      throw InputError(fmt::format(
          "the key of '{}' is enrolled already, as '{}'; each needs its own", entry.name, name));
    }
    database_.run(
        "REPLACE INTO roster VALUES (?, ?, ?, ?, ?, ?)",
        {population, entry.name, key, entry.fingerprint, entry.expires,
         marks_.value(marks_.own(v1::Mark::ENROLMENTS_ENDED, population, entry.public_key))});
  });
}

std::vector<std::string> Roster::remove(const std::string& population, const std::string& name,
                                        const std::string& fingerprint) {
  std::vector<std::string> fingerprints;
  database_.transaction([&] {
    for (const Database::Row& row : database_.run(
             "DELETE FROM roster WHERE population = ?1 AND name = ?2 AND ?3 IN ('', fingerprint) "
             "RETURNING fingerprint, key, edition",
             {population, name, fingerprint})) {
      fingerprints.push_back(row[0]);
      marks_.raise(marks_.own(v1::Mark::ENROLMENTS_ENDED, population, row[1]),
                   std::stoll(row[2]) + 1);
    }
  });
  return fingerprints;
}

std::vector<std::string> Roster::remove_ended(const v1::Mark& mark) {
  return database_.column(
      "DELETE FROM roster WHERE population = ? AND key = ? AND edition < ? RETURNING name",
      {mark.name(), Database::Blob{mark.part()}, mark.value()});
}

std::vector<Roster::Entry> Roster::list(const std::string& population) const {
  std::vector<Entry> entries;
  for (const Database::Row& row : database_.run(
           "SELECT name, key, fingerprint, expires FROM roster WHERE population = ? ORDER BY name",
           {population})) {
    entries.push_back({row[0], row[1], row[2], std::stoll(row[3])});
  }
  return entries;
}

std::map<std::string, std::int64_t> Roster::sizes() const {
  std::map<std::string, std::int64_t> sizes;
  for (const Database::Row& row :
       database_.run("SELECT population, count(DISTINCT name) FROM roster GROUP BY population")) {
    sizes.emplace(row[0], std::stoll(row[1]));
  }
  return sizes;
}

bool Roster::knows(const std::string& fingerprint) const {
  return database_.number("SELECT 1 FROM roster WHERE fingerprint = ? AND expires >= ?",
                          {fingerprint, now()}) != 0;
}

bool Roster::has(const std::string& population, const std::string& fingerprint) const {
  return database_.number(
             "SELECT 1 FROM roster WHERE fingerprint = ? AND +population = ? AND expires >= ?",
             {fingerprint, population, now()}) != 0;
}

std::vector<std::string> Roster::keys_of(const std::string& population,
                                         const std::string& name) const {
  return database_.column(
      "SELECT key FROM roster INDEXED BY roster_by_name WHERE population = ? AND name = ? AND "
      "expires >= ?",
      {population, name, now()});
}

}  // namespace mpc::daemon
