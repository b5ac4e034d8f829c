#include "mpc/protocols/semi_honest/shuffle.h"

#include <functional>
#include <utility>
#include <vector>

#include "mpc/protocols/semi_honest/sharing.h"
#include "tercet/error.h"

namespace mpc {
namespace {

std::size_t index_of(Role role) { return static_cast<std::size_t>(role); }

// Anything else would be used as an index.
void require_permutation(const Buffer<u64>& order) {
  std::vector<bool> seen(order.size());
  for (const u64 row : order) {
    if (row >= seen.size() || seen[row]) {
      throw PeerError(
          "the parties' shares of an order do not fit together; run one release of Tercet at all "
          "three");
    }
    seen[row] = true;
  }
}

}  // namespace

HiddenPermutation::HiddenPermutation(Channel channel, std::size_t count) : rows(count) {
  for (const Role role : {Role::dealer, Role::a, Role::b})
    factors[index_of(role)] = channel.permutation_unknown_to(role, count);
}

HiddenPermutation::HiddenPermutation(Channel channel, std::size_t count, const Replicated<u64>& key)
    : rows(count) {
  channel.choose_dealer(0);
  for (const Role role : {Role::dealer, Role::a, Role::b})
    factors[index_of(role)] = channel.permutation_unknown_to(role, count, key);
}

// Each lane's rows keep the order that they have in the whole factor.
void HiddenPermutation::keep_in_lanes(std::size_t length) {
  for (Buffer<u64>& factor : factors) {
    const Buffer<u64> whole = std::exchange(factor, Buffer<u64>(factor.size()));
    std::vector<std::size_t> placed(rows / length);
    for (const u64 row : whole) factor[row - row % length + placed[row / length]++] = row;
  }
}

// Two parties hold x as a sum, and both apply the factor that they know. Then one of them hands its
// summand to the third party, less a pad that the other adds to its own. The three factors are
// unknown to `first`, A and `last`, in that order.
template <Word W>
Task<Replicated<W>> shuffle(Channel channel, HiddenPermutation p, Replicated<W> x, bool reverse) {
  const Role role = channel.role();
  const Role first = reverse ? Role::b : Role::dealer;
  const Role last = reverse ? Role::dealer : Role::b;
  Buffer<W> part = role == Role::a ? map(std::plus(), x.first, x.second)
                   : reverse       ? x.first
                                   : x.second;

  if (role != first) part = permuted(p.factors[index_of(first)], part, reverse);
  const Buffer<W> to_first = channel.transfer(Role::a, first, part);
  if (role == last)
    part = permuted(p.factors[index_of(Role::a)], map(std::plus(), part, to_first), reverse);
  const Buffer<W> to_a = channel.transfer(last, Role::a, part);
  co_await channel.round();

  if (role == first)
    part = map(std::plus(), permuted(p.factors[index_of(Role::a)], to_first, reverse), to_a);
  if (role == Role::a) part = to_a;
  if (role != last) part = permuted(p.factors[index_of(last)], part, reverse);
  const Buffer<W> from_first = channel.transfer(first, Role::a, part);
  const Buffer<W> from_a = channel.transfer(Role::a, first, part);
  co_await channel.round();

  // The two pads are components, and the two messages add up to the third.
  std::array<Buffer<W>, 3> lacked_by;
  lacked_by[index_of(Role::a)] = from_first;
  lacked_by[index_of(first)] = from_a;
  if (role != last) {
    lacked_by[index_of(last)] =
        map([](W own, W pad, W message) { return own - pad + message; }, part,
            role == first ? from_first : from_a, role == first ? from_a : from_first);
  }
  co_return {lacked_by[(index_of(role) + 1) % 3], lacked_by[(index_of(role) + 2) % 3]};
}

// The shuffled order is j -> order[p(j)], which is uniform whatever `order` is.
template <Word W>
Task<Replicated<W>> permute(Channel channel, Replicated<u64> order, Replicated<W> x, bool reverse) {
  const HiddenPermutation p(channel, order.size());
  const Replicated<u64> shuffled = co_await shuffle(channel, p, order, false);
  const std::vector<Party> everyone(all_parties.begin(), all_parties.end());
  const Buffer<u64> opened = co_await reveal(channel, shuffled, everyone);
  require_permutation(opened);

  if (reverse) x = co_await shuffle(channel, p, x, false);
  x.first = permuted(opened, x.first, reverse);
  x.second = permuted(opened, x.second, reverse);
  if (!reverse) x = co_await shuffle(channel, p, x, true);
  co_return x;
}

template Task<Replicated<u64>> shuffle(Channel, HiddenPermutation, Replicated<u64>, bool);
template Task<Replicated<u128>> shuffle(Channel, HiddenPermutation, Replicated<u128>, bool);
template Task<Replicated<u248>> shuffle(Channel, HiddenPermutation, Replicated<u248>, bool);
template Task<Replicated<u64>> permute(Channel, Replicated<u64>, Replicated<u64>, bool);
template Task<Replicated<u248>> permute(Channel, Replicated<u64>, Replicated<u248>, bool);

}  // namespace mpc
