#include "mpc/engine/lasting_keys.h"

#include <algorithm>
#include <initializer_list>

#include "mpc/engine/coins.h"

namespace mpc {
namespace {

constexpr std::size_t key_words = sizeof(StreamKey) / sizeof(u64);

// No state of a program has this type, so no stored model can take the place of the keys.
Type type_of_keys() {
  return {.shape = {2 * key_words}, .kind = Kind::integer, .fraction_bits = 1};
}

Buffer<u64> words_of_keys(std::initializer_list<StreamKey> keys) {
  const Buffer<u64> words(keys.size() * key_words);
  auto next = std::as_writable_bytes(words.span()).begin();
  for (const StreamKey& key : keys) next = std::ranges::copy(key, next).out;
  return words;
}

StreamKey next_key(RandomStream& stream) {
  StreamKey key{};
  stream.fill(key);
  return key;
}

}  // namespace

LastingKeys::LastingKeys(const Streams& streams, const std::optional<StreamKey>& draws) {
  const StreamKey coin = draws ? *draws : next_key(*streams.coin);
  words_ = {words_of_keys({next_key(*streams.with_previous), coin}),
            words_of_keys({next_key(*streams.with_next), coin})};
}

std::optional<LastingKeys> LastingKeys::from(const Held& held) {
  if (held.type != type_of_keys()) return std::nullopt;
  return LastingKeys(std::get<Replicated<u64>>(held.value));
}

Held LastingKeys::held() const { return {type_of_keys(), words_}; }

std::span<const std::byte> LastingKeys::coin() const {
  return std::as_bytes(words_.first.span().last(key_words));
}

Replicated<u64> LastingKeys::order_key(const Node& ranks) const {
  const auto derived = [&](const Buffer<u64>& component) {
    return words_of_keys({key_of_draw(std::as_bytes(component.span().first(key_words)), ranks)});
  };
  return {derived(words_.first), derived(words_.second)};
}

}  // namespace mpc
