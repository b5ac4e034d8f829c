#include "daemon/store/catalog.h"

namespace mpc::daemon {
namespace {

std::string item_of(const std::string& name) { return "shares/" + name; }

}  // namespace

std::vector<v1::Source> Catalog::list() const {
  return parsed<v1::Source>(database_.run("SELECT record FROM sources ORDER BY name"));
}

std::optional<Catalog::Entry> Catalog::find(const std::string& name) const {
  const auto rows =
      database_.run("SELECT record, path, checksum, format FROM sources WHERE name = ?", {name});
  if (rows.empty()) return std::nullopt;
  return Entry{parsed<v1::Source>(rows[0][0]), rows[0][1], rows[0][2],
               parsed<v1::CsvFormat>(rows[0][3])};
}

v1::Bundle Catalog::shares_of(const v1::Source& source) const {
  const std::optional<std::string> bytes = vault_.get(source.version(), item_of(source.name()));
  if (!bytes) throw InputError("'" + source.name() + "' has been replaced or removed; try again");
  return parsed<v1::Bundle>(*bytes);
}

void Catalog::add(const Entry& entry) {
  const std::string record = entry.source.SerializeAsString();
  const std::string format = entry.format.SerializeAsString();
  database_.transaction([&] {
    erase(entry.source.name());
    database_.run("INSERT INTO sources VALUES (?, ?, ?, ?, ?)",
                  {entry.source.name(), Database::Blob{record}, entry.path, entry.checksum,
                   Database::Blob{format}});
  });
}

v1::Mark Catalog::end_of(const v1::Source& source) const {
  return source.kind() == v1::Source::FILE
             ? marks_.own(v1::Mark::SOURCE_ENDED, source.name(), source.version())
             : Marks::joint(v1::Mark::SOURCE_ENDED, source.name(), source.version());
}

void Catalog::erase(const std::string& name) {
  database_.transaction([&] {
    const std::optional<Entry> old = find(name);
    if (!old) return;
    vault_.erase(old->source.version(), item_of(name));
    marks_.raise(end_of(old->source), 1);
    database_.run("DELETE FROM sources WHERE name = ?", {name});
  });
}

bool Catalog::has_ended(const v1::Source& source) const { return marks_.value(end_of(source)) > 0; }

bool Catalog::erase_version(const std::string& name, const std::string& version) {
  bool in_use = false;
  database_.transaction([&] {
    const std::optional<Entry> held = find(name);
    in_use = held && held->source.version() == version;
    if (in_use) erase(name);
    vault_.erase(version, item_of(name));
    database_.run("DELETE FROM staged WHERE job = ? AND name = ?", {version, name});
  });
  return in_use;
}

void Catalog::stage(const v1::Source& source, const v1::Bundle& shares) {
  const std::string record = source.SerializeAsString();
  database_.transaction([&] {
    vault_.put(source.version(), item_of(source.name()), shares);
    database_.run("REPLACE INTO staged VALUES (?, ?, ?)",
                  {source.version(), source.name(), Database::Blob{record}});
  });
}

void Catalog::stage_removal(const std::string& job, const std::string& name) {
  database_.run("REPLACE INTO staged VALUES (?, ?, NULL)", {job, name});
}

std::vector<std::string> Catalog::jobs_staging(const std::string& name) const {
  return database_.column("SELECT job FROM staged WHERE name = ?", {name});
}

std::vector<std::string> Catalog::commit(const std::string& job) {
  std::vector<std::string> removed;
  database_.transaction([&] {
    for (const Database::Row& row :
         database_.run("SELECT name, record FROM staged WHERE job = ?", {job})) {
      row[1].empty() ? erase(removed.emplace_back(row[0])) : add({parsed<v1::Source>(row[1])});
    }
    database_.run("DELETE FROM staged WHERE job = ?", {job});
  });
  return removed;
}

void Catalog::discard(const std::string& job) {
  database_.transaction([&] {
    vault_.erase_all(job, item_of(""));
    database_.run("DELETE FROM staged WHERE job = ?", {job});
  });
}

}  // namespace mpc::daemon
