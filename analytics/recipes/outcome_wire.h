#pragma once

#include "analytics/recipes/outcomes.h"
#include "analytics/recipes/recipe.h"

// Outcomes as messages, which daemons keep for ever.
namespace mpc::analytics {

/// These leave out what is opened to the caller alone.
v1::RecipeResult encode_outcome(const TrainOutcome& outcome);
v1::RecipeResult encode_outcome(const PredictOutcome& outcome);
v1::RecipeResult encode_outcome(const DescribeOutcome& outcome);

/// Each takes a result of its own kind, and throws InputError if that is malformed.
TrainOutcome train_outcome(const v1::RecipeResult& result);
PredictOutcome predict_outcome(const v1::RecipeResult& result);
DescribeOutcome describe_outcome(const v1::RecipeResult& result);

}  // namespace mpc::analytics
