#include "mpc/io/names.h"

#include <array>

namespace mpc {
namespace {

constexpr std::string_view no_break_space = "\u00A0";

bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

// Every `step`th code point from `first` to `last` is a capital, `shift` below its small letter.
struct Capitals {
  int first;
  int last;
  int step;
  int shift;
};

constexpr std::array<Capitals, 20> capitals{{
    {U'À', U'Ö', 1, 32}, {U'Ø', U'Þ', 1, 32}, {U'Ā', U'Į', 2, 1},    {U'Ĳ', U'Ķ', 2, 1},
    {U'Ĺ', U'Ň', 2, 1},  {U'Ŋ', U'Ŷ', 2, 1},  {U'Ÿ', U'Ÿ', 1, -121}, {U'Ź', U'Ž', 2, 1},
    {U'Ș', U'Ț', 2, 1},  {U'Ά', U'Ά', 1, 38}, {U'Έ', U'Ί', 1, 37},   {U'Ό', U'Ό', 1, 64},
    {U'Ύ', U'Ώ', 1, 63}, {U'Α', U'Ϋ', 1, 32}, {U'ς', U'ς', 1, 1},    {U'Ѐ', U'Џ', 1, 80},
    {U'А', U'Я', 1, 32}, {U'Ѡ', U'Ҁ', 2, 1},  {U'Ҋ', U'Ҿ', 2, 1},    {U'Ӑ', U'Ԯ', 2, 1},
}};

int small_letter(int code) {
  for (const auto& [first, last, step, shift] : capitals) {
    if (code >= first && code <= last && (code - first) % step == 0) return code + shift;
  }
  return code;
}

}  // namespace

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
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (key[i] >= 'A' && key[i] <= 'Z') {
      key[i] += 'a' - 'A';
    } else if (key.compare(i, 2, "ß") == 0) {
      key.replace(i, 2, "ss");  // Its capital is SS.
    } else if ((key[i] & 0xE0) == 0xC0 && i + 1 < key.size()) {
      // All of `capitals`, and their small letters, take two bytes in UTF-8.
      const int code = small_letter(((key[i] & 0x1F) << 6) | (key[i + 1] & 0x3F));
      key[i] = static_cast<char>(0xC0 | (code >> 6));
      key[++i] = static_cast<char>(0x80 | (code & 0x3F));
    }
  }
  return key;
}

bool same_name(std::string_view left, std::string_view right) {
  return name_key(left) == name_key(right);
}

}  // namespace mpc
