#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Checks, before any work is done, that its result will have somewhere to go. They leave nothing
// behind, and throw InputError.
namespace mpc::analytics {

/// `path` is a folder that can be written, or can be made in one.
void require_model_destination(const std::string& path);

/// What is to be written. It is `either` until a job's result has been fetched.
enum class OutputKind : std::uint8_t { predictions, tensors, table, either };

/// `path` can be made, or is a file that can be written and is empty or an earlier output of that
/// kind, which a table cannot be known for. It is none of the `inputs`, nor inside one.
void require_output_destination(const std::string& path, OutputKind kind,
                                const std::vector<std::string>& inputs = {});

}  // namespace mpc::analytics
