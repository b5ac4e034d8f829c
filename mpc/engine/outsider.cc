#include "mpc/engine/outsider.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/core/random_stream.h"
#include "tercet/error.h"
#include "tercet/party.h"

namespace mpc {

std::array<Replicated<u64>, 3> split_values(const Array& values, int fraction_bits) {
  const Buffer<u64> words = encode<u64>(values, fraction_bits);
  const std::unique_ptr<RandomStream> random = aes_stream(random_key());
  const Buffer<u64> x0 = random->words<u64>(words.size());
  const Buffer<u64> x1 = random->words<u64>(words.size());
  const Buffer<u64> x2 = map([](u64 x, u64 a, u64 b) { return x - a - b; }, words, x0, x1);
  return {{{x0, x1}, {x1, x2}, {x2, x0}}};
}

Array open_shares(const std::string& name, const Type& type,
                  const std::array<Replicated<u64>, 3>& shares) {
  for (const Party party : all_parties) {
    const Buffer<u64>& share = shares[party.number()].second;
    if (std::cmp_equal(share.size(), type.shape.size()) &&
        std::ranges::equal(share, shares[party.next().number()].first)) {
      continue;
    }
    throw PeerError(fmt::format(
        "party {} and party {} sent different copies of a share of '{}': one of them is faulty",
        party.number(), party.next().number(), name));
  }
  return decode(map([](u64 a, u64 b, u64 c) { return a + b + c; }, shares[0].first, shares[1].first,
                    shares[2].first),
                type);
}

}  // namespace mpc
