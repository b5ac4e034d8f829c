#include "daemon/server/telemetry.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <nlohmann/json.hpp>

#include "daemon/server/metrics_server.h"

namespace mpc::daemon {
namespace {

void write_line(spdlog::level::level_enum level, const std::string& event, const Fields& fields) {
  // Like standard error itself, this is the process's.
  static const std::shared_ptr<spdlog::logger> logger = [] {
    auto made = std::make_shared<spdlog::logger>("tercet",
                                                 std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)",
                      spdlog::pattern_time_type::utc);
    return made;
  }();
  nlohmann::ordered_json line{{"event", event}};
  for (const auto& [key, value] : fields) line[key] = value;
  logger->log(level, line.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace).substr(1));
}

}  // namespace

void log_event(const std::string& event, const Fields& fields) {
  write_line(spdlog::level::info, event, fields);
}

void log_warning(const std::string& event, const Fields& fields) {
  write_line(spdlog::level::warn, event, fields);
}

class Metrics::Impl {
 public:
  prometheus::Gauge& gauge(const std::string& name, const std::string& help) const {
    return prometheus::BuildGauge().Name("tercet_" + name).Help(help).Register(*registry).Add({});
  }
  prometheus::Family<prometheus::Counter>& counters(const std::string& name,
                                                    const std::string& help) const {
    return prometheus::BuildCounter()
        .Name("tercet_" + name + "_total")
        .Help(help)
        .Register(*registry);
  }

  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  prometheus::Gauge& ready = gauge("ready", "1 while linked to both peers");
  prometheus::Gauge& open = gauge("jobs_open", "Jobs that have not ended");
  prometheus::Gauge& running = gauge("jobs_running", "Jobs that are running");
  prometheus::Gauge& memory = gauge("memory_reserved_bytes", "The part of the budget in use");
  prometheus::Gauge& expiry =
      gauge("certificate_expiry_timestamp_seconds", "When this party's certificate ends");
  prometheus::Family<prometheus::Counter>& attempts =
      counters("job_attempts", "Attempts at jobs, by outcome");
  prometheus::Counter& bytes = counters("protocol_bytes", "What all three parties sent").Add({});
  prometheus::Counter& rounds = counters("protocol_rounds", "Rounds of all runs").Add({});
  prometheus::Counter& refusals =
      counters("refusals", "Calls and questions that were refused").Add({});
  std::optional<Listener> listener;
};

Metrics::Metrics(const std::optional<Address>& address) : impl_(std::make_unique<Impl>()) {
  // A rate over a counter misses its first event unless it has been seen at 0.
  for (const char* outcome : {"done", "failed", "interrupted"})
    impl_->attempts.Add({{"outcome", outcome}});
  if (!address) return;
  impl_->listener.emplace(*address).start(metrics_server([registry = impl_->registry] {
    return prometheus::TextSerializer().Serialize(registry->Collect());
  }));
}

Metrics::~Metrics() = default;

void Metrics::set(const Levels& levels) {
  impl_->ready.Set(levels.ready ? 1 : 0);
  impl_->open.Set(static_cast<double>(levels.open_jobs));
  impl_->running.Set(static_cast<double>(levels.running_jobs));
  impl_->memory.Set(static_cast<double>(levels.memory));
  impl_->expiry.Set(static_cast<double>(levels.certificate_expiry));
}

void Metrics::count_run(const Cost& cost) {
  impl_->bytes.Increment(static_cast<double>(cost.bytes));
  impl_->rounds.Increment(static_cast<double>(cost.rounds));
}

void Metrics::count_attempt(const std::string& outcome) {
  impl_->attempts.Add({{"outcome", outcome}}).Increment();
}

void Metrics::count_refusal() { impl_->refusals.Increment(); }

}  // namespace mpc::daemon
