#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

// Changes to files that a crash or a power cut leaves either whole or undone. Every failure is an
// InputError that names the file.
namespace mpc {

/// A file that only its owner can read, and that replaces `path` once it is whole and on disk.
/// Until then it has a temporary name, which the next writer of `path` clears after a crash.
class AtomicFile {
 public:
  /// Makes the folders that lead to `path`.
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

/// Waits until the name of a new file or folder is on disk.
void sync_folder_of(const std::filesystem::path& path);

/// Renames a file within its folder, and waits until that is on disk.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);

/// The sole right to write some files, held through a file at `path` that lasts as long. The lock
/// ends with its process, so a crash leaves nothing to clear.
class WriteLock {
 public:
  /// Makes the folders that lead to `path`. Throws at once if the lock is taken.
  explicit WriteLock(std::filesystem::path path);
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock();

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace mpc
