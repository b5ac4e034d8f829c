#pragma once

#include <string>

#include "tercet/v1/recipe.pb.h"

// A store of the first format holds recipes and their results as JSON. Its upgrade reads them here.
namespace mpc::daemon {

/// These throw Error for a text that the first release did not write.
tercet::v1::Recipe recipe_from_json(const std::string& text);
tercet::v1::RecipeResult result_from_json(const std::string& text);

}  // namespace mpc::daemon
