#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace mpc {

/// Empty if there is no such file.
inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// Puts a new file in place of any that is there, and returns its path.
inline std::string replace_with(const std::filesystem::path& path, const std::string& bytes) {
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace mpc
