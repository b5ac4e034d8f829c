#pragma once

#include <string>

#include "daemon/consent/review.h"
#include "federated/stages/stages.h"

namespace mpc::daemon {

/// `review` for a round of a federated computation, less the lines on its sources.
Review review_round(const v1::Work& work, const std::string& client,
                    const analytics::PartyNames& names, bool with_listing);

/// The stored model that holds a computation's state between rounds.
std::string state_model_of(const federated::Stages& stages);

}  // namespace mpc::daemon
