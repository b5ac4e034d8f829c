#include "mpc/io/atomic_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;

constexpr mode_t owner_only = 0600;

[[noreturn]] void refuse(const fs::path& path, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw InputError(fmt::format("cannot write {}: {}; {}, or choose another folder", path.string(),
                               std::generic_category().message(error),
                               full ? "make room" : "check the path and its permissions"));
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// Parties on one host race to make the same folders.
void make_folders(const fs::path& folder) {
  fs::path prefix;
  for (const fs::path& part : folder) {
    prefix /= part;
    std::error_code ignored;
    if (fs::is_directory(prefix, ignored)) continue;
    if (mkdir(prefix.c_str(), 0777) != 0 && errno != EEXIST) refuse(prefix, errno);
    if (!fs::is_directory(prefix, ignored)) refuse(prefix, ENOTDIR);
    sync_folder_of(prefix);
  }
}

bool still_named(int descriptor, const fs::path& path) {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace

void sync_folder_of(const fs::path& path) {
  const fs::path folder = folder_of(path);
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) refuse(folder, errno);
  // EINVAL: this file system has nothing to do for a folder.
  const int error = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
  close(descriptor);
  if (error != 0) refuse(folder, error);
}

AtomicFile::AtomicFile(fs::path path)
    : path_(std::move(path)), temporary_(path_.string() + ".tercet-partial") {
  std::error_code ignored;
  const fs::file_status status = fs::status(path_, ignored);
  if (!path_.has_filename() || (exists(status) && !is_regular_file(status))) {
    throw InputError(fmt::format(
        "cannot write '{}': it does not name a regular file; choose another path", path_.string()));
  }
  make_folders(folder_of(path_));
  unlink(temporary_.c_str());
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, owner_only);
  if (descriptor_ < 0) refuse(path_, errno);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) refuse(path_, errno);
    if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || close(std::exchange(descriptor_, -1)) != 0) refuse(path_, errno);
  rename_durably(temporary_, path_);
  temporary_.clear();
}

void rename_durably(const fs::path& from, const fs::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) refuse(to, errno);
  sync_folder_of(to);
}

WriteLock::WriteLock(fs::path path) : path_(std::move(path)) {
  const fs::path folder = folder_of(path_);
  make_folders(folder);
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, owner_only);
  if (descriptor_ < 0) refuse(folder, errno);
  // Any other error is from a file system without locks. A holder removes the file as it leaves.
  const bool taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (taken || !still_named(descriptor_, path_)) {
    close(descriptor_);
    throw InputError(
        fmt::format("another session or daemon is already writing to {}; stop that one, or give "
                    "each a folder of its own",
                    folder.string()));
  }
}

WriteLock::~WriteLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace mpc
