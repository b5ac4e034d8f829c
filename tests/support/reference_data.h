#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace mpc::testing {

/// A folder of public data sets that the project may not carry. Tests skip if it is absent.
inline std::filesystem::path reference_data(const std::string& name) {
  const char* folder = std::getenv("TERCET_REFERENCE_DATA");  // NOLINT(concurrency-mt-unsafe)
  return folder != nullptr ? std::filesystem::path(folder) / name : std::filesystem::path();
}

}  // namespace mpc::testing
