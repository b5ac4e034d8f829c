#include "mpc/protocols/semi_honest/sort.h"

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "mpc/protocols/common/quicksort.h"
#include "mpc/protocols/semi_honest/shuffle.h"
#include "protocols/settings.h"
#include "tercet/error.h"

namespace mpc::testing {
namespace {

Task<Replicated<u64>> there_and_back(Channel channel, Replicated<u64> x) {
  const HiddenPermutation p(channel, x.size() / 2);
  const Replicated<u64> there = co_await shuffle(channel, p, x, false);
  co_return co_await shuffle(channel, p, there, true);
}

TEST(Shuffle, IsUndoneByItsReverse) {
  std::vector<u64> values(202);
  std::iota(values.begin(), values.end(), -u64{100});
  in_every_setting([&](ThreeParties& parties, RandomStream& random, Party dealer) {
    const Sharing<u64> x(values, random);
    EXPECT_EQ(
        opened(parties.run([&](Channel c) { return there_and_back(c, x.replicated(c)); }, dealer)),
        values);
  });
}

// Each of the six orders is expected 50 times, with a deviation of 6.5.
TEST(Shuffle, IsUniformToAPartyWithBothItsKeysFixed) {
  const Sharing<u64> x({1, 2, 3}, *seeded_stream(1));
  for (int unknown = 0; unknown < 3; ++unknown) {
    std::map<std::vector<u64>, int> counts;
    for (int run = 0; run < 300; ++run) {
      ThreeParties parties([&](int key) { return seeded_stream(key == unknown ? 10 + run : key); });
      ++counts[opened(parties.run(
          [&](Channel c) { return shuffle(c, HiddenPermutation(c, 3), x.replicated(c), false); }))];
    }
    EXPECT_EQ(counts.size(), 6);
    for (const auto& [order, count] : counts) EXPECT_NEAR(count, 50, 25);
  }
}

TEST(Permute, TakesOrPlacesRowsAtItsStatedCost) {
  const Sharing<u64> order({2, 0, 1, 3, 4, 5, 7, 6}, *seeded_stream(1));
  const Sharing<u64> x({10, 11, 12, 13, 14, 15, 16, 17}, *seeded_stream(2));
  const auto moving = [&](bool reverse) {
    return [&, reverse](Channel c) {
      return permute(c, order.replicated(c), x.replicated(c), reverse);
    };
  };
  in_every_setting([&](ThreeParties& parties, RandomStream&, Party dealer) {
    EXPECT_EQ(opened(parties.run(moving(false), dealer)),
              (std::vector<u64>{12, 10, 11, 13, 14, 15, 17, 16}));
    EXPECT_EQ(opened(parties.run(moving(true), dealer)),
              (std::vector<u64>{11, 12, 10, 13, 14, 15, 17, 16}));
  });
  expect_cost(11 * 64, 5, moving(false));
}

TEST(Permute, RefusesAnOrderThatIsNoPermutation) {
  for (const u64 last : {0, 2}) {
    const Sharing<u64> x({0, last}, *seeded_stream(1));
    EXPECT_THROW(ThreeParties().run([&](Channel c) {
      return permute(c, x.replicated(c), x.replicated(c), false);
    }),
                 PeerError);
  }
}

// From 128 rows on, pivots come from samples.
TEST(Quicksort, SortsPartsOfEverySize) {
  for (const u64 rows : {2, 127, 128, 129, 1000, 40'000}) {
    std::vector<u64> values(rows);
    for (u64 i = 0; i < rows; ++i) values[i] = i * 7919 % rows;
    const Sharing<u128> keys({values.begin(), values.end()}, *seeded_stream(1));
    const Sharing<u64> x(values, *seeded_stream(2));
    std::iota(values.begin(), values.end(), 0);
    EXPECT_EQ(opened(ThreeParties().run([&](Channel c) {
                return sort_by_distinct_keys(c, keys.replicated(c), x.replicated(c), 16);
              })),
              values);
  }
}

// Two lanes of three rows have 36 orders, each expected 25 times.
TEST(Shuffle, OfLanesIsUniformInEachToAPartyWithBothItsKeysFixed) {
  const Sharing<u64> x({1, 2, 3, 4, 5, 6}, *seeded_stream(1));
  for (int unknown = 0; unknown < 3; ++unknown) {
    std::map<std::vector<u64>, int> counts;
    for (int run = 0; run < 900; ++run) {
      ThreeParties parties([&](int key) { return seeded_stream(key == unknown ? 10 + run : key); });
      ++counts[opened(parties.run([&](Channel c) {
        HiddenPermutation p(c, 6);
        p.keep_in_lanes(3);
        return shuffle(c, p, x.replicated(c), false);
      }))];
    }
    EXPECT_EQ(counts.size(), 36);
    for (const auto& [order, count] : counts) {
      EXPECT_EQ(order[0] + order[1] + order[2], 6);
      EXPECT_NEAR(count, 25, 18);
    }
  }
}

// Answers its questions in the clear, and returns how many levels that takes.
int levels_of(Quicksort& sorting, const std::vector<std::int64_t>& keys) {
  int levels = 0;
  for (; !sorting.done(); ++levels) {
    sorting.partition(
        map([&](Quicksort::Question rows) { return u64{keys[rows[0]] < keys[rows[1]]}; },
            sorting.questions()));
  }
  return levels;
}

TEST(Quicksort, FindsTheWantedRanksInHalfOfItsStatedLevels) {
  std::mt19937_64 random(1);
  for (const std::int64_t rows : {130, 1000, 20'000}) {
    std::vector<std::int64_t> keys(rows);
    std::iota(keys.begin(), keys.end(), 0);
    for (const std::vector<std::int64_t>& ranks : {std::vector<std::int64_t>{0, 1, 2, 3, 4},
                                                   {rows / 10},
                                                   {rows / 2, rows / 2 + 1},
                                                   {rows - 1},
                                                   {0, rows / 3, rows - 2}}) {
      for (int run = 0; run < 50; ++run) {
        std::ranges::shuffle(keys, random);
        Quicksort sorting(rows, rows, ranks);
        ASSERT_LE(levels_of(sorting, keys), most_sort_levels(rows) / 2);
        for (const std::int64_t rank : ranks) ASSERT_EQ(keys[sorting.order()[rank]], rank);
      }
    }
  }
}

TEST(LowBits, AreExactForEveryWord) {
  const std::vector<u64> values{0, 1, 5, 255, 256, u64{1} << 63, (u64{1} << 63) - 1, ~u64{0}};
  in_every_setting([&](ThreeParties& parties, RandomStream& random, Party dealer) {
    const Sharing<u64> x(values, random);
    for (const int width : {1, 8, 63, 64}) {
      const std::vector<u128> got = opened(
          parties.run([&](Channel c) { return low_bits(c, x.replicated(c), width); }, dealer));
      for (std::size_t i = 0; i < values.size(); ++i)
        EXPECT_TRUE(got[i] == values[i] % (u128{1} << width)) << width << " " << i;
    }
  });
}

}  // namespace
}  // namespace mpc::testing
