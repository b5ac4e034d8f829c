#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "tercet/cost.h"

namespace mpc::cli {

using Json = nlohmann::ordered_json;

/// Pure ASCII, so that no name can drive a terminal. Bytes that are not UTF-8 become U+FFFD.
inline std::string dump(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

inline Json cost_json(const Cost& cost) {
  return {{"seconds", cost.seconds}, {"bytes", cost.bytes}, {"rounds", cost.rounds}};
}

}  // namespace mpc::cli
