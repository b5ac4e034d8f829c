#pragma once

#include <fstream>
#include <string>

#include "network/scratch_folder.h"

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

 private:
  ScratchFolder folder_;
};

}  // namespace mpc
