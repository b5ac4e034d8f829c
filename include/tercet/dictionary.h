#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tercet/array.h"

namespace mpc {

struct DictionaryOptions {
  /// Special ids, none of them negative: for an unknown token, and for the beginning and the end of
  /// a sequence. The tokens' ids start after the largest.
  std::optional<std::int32_t> unk{};
  std::optional<std::int32_t> bos{};
  std::optional<std::int32_t> eos{};
  /// Ids that results should leave out. They ascend strictly, from above the special ids.
  std::vector<std::int32_t> blocklist{};
};

/// A public vocabulary, with which owners turn text into ids before they share it. It is immutable
/// and cheap to copy.
class Dictionary {
 public:
  /// Tokens are numbered in order. Throws InputError for none, or an empty or a repeated one.
  explicit Dictionary(std::vector<std::string> tokens, const DictionaryOptions& options = {});
  /// From a text file with a token on each line. Blank lines and padding are dropped.
  static Dictionary from_word_list(const std::string& path, const DictionaryOptions& options = {});
  /// From the bytes of a DictionaryDescription, as federated-compute writes it.
  static Dictionary from_description(std::string_view bytes);
  /// The reverse.
  std::string description() const;

  /// The number of ids, with the special and unused ones below the first token's.
  std::int64_t size() const;
  /// The id of this token, or of one that differs only in how its accents are encoded. Otherwise
  /// `unk`, or -1 without one.
  std::int64_t lookup(std::string_view token) const;
  /// The same for each, as an integer array of `shape`, which is by default a vector.
  Array lookup_all(const std::vector<std::string>& tokens,
                   const std::optional<Shape>& shape = {}) const;
  /// The token of an id, or "" if it has none.
  const std::string& reverse_lookup(std::int64_t id) const;
  /// The same for each element of an integer array, in row-major order.
  std::vector<std::string> reverse_lookup_all(const Array& ids) const;
  /// Whether `id` is on the blocklist, which lookups ignore.
  bool is_blocked(std::int64_t id) const;

 private:
  struct Contents;
  Dictionary(std::vector<std::string> tokens, const DictionaryOptions& options,
             const std::string& source);

  std::shared_ptr<const Contents> contents_;
};

}  // namespace mpc
