#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/consent/consent.h"
#include "daemon/jobs/decisions.h"
#include "daemon/jobs/mark_pool.h"
#include "daemon/server/services.h"
#include "daemon/server/threads.h"

namespace mpc::daemon {

/// Keeps a link set to the other two daemons, and in cycles on it compares the open jobs, starts
/// those that all three admit, and commits those that all three have prepared. Party 0 sets the
/// pace.
class Coordinator {
 public:
  /// `on_link` hears whenever the link set comes or goes.
  Coordinator(const Services& services, Threads& threads, std::function<void(bool)> on_link);

  /// Works on this thread until `stop`.
  void run();
  void stop() { stopping_ = true; }
  /// Why there is no link set; none while there is.
  std::optional<std::string> problem();
  /// As `clock_error` has it, of this party's clock in the latest cycle.
  std::optional<std::string> clock_problem();
  /// Waits a while until the store is known to hold every refusal that the other two have kept for
  /// it. Throws PeerError otherwise.
  void require_caught_up();

 private:
  using Clock = std::chrono::steady_clock;
  struct Rest {
    Clock::time_point until;
    std::chrono::milliseconds length{};
  };

  void serve(Transport& links);
  void follow_clients();
  std::vector<std::string> exchange_bulletins(Transport& links);
  void cycle(Transport& links);
  v1::Standings::Standing standing_of(const std::string& id, const PartyConfig& config);
  void carry_out(const Decision& decision);
  PeerError unlinked(const std::string& problem) const;
  void start(const std::string& id);
  void record_link(const std::optional<std::string>& problem);
  void tend_stranded_jobs(const std::string& problem);
  void publish_levels();

  const Services& services_;
  Store& store_;
  Consent consent_;
  MarkPool marks_{store_};
  Threads& threads_;
  std::function<void(bool)> on_link_;
  std::atomic<bool> stopping_ = false;
  /// The configuration whose clients were last recorded.
  std::shared_ptr<const PartyConfig> followed_;

  std::mutex mutex_;
  std::optional<std::string> problem_;
  std::optional<std::string> clock_problem_;
  std::set<std::string> running_;
  std::map<std::string, Rest> resting_;
};

}  // namespace mpc::daemon
