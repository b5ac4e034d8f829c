#include "mpc/io/names.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace mpc {
namespace {

constexpr std::string_view no_break_space = "\u00A0";

bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

// Bytes that are not UTF-8, as an argument may be, stay as they are.
std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owned(bytes, &std::free);
  return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

}  // namespace

bool is_ascii(std::string_view text) {
  unsigned char all = 0;  // Without a branch, so that it is vectorised.
  for (const char byte : text) all |= static_cast<unsigned char>(byte);
  return all < 0x80;
}

bool is_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  return utf8proc_decompose(bytes, std::ssize(text), nullptr, 0, UTF8PROC_STABLE) >= 0;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (is_space(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_space(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_space(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_space(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

std::string tidy_name(std::string_view name) {
  std::string tidy;
  for (name = trimmed(name); !name.empty();) {
    const std::string_view rest = trimmed(name);
    if (rest.size() < name.size()) tidy += ' ';
    tidy += rest.front();
    name = rest.substr(1);
  }
  return tidy;
}

std::string name_key(std::string_view name) {
  std::string key = tidy_name(name);
  for (char& byte : key) {
    if (byte >= 'A' && byte <= 'Z') byte += 'a' - 'A';
  }
  return is_ascii(key) ? key : mapped(key, UTF8PROC_CASEFOLD);
}

std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : mapped(text, 0);
}

bool same_name(std::string_view left, std::string_view right) {
  return name_key(left) == name_key(right);
}

}  // namespace mpc
