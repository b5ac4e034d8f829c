#pragma once

#include <optional>

#include "tercet/party.h"
#include "tercet/v1/daemon.pb.h"

namespace mpc::daemon {

/// A job that opens each column of a table, an array, or each entry of a model: to one party, or
/// else to the client.
tercet::v1::Script script_that_reveals(const tercet::v1::Source& source, std::optional<Party> to);

}  // namespace mpc::daemon
