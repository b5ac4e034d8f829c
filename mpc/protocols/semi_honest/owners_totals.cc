// D knows the order that sorts the rows by their ids, and where each group ends in it. The totals
// are the differences of a running total at those ends. With x = m + lambda, D adds up lambda by
// itself, and has m moved twice: each time, one of the others permutes its summand by an order that
// it shares with D and transfers it to the third party, and D tells that party where to look.
#include "mpc/protocols/semi_honest/owners_totals.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "mpc/core/kernels/strided.h"
#include "mpc/protocols/semi_honest/sharing.h"
#include "mpc/protocols/semi_honest/shuffle.h"
#include "mpc/protocols/semi_honest/split.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// Each group gets one more row, which is its last, so that no two groups end in one place.
struct OwnersOrder {
  OwnersOrder(const Buffer<u64>& ids, std::size_t groups)
      : places(ids.size() + groups), ends(filled<u64>(groups, 1)) {
    for (const u64 id : ids) {
      if (id >= groups) {
        throw InputError(
            "the ids of a grouping reached their owner as shares; have the owner feed them itself");
      }
      ++ends[id];
    }
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), u64{0});
    for (std::size_t row = 0; row < ids.size(); ++row) places[row] = ends[ids[row]]++;
    std::ranges::copy(ends, places.begin() + ids.size());
  }

  /// Where each row goes.
  Buffer<u64> places;
  Buffer<u64> ends;
};

// Opens to one party `count` positions below `limit` that only the owner has, two to a word.
Task<Buffer<u64>> tell_positions(Channel channel, Party owner, Party to, Buffer<u64> positions,
                                 std::size_t count, std::size_t limit) {
  const Buffer<u64> words = filled<u64>((count + 1) / 2, 0);
  for (std::size_t i = 0; i < positions.size(); ++i) words[i / 2] |= positions[i] << (i % 2 * 32);
  const Replicated<u64> shares = co_await share_input(channel, owner, words);
  const std::vector<Party> recipients{to};
  const Buffer<u64> opened = co_await reveal(channel, shares, recipients);
  if (channel.self() != to) co_return positions;
  positions = Buffer<u64>(count);
  for (std::size_t i = 0; i < count; ++i) {
    positions[i] = static_cast<std::uint32_t>(opened[i / 2] >> (i % 2 * 32));
    if (positions[i] >= limit) {
      throw PeerError(
          "the owner of a grouping names a row that does not exist; run one release of Tercet at "
          "all three");
    }
  }
  co_return positions;
}

// Where each row is after `permuted` has taken them in that order.
Buffer<u64> places_in(const Buffer<u64>& order) {
  const Buffer<u64> places(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) places[order[i]] = i;
  return places;
}

}  // namespace

template <Word W>
Task<Additive<W>> owners_totals(Channel channel, Party owner, Replicated<u64> ids, Replicated<W> x,
                                std::size_t groups) {
  channel.choose_dealer(owner);
  const Role role = channel.role();
  const std::size_t length = x.size() / ids.size();
  const std::size_t rows = ids.size() + groups;
  if (!std::in_range<std::uint32_t>(rows))
    throw LimitError("a grouping takes fewer than 2^32 rows: work in batches");
  const Buffer<u64> first = channel.permutation_unknown_to(Role::b, rows);
  const Buffer<u64> second = channel.permutation_unknown_to(Role::a, rows);
  Buffer<u64> places;
  Buffer<u64> ends;
  if (role == Role::dealer) {
    const OwnersOrder sorted(as_split(role, ids).part, groups);
    places = take_runs(sorted.places, first, 1);
    ends = take_runs(places_in(second), sorted.ends, 1);
  }

  // From A to B. The summands are then with D and B, who sort them and add them up.
  Buffer<W> part = filled<W>(rows * length, 0);
  std::ranges::copy(as_split(role, x).part, part.begin());
  if (role != Role::b) part = permuted(first, part, false);
  const Buffer<W> to_b = channel.transfer(Role::a, Role::b, part);
  places = co_await tell_positions(channel, owner, owner.previous(), places, rows, rows);
  if (role != Role::a) {
    part = add_runs(role == Role::b ? to_b : map(std::plus(), part, to_b), places, length,
                    part.size());
    const Shape table{static_cast<std::int64_t>(rows), static_cast<std::int64_t>(length)};
    part = permuted(second, running_totals(part, table, 0, false), false);
  }

  // From B to A. They are then with D and A, who take the ends.
  const Buffer<W> to_a = channel.transfer(Role::b, Role::a, part);
  ends = co_await tell_positions(channel, owner, owner.next(), ends, groups, rows);
  if (role == Role::b) co_return {filled<W>(groups * length, 0)};
  part = take_runs(role == Role::a ? to_a : map(std::plus(), part, to_a), ends, length);
  for (std::size_t i = part.size(); i-- > length;) part[i] = part[i] - part[i - length];
  co_return {part};
}

template Task<Additive<u64>> owners_totals(Channel, Party, Replicated<u64>, Replicated<u64>,
                                           std::size_t);
template Task<Additive<u128>> owners_totals(Channel, Party, Replicated<u64>, Replicated<u128>,
                                            std::size_t);
template Task<Additive<u248>> owners_totals(Channel, Party, Replicated<u64>, Replicated<u248>,
                                            std::size_t);

}  // namespace mpc
