#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "daemon/store/marks.h"

namespace mpc::daemon {

/// The contributors that this party's operator has enrolled. They may be many, and so are not in
/// party.toml. While one changes its key, two entries have its name.
class Roster {
 public:
  struct Entry {
    std::string name;
    /// As in mpc/network/tls/signature.h.
    std::string public_key;
    /// Of its certificate.
    std::string fingerprint;
    std::int64_t expires = 0;
  };

  Roster(Database& database, Marks& marks) : database_(database), marks_(marks) {}

  /// Throws InputError if the key has another name there, since it would count twice.
  void add(const std::string& population, const Entry& entry);
  /// Every key of that name, or only the one with the fingerprint. Returns those that went.
  std::vector<std::string> remove(const std::string& population, const std::string& name,
                                  const std::string& fingerprint);
  std::vector<Entry> list(const std::string& population) const;
  /// The number of contributors in each population.
  std::map<std::string, std::int64_t> sizes() const;

  /// These count only entries that have not expired.
  bool knows(const std::string& fingerprint) const;
  bool has(const std::string& population, const std::string& fingerprint) const;
  std::vector<std::string> keys_of(const std::string& population, const std::string& name) const;

  /// Removes an enrolment that an ENROLMENTS_ENDED mark counts, and returns whose it was.
  std::vector<std::string> remove_ended(const v1::Mark& mark);

 private:
  Database& database_;
  Marks& marks_;
};

}  // namespace mpc::daemon
