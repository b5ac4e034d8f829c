#include "mpc/cluster/config_edit.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <span>
#include <system_error>
#include <utility>

#include "mpc/io/atomic_file.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  return error ? path : target;
}

// Lines count from 1, and the byte order mark is part of none.
std::size_t line_start(std::string_view text, toml::source_index line) {
  std::size_t offset = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  for (; line > 1; --line) offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
  return offset;
}

// Columns count code points from 1.
std::size_t offset_of(std::string_view text, const toml::source_position& position) {
  std::size_t offset = line_start(text, position.line);
  for (toml::source_index column = 1; column < position.column && offset < text.size(); ++column) {
    ++offset;
    while (offset < text.size() && (text[offset] & 0xC0) == 0x80) ++offset;
  }
  return offset;
}

std::string with_line_ends_of(std::string_view file, std::string_view addition) {
  const bool crlf = file.find("\r\n") != std::string_view::npos;
  std::string text;
  for (const char c : addition) {
    if (c == '\n' && crlf) text += '\r';
    text += c;
  }
  return text;
}

// Tables in braces can share a line, and nothing can be appended to their list.
std::vector<ConfigTable> editable_tables(const ConfigTable& file, std::string_view key) {
  std::vector<ConfigTable> tables = file.tables(key);
  if (!tables.empty() && tables.front().parsed().is_inline()) {
    file.refuse(key, fmt::format("write each as [[{}]], or edit the file by hand", key));
  }
  return tables;
}

}  // namespace

void save_config_file(const fs::path& path, std::string_view text) {
  const fs::path target = resolved(path);
  const fs::path draft = fmt::format("{}.{}.new", target.string(), getpid());
  AtomicFile file(draft);
  file.write(std::as_bytes(std::span(text)));
  file.commit();
  try {
    // Root may be editing a file that the daemon's user must go on reading.
    struct stat old{};
    const bool replacing = stat(target.c_str(), &old) == 0;
    if ((replacing && chown(draft.c_str(), old.st_uid, old.st_gid) != 0) ||
        chmod(draft.c_str(), replacing ? old.st_mode & 0777 : 0644) != 0) {
      throw InputError(fmt::format("cannot keep the owner of {}: {}; run this as that user",
                                   path.string(), std::generic_category().message(errno)));
    }
    rename_durably(draft, target);
  } catch (const InputError&) {
    unlink(draft.c_str());
    throw;
  }
}

// The file itself cannot hold the lock, because saving replaces it. If the folder cannot be opened,
// reading the file is about to say why.
ConfigEdit::FolderLock::FolderLock(const fs::path& file)
    : descriptor_(open(resolved(file).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ >= 0) flock(descriptor_, LOCK_EX);
}

ConfigEdit::FolderLock::~FolderLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

ConfigEdit::ConfigEdit(fs::path path)
    : path_(std::move(path)), lock_(path_), text_(read_small_file(path_)) {}

void ConfigEdit::set(std::string_view key, std::string_view value) {
  const ConfigTable file = table();
  if (!file.has(key)) file.refuse(key, "missing; add it");
  const toml::source_region& region = file.parsed().get(key)->source();
  const std::size_t begin = offset_of(text_, region.begin);
  text_.replace(begin, offset_of(text_, region.end) - begin, with_line_ends_of(text_, value));
}

void ConfigEdit::append_table(std::string_view key, std::string_view text) {
  editable_tables(table(), key);
  text_ += with_line_ends_of(text_, text);
}

void ConfigEdit::remove_table(std::string_view key, std::size_t index) {
  const ConfigTable removed = editable_tables(table(), key).at(index);
  const toml::source_index header = removed.parsed().source().begin.line;

  // First and last lines, erased from the bottom up so that the rest keep their numbers.
  std::vector<std::pair<toml::source_index, toml::source_index>> spans{{header, header}};
  for (const auto& [name, value] : removed.parsed()) {
    spans.emplace_back(value.source().begin.line, value.source().end.line);
  }
  if (header > 1 && text_.find_first_not_of(" \t\r", line_start(text_, header - 1)) + 1 ==
                        line_start(text_, header)) {
    spans.emplace_back(header - 1, header - 1);  // The blank line that set it apart.
  }
  std::ranges::sort(spans, std::greater{});
  for (const auto& [first, last] : spans) {
    const std::size_t begin = line_start(text_, first);
    text_.erase(begin, line_start(text_, last + 1) - begin);
  }
}

}  // namespace mpc
