#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tercet/error.h"

namespace mpc {

/// The whole of a small file. Throws InputError with the path and the cause.
std::string read_small_file(const std::filesystem::path& path);

/// One table of a TOML file. A getter throws InputError, naming the file, line and key, if the key
/// is missing or of another type.
class ConfigTable {
 public:
  /// The top level of a file.
  static ConfigTable load(const std::filesystem::path& path);
  /// The same, as if the file held `text`.
  static ConfigTable parse(const std::filesystem::path& path, std::string_view text);

  const std::filesystem::path& file() const { return file_; }
  const toml::table& parsed() const { return *table_; }

  /// Refuses any other key, since a misspelt one would otherwise do nothing.
  void allow_only(std::initializer_list<std::string_view> keys) const;

  bool has(std::string_view key) const { return table_->contains(key); }
  std::string text(std::string_view key) const;
  std::int64_t integer(std::string_view key) const;
  /// Whole or not.
  double number(std::string_view key) const;
  bool boolean(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  /// A relative path starts from the file's folder.
  std::filesystem::path path(std::string_view key) const;
  /// Each [[key]], of which there may be none.
  std::vector<ConfigTable> tables(std::string_view key) const;

  [[noreturn]] void refuse(std::string_view key, std::string_view problem) const;

  /// Puts the file and the key in front of an InputError from `read`.
  template <class Read>
  auto blame(std::string_view key, Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      refuse(key, error.what());
    }
  }

 private:
  ConfigTable(std::filesystem::path file, std::shared_ptr<const toml::table> table);

  template <class T>
  T value(std::string_view key, std::string_view kind) const;

  std::filesystem::path file_;
  std::shared_ptr<const toml::table> table_;
};

}  // namespace mpc
