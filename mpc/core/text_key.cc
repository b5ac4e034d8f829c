#include "mpc/core/text_key.h"

#include "mpc/core/digest.h"

namespace mpc {

TextKey text_key(std::string_view text) {
  constexpr int bytes = text_key_bits / 8;
  const Digest digest = Hasher("text key").text(text).finish();
  TextKey key{};
  for (int i = 0; i < 2 * bytes; ++i) {
    std::int64_t& half = key.at(i / bytes);
    half = half * 256 + std::to_integer<std::int64_t>(digest.at(i));
  }
  return key;
}

}  // namespace mpc
