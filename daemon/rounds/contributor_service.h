#pragma once

#include <exception>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/store/store.h"

namespace mpc::daemon {

/// Answers contributors: the check-in service, offers and uploads. All of a daemon's calls share
/// one.
class ContributorService {
 public:
  ContributorService(Store& store, const PartyConfig& config) : store_(store), reader_(config) {}

  /// Whether the certificate is enrolled in any population. It waits for no write.
  bool knows(const Certificate& certificate) const {
    return reader_.roster.knows(certificate.fingerprint());
  }
  /// About how large the answer will be, if it is an offer, and otherwise 0.
  std::int64_t offer_bytes(const v1::ContributorRequest& request) const;
  /// Throws an Error for a request that it refuses. An upload is on disk when this returns.
  v1::ContributorReply answer(const v1::ContributorRequest& request, const Certificate& caller,
                              const PartyConfig& config);

 private:
  struct Write;

  bool is_running(const RoundTable::Round& round) const;
  std::vector<v1::Task> open_tasks(const std::string& population) const;
  void upload(const v1::ContributorRequest& request, const PartyConfig& config,
              v1::ContributorReply& reply);
  RoundTable::Upload authenticated(const v1::Contribution& part, const RoundTable::Round& round,
                                   const PartyConfig& config) const;
  void write_all_waiting();

  Store& store_;
  /// A second connection, for reading while the first waits for the disk.
  Store reader_;
  std::mutex writing_;
  std::mutex waiting_mutex_;
  std::vector<Write*> waiting_;
};

}  // namespace mpc::daemon
