#include "daemon/server/health.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "client/daemon_client.h"

namespace mpc::daemon {

std::string day_of(std::int64_t time) { return fmt::format("{:%Y-%m-%d}", fmt::gmtime(time)); }

std::optional<std::string> clock_error(const std::array<std::int64_t, 3>& times, Party party) {
  std::array sorted = times;
  std::ranges::sort(sorted);
  const std::int64_t offset = times.at(party.number()) - sorted[1];
  const std::int64_t seconds = std::abs(offset);
  if (seconds <= 300) return std::nullopt;
  const auto [unit, name] = seconds >= 2 * 86'400  ? std::pair(86'400, "days")
                            : seconds >= 2 * 3'600 ? std::pair(3'600, "hours")
                                                   : std::pair(60, "minutes");
  return fmt::format("{} {} {} the other parties'", (seconds + unit / 2) / unit, name,
                     offset > 0 ? "ahead of" : "behind");
}

std::string restoration_at(std::int64_t time) {
  return "was restored from a backup, or wiped, on " + day_of(time);
}

std::string loss_of(const Store& store, const PartyConfig& config) {
  const std::int64_t time = store.restored();
  if (time == 0) return "";
  return fmt::format(". The store of {} {}, and has lost what came after the backup",
                     config.cluster.describe(config.self), restoration_at(time));
}

v1::Status status_of(const Store& store, const PartyConfig& config,
                     const std::optional<std::string>& link_problem,
                     const std::optional<std::string>& clock) {
  v1::Status status;
  status.set_ready(!link_problem);
  status.set_problem(link_problem.value_or(""));
  status.set_expires(config.identity.certificate().validity().until.time_since_epoch().count());
  status.set_release(TERCET_VERSION);
  if (const std::optional<std::string> disk = store.database.disk_problem())
    status.add_faults(*disk);
  if (clock) status.add_faults("its clock is " + *clock + ", which moves every deadline; set it");
  status.set_restored(store.restored());
  for (const v1::Source& source : store.catalog.list()) {
    if (source.kind() != v1::Source::FILE)
      (*status.mutable_versions())[source.name()] = source.version();
  }

  // The first question pays for the connection.
  DaemonClient next(config.cluster, config.identity);
  v1::Question ping;
  ping.mutable_ping();
  for (int i = 0; i < 2 && status.link_problem().empty(); ++i) {
    const auto start = std::chrono::steady_clock::now();
    status.set_link_problem(
        next.ask_each({config.self.next()}, [&](Party) { return ping; })[0].failure().message());
    status.set_round_trip_seconds(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return status;
}

}  // namespace mpc::daemon
