#include "cli/json.h"

#include <nlohmann/json.hpp>

namespace mpc::cli {
namespace {

using Json = nlohmann::ordered_json;

// Pure ASCII, so that no name can drive a terminal. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

Json cost_json(const Cost& cost) {
  return {{"seconds", cost.seconds}, {"bytes", cost.bytes}, {"rounds", cost.rounds}};
}

}  // namespace

std::string train_json(const analytics::TrainReport& report,
                       const std::array<std::string, 3>& party_names) {
  return dump({{"rows", report.rows},
               {"features", report.features},
               {"loss", report.loss},
               {"warnings", report.warnings},
               {"cost", cost_json(report.cost)},
               {"parties", party_names},
               {"learned",
                {{"everyone", report.learned.everyone},
                 {"parties", report.learned.parties},
                 {"caller", report.learned.caller}}},
               {"loss_history", report.loss_history}});
}

std::string bench_json(const BenchResults& results) {
  Json json = Json::object();
  for (const auto& [chosen, measurement] : results) {
    Json& entry = json[std::string(chosen.workload.name)] = cost_json(measurement.cost);
    entry["max_error"] = measurement.max_error;
    entry["size"] = chosen.size;
  }
  return dump(json);
}

}  // namespace mpc::cli
