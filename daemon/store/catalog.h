#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/database.h"
#include "daemon/store/marks.h"
#include "daemon/store/vault.h"
#include "tercet/v1/daemon.pb.h"

namespace mpc::daemon {

/// The datasets and models that this party has. A job's changes to them are staged, and show only
/// once the job commits.
class Catalog {
 public:
  struct Entry {
    v1::Source source;
    /// Of a registered file, and never told to anyone else: where it is, what it held, and
    /// how its owner said to read it.
    std::string path{};
    std::string checksum{};
    v1::CsvFormat format{};
  };

  Catalog(Database& database, Vault& vault, Marks& marks)
      : database_(database), vault_(vault), marks_(marks) {}

  std::vector<v1::Source> list() const;
  std::optional<Entry> find(const std::string& name) const;
  /// This party's shares of an upload or a model.
  v1::Bundle shares_of(const v1::Source& source) const;

  /// For registered files, which concern this party alone.
  void add(const Entry& entry);
  void erase(const std::string& name);
  /// Whether that version has been removed or replaced.
  bool has_ended(const v1::Source& source) const;
  /// Erases one version, staged or not, and returns whether it was in use.
  bool erase_version(const std::string& name, const std::string& version);

  /// The job is `source.version()`.
  void stage(const v1::Source& source, const v1::Bundle& shares);
  void stage_removal(const std::string& job, const std::string& name);
  /// The jobs that have staged a change to that name.
  std::vector<std::string> jobs_staging(const std::string& name) const;
  /// Returns the names that it removed.
  std::vector<std::string> commit(const std::string& job);
  void discard(const std::string& job);

 private:
  v1::Mark end_of(const v1::Source& source) const;

  Database& database_;
  Vault& vault_;
  Marks& marks_;
};

}  // namespace mpc::daemon
