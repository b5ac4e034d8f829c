#pragma once

#include <string>

#include "tercet/v1/daemon.pb.h"

// A store of the first format holds recipes and their results as JSON. Its upgrade reads them here.
namespace mpc::daemon {

/// These throw Error for a text that the first release did not write.
tercet::v1::Recipe recipe_from_json(const std::string& text);
/// Turns a result's `json_report` into its `report`, and returns whether it had one.
bool convert_report(tercet::v1::Result& result);

}  // namespace mpc::daemon
