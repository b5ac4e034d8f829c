#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "mpc/network/address.h"
#include "tercet/cost.h"

// What a daemon tells those who watch it. None of it may hold a secret.
namespace mpc::daemon {

using Fields = std::map<std::string, std::string>;

/// One line of JSON on standard error.
void log_event(const std::string& event, const Fields& fields = {});
void log_warning(const std::string& event, const Fields& fields = {});

/// Prometheus metrics, which docs/daemons.md lists.
class Metrics {
 public:
  struct Levels {
    bool ready = false;
    std::int64_t open_jobs = 0;
    std::int64_t running_jobs = 0;
    std::int64_t memory = 0;
    std::int64_t certificate_expiry = 0;
  };

  /// Serves them at /metrics, if there is an address. Throws InputError if it cannot listen.
  explicit Metrics(const std::optional<Address>& address);
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics();

  void set(const Levels& levels);
  void count_run(const Cost& cost);
  /// "done", "failed" or "interrupted".
  void count_attempt(const std::string& outcome);
  void count_refusal();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mpc::daemon
