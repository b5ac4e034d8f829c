#include "mpc/cluster/config_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <optional>
#include <system_error>
#include <utility>

#include "tercet/error.h"

namespace mpc {

std::string read_small_file(const std::filesystem::path& path) {
  constexpr std::size_t limit = std::size_t{1} << 20;
  std::string text(limit + 1, '\0');
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    const std::string cause = std::generic_category().message(errno);
    throw InputError(fmt::format("cannot read {}: {}; check the path", path.string(), cause));
  }
  if (text.size() > limit) {
    throw InputError(
        fmt::format("cannot read {}: it is over 1 MiB; check the path", path.string()));
  }
  text.shrink_to_fit();
  return text;
}

ConfigTable::ConfigTable(std::filesystem::path file, std::shared_ptr<const toml::table> table)
    : file_(std::move(file)), table_(std::move(table)) {}

ConfigTable ConfigTable::load(const std::filesystem::path& path) {
  return parse(path, read_small_file(path));
}

ConfigTable ConfigTable::parse(const std::filesystem::path& path, std::string_view text) {
  try {
    return {path, std::make_shared<const toml::table>(toml::parse(text))};
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}, line {}: not valid TOML: {}", path.string(),
                                 error.source().begin.line, error.description()));
  }
}

void ConfigTable::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, node] : *table_) {
    if (std::ranges::find(keys, key.str()) != keys.end()) continue;
    refuse(key.str(), fmt::format("unknown key; the keys here are {}",
                                  fmt::join(keys.begin(), keys.end(), ", ")));
  }
}

template <class T>
T ConfigTable::value(std::string_view key, std::string_view kind) const {
  if (!has(key)) refuse(key, fmt::format("missing; add it, as {}", kind));
  std::optional<T> found = (*table_)[key].value_exact<T>();
  if (!found) refuse(key, fmt::format("must be {}", kind));
  return *std::move(found);
}

std::string ConfigTable::text(std::string_view key) const {
  return value<std::string>(key, "a string in quotes");
}

std::int64_t ConfigTable::integer(std::string_view key) const {
  return value<std::int64_t>(key, "a whole number");
}

double ConfigTable::number(std::string_view key) const {
  if ((*table_)[key].is_integer()) return static_cast<double>(integer(key));
  return value<double>(key, "a number");
}

bool ConfigTable::boolean(std::string_view key) const { return value<bool>(key, "true or false"); }

std::vector<std::string> ConfigTable::texts(std::string_view key) const {
  constexpr std::string_view kind = R"(a list of strings, as in ["a", "b"])";
  if (!has(key)) refuse(key, fmt::format("missing; add it, as {}", kind));
  const toml::array* list = (*table_)[key].as_array();
  if (list == nullptr) refuse(key, fmt::format("must be {}", kind));
  std::vector<std::string> found;
  for (const toml::node& element : *list) {
    if (!element.is_string()) refuse(key, fmt::format("must be {}", kind));
    found.push_back(element.as_string()->get());
  }
  return found;
}

std::filesystem::path ConfigTable::path(std::string_view key) const {
  const std::string name = text(key);
  if (name.empty()) refuse(key, "the path is empty; give one");
  return file_.parent_path() / name;
}

std::vector<ConfigTable> ConfigTable::tables(std::string_view key) const {
  std::vector<ConfigTable> found;
  const toml::node* node = table_->get(key);
  if (node == nullptr) return found;
  if (!node->is_array_of_tables()) refuse(key, fmt::format("must be written as [[{}]]", key));
  for (const toml::node& element : *node->as_array()) {
    found.push_back({file_, {table_, element.as_table()}});
  }
  return found;
}

void ConfigTable::refuse(std::string_view key, std::string_view problem) const {
  const toml::node* node = has(key) ? table_->get(key) : table_.get();
  throw InputError(fmt::format("{}, line {}, `{}`: {}", file_.string(), node->source().begin.line,
                               key, problem));
}

}  // namespace mpc
