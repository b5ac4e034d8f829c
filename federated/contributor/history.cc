#include "federated/contributor/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "mpc/io/atomic_file.h"
#include "tercet/error.h"

namespace mpc::federated {
namespace {

using tercet::v1::History;

constexpr std::uint32_t history_version = 1;

History read_history(const std::filesystem::path& path) {
  History history;
  history.set_format_version(history_version);
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return history;
  std::ifstream file(path, std::ios::binary);
  if (file && history.ParseFromIstream(&file) && history.format_version() == history_version)
    return history;
  throw InputError(
      fmt::format("{} is unreadable, or not a history of format version {}; deleting it loses only "
                  "the times at "
                  "which this contributor took part",
                  path.string(), history_version));
}

auto find_entry(History& history, const std::string& population, const std::string& name) {
  return std::ranges::find_if(*history.mutable_entries(), [&](const History::Entry& entry) {
    return entry.population() == population && entry.name() == name;
  });
}

}  // namespace

std::optional<History::Entry> find_in_history(const std::filesystem::path& path,
                                              const std::string& population,
                                              const std::string& name) {
  History history = read_history(path);
  const auto found = find_entry(history, population, name);
  return found == history.mutable_entries()->end() ? std::nullopt : std::optional(*found);
}

void add_to_history(const std::filesystem::path& path, const History::Entry& entry) {
  History history = read_history(path);
  const auto found = find_entry(history, entry.population(), entry.name());
  (found == history.mutable_entries()->end() ? *history.add_entries() : *found) = entry;
  const std::string bytes = history.SerializeAsString();
  AtomicFile file(path);
  file.write(std::as_bytes(std::span(bytes)));
  file.commit();
}

}  // namespace mpc::federated
