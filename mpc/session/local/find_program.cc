#include "mpc/session/local/find_program.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <vector>

namespace mpc {
namespace {

namespace fs = std::filesystem;

// Found as it is loaded, since its name may be relative to a folder that the process then leaves.
const fs::path this_library = [] {
  Dl_info info{};
  std::error_code ignored;
  const bool found = dladdr(reinterpret_cast<void*>(&find_tercet_program), &info) != 0;
  return found ? fs::canonical(info.dli_fname, ignored) : fs::path();
}();

}  // namespace

std::string find_tercet_program() {
  const char* chosen = std::getenv("TERCET_PROGRAM");
  if (chosen != nullptr && *chosen != '\0') return chosen;

  std::error_code ignored;
  const fs::path executable = fs::read_symlink("/proc/self/exe", ignored);
  std::vector<fs::path> folders;
  if (!this_library.empty() && this_library != executable) {
    folders = {this_library.parent_path(),
               this_library.parent_path() / TERCET_PROGRAMS_FROM_LIBRARIES};
  }
  folders.push_back(executable.parent_path());
  for (const fs::path& folder : folders) {
    const fs::path path = (folder / "tercet").lexically_normal();
    if (path.is_absolute() && fs::is_regular_file(path, ignored) &&
        access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return "tercet";
}

}  // namespace mpc
