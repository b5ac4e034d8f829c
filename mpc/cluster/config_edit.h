#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "mpc/cluster/config_table.h"

namespace mpc {

/// Replaces or makes a public file in one step, since a daemon may read it at any moment. An
/// existing file keeps its owner and permissions, and a link to it stays a link.
void save_config_file(const std::filesystem::path& path, std::string_view text);

/// Changes to a TOML file that leave all else in it as its author wrote it. Other edits in the same
/// folder wait until this one is destroyed, so that none is lost.
class ConfigEdit {
 public:
  explicit ConfigEdit(std::filesystem::path path);

  const std::string& text() const { return text_; }
  /// As the text is now.
  ConfigTable table() const { return ConfigTable::parse(path_, text_); }

  /// Replaces the value of a top-level key that is there.
  void set(std::string_view key, std::string_view value);
  /// Adds a [[key]] table, given as `text`, at the end.
  void append_table(std::string_view key, std::string_view text);
  /// Removes the [[key]] table at `index`. Lines that hold only a comment stay.
  void remove_table(std::string_view key, std::size_t index);

  void save() const { save_config_file(path_, text_); }

 private:
  class FolderLock {
   public:
    explicit FolderLock(const std::filesystem::path& file);
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    ~FolderLock();

   private:
    int descriptor_;
  };

  std::filesystem::path path_;
  FolderLock lock_;
  std::string text_;
};

}  // namespace mpc
