#include "mpc/engine/outsider.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/core/precise.h"
#include "mpc/core/random_stream.h"
#include "tercet/error.h"
#include "tercet/party.h"

namespace mpc {
namespace {

template <Word W>
std::array<Replicated<W>, 3> split_words(const Buffer<W>& words) {
  const std::unique_ptr<RandomStream> random = aes_stream(random_key());
  const Buffer<W> x0 = random->words<W>(words.size());
  const Buffer<W> x1 = random->words<W>(words.size());
  const Buffer<W> x2 = map([](W x, W a, W b) { return x - a - b; }, words, x0, x1);
  return {{{x0, x1}, {x1, x2}, {x2, x0}}};
}

}  // namespace

std::array<Replicated<u64>, 3> split_values(const Array& values, int fraction_bits) {
  if (!is_precise(fraction_bits)) return split_words(encode<u64>(values, fraction_bits));
  const auto [first, second, third] = split_words(encode_long(values, fraction_bits));
  return {as_stored(first), as_stored(second), as_stored(third)};
}

Array open_shares(const std::string& name, const Type& type,
                  const std::array<Replicated<u64>, 3>& shares) {
  for (const Party party : all_parties) {
    const Buffer<u64>& share = shares[party.number()].second;
    if (share.size() == stored_words(type) &&
        std::ranges::equal(share, shares[party.next().number()].first)) {
      continue;
    }
    throw PeerError(fmt::format(
        "party {} and party {} sent different copies of a share of '{}': one of them is faulty",
        party.number(), party.next().number(), name));
  }
  const auto sum = [](auto x, auto y, auto z) { return x + y + z; };
  const auto& [a, b, c] = shares;
  if (!is_precise(type.fraction_bits)) return decode(map(sum, a.first, b.first, c.first), type);
  return decode_long(map(sum, as_long(a.first), as_long(b.first), as_long(c.first)), type.shape);
}

}  // namespace mpc
