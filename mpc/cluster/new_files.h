#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string_view>
#include <vector>

namespace mpc {

/// Makes folders and files that did not exist, and removes them again unless told to keep them.
/// Throws InputError if one exists or cannot be made.
class NewFiles {
 public:
  NewFiles() = default;
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;
  ~NewFiles();

  /// Makes whichever folders of `path` are missing.
  void ensure_folder(const std::filesystem::path& path);
  void add_folder(const std::filesystem::path& path, mode_t mode);
  void add_file(const std::filesystem::path& path, std::string_view text, mode_t mode);

  void keep() { made_.clear(); }

 private:
  std::vector<std::filesystem::path> made_;
};

}  // namespace mpc
