#include "daemon/store/store.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "daemon/store/upgrade.h"
#include "mpc/io/atomic_file.h"

namespace mpc::daemon {
namespace {

constexpr std::int64_t format_version = 2;
constexpr const char* database_file = "tercet.db";

// The first format, from which a new store is upgraded like any other.
// A `record` or `work` is the message of daemon.proto, and the other columns serve to find it.
constexpr std::array schema{
    "CREATE TABLE vault (job TEXT, item TEXT, piece INTEGER, sealed BLOB, PRIMARY KEY (job, item, "
    "piece))",
    "CREATE TABLE sources (name TEXT PRIMARY KEY, record BLOB, path TEXT, checksum TEXT, "
    "format BLOB)",
    "CREATE TABLE staged (job TEXT, name TEXT, record BLOB, PRIMARY KEY (job, name))",
    "CREATE TABLE jobs (number INTEGER PRIMARY KEY, id TEXT UNIQUE, client TEXT, state INTEGER, "
    "sequence INTEGER, started INTEGER, record BLOB)",
    "CREATE INDEX jobs_by_state ON jobs (state)",
    "CREATE INDEX jobs_by_sequence ON jobs (sequence)",
    "CREATE TABLE works (job TEXT PRIMARY KEY, work BLOB)",
    "CREATE TABLE grants (id TEXT PRIMARY KEY, client TEXT, record BLOB)",
    "CREATE TABLE audit (number INTEGER PRIMARY KEY, time INTEGER, who TEXT, event TEXT, job TEXT, "
    "detail TEXT)",
    "CREATE TABLE roster (population TEXT, name TEXT, key BLOB, fingerprint TEXT, expires INTEGER, "
    "PRIMARY KEY (population, key))",
    "CREATE INDEX roster_by_name ON roster (population, name)",
    "CREATE INDEX roster_by_fingerprint ON roster (fingerprint)",
    "CREATE TABLE rounds (job TEXT PRIMARY KEY, id TEXT UNIQUE, population TEXT, task BLOB, "
    "state INTEGER, width INTEGER, room INTEGER)",
    "CREATE TABLE uploads (number INTEGER PRIMARY KEY, job TEXT, contributor TEXT, digest TEXT, "
    "taken INTEGER, sealed BLOB)",
    "CREATE INDEX uploads_by_job ON uploads (job)",
    "CREATE INDEX uploads_by_contributor ON uploads (job, contributor)",
    "CREATE TABLE privacy (population TEXT, job TEXT, rho INTEGER, PRIMARY KEY (population, job))",
};

[[noreturn]] void refuse(const PartyConfig& config, const std::string& problem) {
  throw InputError(
      fmt::format("{}: 'store': {} {}", config.file.string(), config.store.string(), problem));
}

Database open_database(const PartyConfig& config) {
  if (mkdir(config.store.c_str(), 0700) != 0 && errno != EEXIST) {
    refuse(config, "cannot be made: " + std::generic_category().message(errno));
  }
  sync_folder_of(config.store);
  try {
    return {config.store / database_file, config.cluster.describe(config.self)};
  } catch (const StoreError& error) {
    refuse(config, fmt::format("cannot be opened ({}); run as the daemon's user", error.what()));
  }
}

}  // namespace

bool has_store(const PartyConfig& config) {
  std::error_code unreadable;
  return std::filesystem::exists(config.store / database_file, unreadable) || unreadable;
}

Store::Store(const PartyConfig& config)
    : database(open_database(config)),
      vault(database, config.self, read_store_key(config)),
      marks(database, config.self) {
  const auto version = [&] { return database.number("PRAGMA user_version"); };
  if (version() == 0) {
    database.transaction([&] {
      if (version() != 0) return;
      for (const char* statement : schema) database.run(statement);
      database.run("PRAGMA user_version = 1");
      vault.put("store", "key check", v1::Nothing());
    });
  }
  if (version() > format_version) {
    refuse(config, fmt::format("has format version {}, and this Tercet reads {}; use the release "
                               "that wrote it, or a later one",
                               version(), format_version));
  }
  try {
    vault.get("store", "key check");
  } catch (const StoreError&) {
    throw;
  } catch (const Error&) {
    refuse(config, fmt::format("belongs to another party, or to another key than {}",
                               config.store_key.string()));
  }
  if (version() == format_version) return;
  database.transaction([&] {
    if (version() == 1) upgrade_to_second_format(*this, config.cluster);
  });
  convert_results(*this);
}

void Store::sweep() {
  rounds.sweep();
  database.sweep();
}

}  // namespace mpc::daemon
