#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "analytics/recipes/outcomes.h"

namespace mpc::analytics {

using Outcome = std::variant<TrainOutcome, PredictOutcome, DescribeOutcome>;

/// Versioned JSON, which daemons keep for ever. It leaves out `Rounding::coefficients`, which no
/// party knows, and the scores of a report that has no history.
std::string encode_outcome(const Outcome& outcome);
/// Throws InputError for text that is not of that format.
Outcome decode_outcome(std::string_view text);

}  // namespace mpc::analytics
