#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tercet/error.h"

// Reading JSON that came from another process. Parsing and destroying a value do not recurse, but
// copying, comparing and printing do, so a parsed value is only ever read by reference.
namespace mpc::analytics {

using Json = nlohmann::json;
using Integers = std::vector<std::int64_t>;

/// Throws if the key is missing or holds another type.
template <class T>
T field(const Json& object, const char* key) {
  const Json& value = object.at(key);
  // The library would cast a real, even one that is out of range. Iterating over a number gives it.
  if constexpr (std::same_as<T, std::int64_t> || std::same_as<T, Integers>) {
    for (const Json& number : value) {
      if (!number.is_number_integer()) throw InputError(fmt::format("'{}' is not whole", key));
    }
  }
  return value.get<T>();
}

template <class T>
std::optional<T> optional_field(const Json& object, const char* key) {
  if (!object.contains(key)) return std::nullopt;
  return field<T>(object, key);
}

template <class T>
void put(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

/// A list of names has no key if it is empty.
inline void put_names(Json& object, const char* key, const std::vector<std::string>& names) {
  if (!names.empty()) object[key] = names;
}

inline std::vector<std::string> names_field(const Json& object, const char* key) {
  return optional_field<std::vector<std::string>>(object, key).value_or(std::vector<std::string>());
}

/// Returns `read(json)` for the object in `text`, of any format up to `version`. Whatever is wrong
/// with it becomes an InputError about `what`, which quotes none of it.
template <class Read>
auto read_versioned(std::string_view what, std::string_view text, std::int64_t version,
                    const Read& read) {
  const auto malformed = [&] {
    return InputError(fmt::format(
        "{} is malformed; use one release of Tercet at the client and the parties", what));
  };
  std::int64_t found = 0;
  try {
    const Json json = Json::parse(text);
    found = field<std::int64_t>(json, "version");
    if (found >= 1 && found <= version) return read(json);
  } catch (const Json::exception&) {
    throw malformed();
  } catch (const InputError&) {
    throw malformed();
  }
  throw InputError(fmt::format(
      "{} has format {}, and this release reads format {}; use the release that made it", what,
      found, version));
}

}  // namespace mpc::analytics
