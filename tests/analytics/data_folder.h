#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "support/scratch_folder.h"

namespace mpc {

/// A scratch folder for the files that a test gives to a recipe or a command.
class DataFolder {
 public:
  std::string path() const { return folder_.path(); }
  std::string path(const std::string& name) const { return folder_.path() / name; }

  /// Writes a file, and returns its path.
  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name), std::ios::binary) << text;
    return path(name);
  }

  /// Writes 0.csv, 1.csv and so on.
  std::vector<std::string> write_all(const std::vector<std::string>& texts) const {
    std::vector<std::string> paths;
    paths.reserve(texts.size());
    for (const std::string& text : texts)
      paths.push_back(write(std::to_string(paths.size()) + ".csv", text));
    return paths;
  }

 private:
  ScratchFolder folder_;
};

}  // namespace mpc
