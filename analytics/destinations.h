#pragma once

#include <string>
#include <vector>

// Checks, before any work is done, that its result will have somewhere to go. They leave nothing
// behind, and throw InputError.
namespace mpc::analytics {

/// `path` is a folder that can be written, or can be made in one.
void require_model_destination(const std::string& path);

/// `path` is a file that can be written, or can be made, and is none of the `inputs` nor inside
/// one.
void require_output_destination(const std::string& path, const std::vector<std::string>& inputs);

}  // namespace mpc::analytics
