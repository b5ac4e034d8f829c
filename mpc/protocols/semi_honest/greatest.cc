#include "mpc/protocols/semi_honest/greatest.h"

#include <algorithm>

#include "mpc/protocols/semi_honest/bit_products.h"
#include "mpc/protocols/semi_honest/sign.h"

// A part wins if it beats every other, and a tie goes to the earlier one. So exactly one wins.
namespace mpc {
namespace {

Layer products_of_three(std::size_t planes, std::size_t /*block*/) {
  std::vector<Term> terms;
  for (std::size_t i = 0; i < planes; i += 3) {
    if (planes - i == 1) terms.push_back({i / 3, {i}});
    if (planes - i == 2) terms.push_back({i / 3, {i, i + 1}});
    if (planes - i >= 3) terms.push_back({i / 3, {i, i + 1, i + 2}});
  }
  return {terms.size(), terms};
}

// Calls visit(i, j, pair) for each i < j below `count`, where `pair` numbers the calls.
template <class Visit>
void for_each_pair(std::size_t count, Visit visit) {
  std::size_t pair = 0;
  for (std::size_t j = 1; j < count; ++j) {
    for (std::size_t i = 0; i < j; ++i) visit(i, j, pair++);
  }
}

}  // namespace

Task<Replicated<u64>> greatest(Channel channel, std::vector<Replicated<u64>> parts, int width) {
  const Role role = channel.role();
  const std::size_t rivals = parts.size();
  const std::size_t size = parts[0].size();
  const Replicated<u64> all{Buffer<u64>(rivals * size), Buffer<u64>(rivals * size)};
  for (std::size_t i = 0; i < rivals; ++i) {
    std::ranges::copy(parts[i].first, all.first.begin() + i * size);
    std::ranges::copy(parts[i].second, all.second.begin() + i * size);
  }

  const Buffer<u64> values = as_split(role, all).part;
  const Split<u64> gaps{Buffer<u64>(rivals * (rivals - 1) / 2 * size)};
  for_each_pair(rivals, [&](std::size_t i, std::size_t j, std::size_t pair) {
    for (std::size_t n = 0; n < size; ++n)
      gaps.part[pair * size + n] = values[i * size + n] - values[j * size + n];
  });
  const AdditiveBits signs = co_await sign_bit(channel, gaps, width);

  // A word for each element of each part, with a bit for each of its matches.
  const Buffer<u64> upsets = signs.part.spread(0);
  const Buffer<u64> matches = filled<u64>(rivals * size, 0);
  const u64 one = role == Role::a ? 1 : 0;
  for_each_pair(rivals, [&](std::size_t i, std::size_t j, std::size_t pair) {
    for (std::size_t n = 0; n < size; ++n) {
      matches[i * size + n] |= (upsets[pair * size + n] ^ one) << (j - 1);
      matches[j * size + n] |= upsets[pair * size + n] << i;
    }
  });
  AdditiveBits wins{to_planes(matches, static_cast<int>(rivals) - 1)};
  while (wins.part.planes() > 1) {
    const Layer* layer = layer_of<products_of_three>(wins.part.planes(), 1);
    wins = co_await evaluate(channel, layer, wins, DealerPart::any);
  }

  const Halves<u64> kept = co_await select(channel, wins, all);
  const Halves<u64> winner{filled<u64>(size, 0)};
  for (std::size_t i = 0; i < rivals; ++i) {
    for (std::size_t n = 0; n < size; ++n) winner.part[n] += kept.part[i * size + n];
  }
  co_return co_await reshare(channel, winner);
}

}  // namespace mpc
