#include "mpc/cluster/new_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "mpc/io/atomic_file.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, int error) {
  const std::string cause = error == EEXIST ? "it already exists, and nothing is overwritten"
                                            : std::generic_category().message(error);
  throw InputError(
      fmt::format("cannot create {}: {}; choose another directory", path.string(), cause));
}

}  // namespace

NewFiles::~NewFiles() {
  std::error_code ignored;
  while (!made_.empty()) {
    fs::remove(made_.back(), ignored);
    made_.pop_back();
  }
}

void NewFiles::ensure_folder(const fs::path& path) {
  if (path.empty()) throw InputError("the directory's name is empty; give a path, or .");
  fs::path prefix;
  for (const fs::path& part : path) {
    prefix /= part;
    std::error_code ignored;
    if (!fs::is_directory(prefix, ignored)) add_folder(prefix, 0777);
  }
}

void NewFiles::add_folder(const fs::path& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) != 0) refuse(path, errno);
  made_.push_back(path);
  sync_folder_of(path);
}

void NewFiles::add_file(const fs::path& path, std::string_view text, mode_t mode) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file < 0) refuse(path, errno);
  made_.push_back(path);
  int error = 0;
  while (!text.empty() && error == 0) {
    const ssize_t count = write(file, text.data(), text.size());
    if (count < 0 && errno != EINTR) error = errno;
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
  }
  // A lost store key takes the store with it.
  if (error == 0 && fsync(file) != 0) error = errno;
  if (close(file) != 0 && error == 0) error = errno;
  if (error != 0) refuse(path, error);
  sync_folder_of(path);
}

}  // namespace mpc
