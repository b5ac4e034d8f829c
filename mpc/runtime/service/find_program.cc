#include "mpc/runtime/service/find_program.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace mpc {

std::string find_tercet_program() {
  namespace fs = std::filesystem;
  const char* chosen = std::getenv("TERCET_PROGRAM");
  if (chosen != nullptr && *chosen != '\0') return chosen;

  std::error_code ignored;
  const fs::path beside = fs::read_symlink("/proc/self/exe", ignored).replace_filename("tercet");
  for (const fs::path& path : {beside, fs::path(TERCET_BUILT_PROGRAM)}) {
    if (path.is_absolute() && fs::is_regular_file(path, ignored) &&
        access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return "tercet";
}

}  // namespace mpc
