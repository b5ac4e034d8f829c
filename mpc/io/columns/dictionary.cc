#include "tercet/dictionary.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "mpc/io/binary_file.h"
#include "mpc/io/csv/records.h"
#include "mpc/io/csv/text_file.h"
#include "mpc/io/names.h"
#include "tercet/error.h"
#include "tercet/v1/dictionary.pb.h"

namespace mpc {
namespace {

constexpr std::size_t most_tokens = 1 << 24;

std::int64_t first_token_id(const DictionaryOptions& options, const std::string& source) {
  std::int64_t last = -1;
  for (const auto& [name, id] :
       {std::pair("unk", options.unk), {"bos", options.bos}, {"eos", options.eos}}) {
    if (id.value_or(0) < 0) {
      throw InputError(fmt::format("{}: the special id {} is negative; to have none, leave it out",
                                   source, name));
    }
    last = std::max<std::int64_t>(last, id.value_or(-1));
  }
  const std::int64_t first = last + 1;
  for (const std::int32_t id : options.blocklist) {
    if (id <= std::exchange(last, id)) {
      throw InputError(
          fmt::format("{}: the blocklist's id {} is out of place; list ids in strictly ascending "
                      "order, from {} up",
                      source, id, first));
    }
  }
  return first;
}

void require_few_tokens(std::size_t count, const std::string& source) {
  if (count <= most_tokens) return;
  throw LimitError(
      fmt::format("{} has more than {} tokens; leave out the rare ones", source, most_tokens));
}

std::vector<std::string> words_in(const std::string& path) {
  TextFile file(path);
  std::vector<std::string> words;
  std::string line;
  const auto end_line = [&] {
    if (const std::string_view word = trimmed(line); !word.empty()) words.emplace_back(word);
    require_few_tokens(words.size(), path);
    line.clear();
  };
  for (std::string_view block = file.read(); !block.empty(); block = file.read()) {
    for (const char byte : block) byte == '\n' || byte == '\r' ? end_line() : line.push_back(byte);
    if (line.size() > max_cell_bytes) {
      throw LimitError(
          fmt::format("{}: token {} is longer than {} bytes; put each on a line of its own", path,
                      words.size() + 1, max_cell_bytes));
    }
  }
  end_line();
  return words;
}

}  // namespace

struct Dictionary::Contents {
  std::vector<std::string> tokens;
  DictionaryOptions options;
  std::int64_t first_id = 0;
  // Views of `tokens`.
  std::unordered_map<std::string_view, std::int64_t> ids;
  // For the tokens that `composed` changes, by what it gives.
  std::unordered_map<std::string, std::int64_t> composed_ids;
};

Dictionary::Dictionary(std::vector<std::string> tokens, const DictionaryOptions& options)
    : Dictionary(std::move(tokens), options, "the dictionary") {}

Dictionary::Dictionary(std::vector<std::string> tokens, const DictionaryOptions& options,
                       const std::string& source) {
  if (tokens.empty()) throw InputError(source + " has no vocabulary; give it at least one token");
  require_few_tokens(tokens.size(), source);
  const auto contents = std::make_shared<Contents>();
  contents->tokens = std::move(tokens);
  contents->options = options;
  const std::int64_t first = contents->first_id = first_token_id(options, source);
  for (const std::string& token : contents->tokens) {
    const std::int64_t position = std::ssize(contents->ids);
    if (token.empty())
      throw InputError(fmt::format("{}: token {} is empty; remove it", source, position + 1));
    const auto [entry, added] = contents->ids.emplace(token, first + position);
    if (!added) {
      throw InputError(fmt::format("{}: tokens {} and {} are both {}; remove one", source,
                                   entry->second - first + 1, position + 1, quoted_name(token)));
    }
    if (std::string other = composed(token); other != token)
      contents->composed_ids.emplace(std::move(other), entry->second);
  }
  contents_ = contents;
}

Dictionary Dictionary::from_word_list(const std::string& path, const DictionaryOptions& options) {
  return {words_in(path), options, path};
}

Dictionary Dictionary::from_description(std::string_view bytes) {
  tercet::v1::DictionaryDescription message;
  if (!std::in_range<int>(bytes.size()) ||
      !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw InputError(
        "the dictionary's description cannot be parsed; give the bytes of a DictionaryDescription, "
        "or use from_word_list for text");
  }
  const auto& special = message.special_ids();
  const auto& blocked = message.output_blocklist_ids().id();
  DictionaryOptions options{.blocklist = {blocked.begin(), blocked.end()}};
  if (special.has_unk()) options.unk = special.unk();
  if (special.has_bos()) options.bos = special.bos();
  if (special.has_eos()) options.eos = special.eos();
  const auto& tokens = message.vocabulary().index().token();
  return Dictionary(std::vector<std::string>(tokens.begin(), tokens.end()), options);
}

std::string Dictionary::description() const {
  tercet::v1::DictionaryDescription message;
  const DictionaryOptions& options = contents_->options;
  if (options.unk) message.mutable_special_ids()->set_unk(*options.unk);
  if (options.bos) message.mutable_special_ids()->set_bos(*options.bos);
  if (options.eos) message.mutable_special_ids()->set_eos(*options.eos);
  for (const std::string& token : contents_->tokens)
    message.mutable_vocabulary()->mutable_index()->add_token(token);
  for (const std::int32_t id : options.blocklist)
    message.mutable_output_blocklist_ids()->add_id(id);
  return message.SerializeAsString();
}

std::int64_t Dictionary::size() const {
  return contents_->first_id + std::ssize(contents_->tokens);
}

std::int64_t Dictionary::lookup(std::string_view token) const {
  const auto& ids = contents_->ids;
  if (const auto exact = ids.find(token); exact != ids.end()) return exact->second;
  const std::string key = composed(token);
  if (const auto entry = ids.find(key); entry != ids.end()) return entry->second;
  const auto entry = contents_->composed_ids.find(key);
  return entry != contents_->composed_ids.end() ? entry->second
                                                : contents_->options.unk.value_or(-1);
}

Array Dictionary::lookup_all(const std::vector<std::string>& tokens,
                             const std::optional<Shape>& shape) const {
  std::vector<std::int64_t> ids;
  ids.reserve(tokens.size());
  for (const std::string& token : tokens) ids.push_back(lookup(token));
  return {shape.value_or(Shape{std::ssize(tokens)}), std::move(ids)};
}

const std::string& Dictionary::reverse_lookup(std::int64_t id) const {
  static const std::string none;
  if (id < contents_->first_id || id >= size()) return none;
  return contents_->tokens[static_cast<std::size_t>(id - contents_->first_id)];
}

std::vector<std::string> Dictionary::reverse_lookup_all(const Array& ids) const {
  std::vector<std::string> tokens;
  tokens.reserve(ids.integers().size());
  for (const std::int64_t id : ids.integers()) tokens.push_back(reverse_lookup(id));
  return tokens;
}

bool Dictionary::is_blocked(std::int64_t id) const {
  const std::vector<std::int32_t>& blocked = contents_->options.blocklist;
  return std::binary_search(blocked.begin(), blocked.end(), id);
}

}  // namespace mpc
