#include "mpc/protocols/semi_honest/owners_totals.h"

#include <gtest/gtest.h>

#include <cstring>
#include <map>

#include "mpc/protocols/semi_honest/sharing.h"
#include "protocols/settings.h"
#include "tercet/error.h"

namespace mpc::testing {
namespace {

// As an owner's sharing is, with 0 in the component that it lacks.
Replicated<u64> owners_ids(Channel channel, Party owner, const std::vector<u64>& ids) {
  const auto component = [&](Party index) {
    if (index == owner) return map([](u64 id) { return id - 77; }, buffer_of(ids));
    return filled<u64>(ids.size(), index == owner.next() ? 77 : 0);
  };
  return {component(channel.self()), component(channel.self().next())};
}

TEST(OwnersTotals, AddUpTheRowsOfEachId) {
  in_every_setting([&](ThreeParties& parties, RandomStream& random, Party dealer) {
    const Sharing<u64> x({1, 2, 10, 20, 100, 200, -u64{1000}, 2000}, random);
    for (const Party owner : all_parties) {
      const auto totals = [&](Channel c) {
        return owners_totals(c, owner, owners_ids(c, owner, {3, 1, 3, 3}), x.replicated(c), 5);
      };
      EXPECT_EQ(opened(parties.run(totals, dealer)),
                (std::vector<u64>{0, 0, 10, 20, 0, 0, -u64{899}, 2202, 0, 0}));
    }
  });
}

TEST(OwnersTotals, RefuseIdsThatTheOwnerDoesNotKnow) {
  const Sharing<u64> x({0, 1}, *seeded_stream(1));
  EXPECT_THROW(ThreeParties().run([&](Channel c) {
    return owners_totals(c, 0, x.replicated(c), x.replicated(c), 2);
  }),
               Error);
}

std::vector<u64> words_sent(const Wiretap& wiretap, Party from, Party to) {
  std::vector<u64> words;
  for (const Wiretap::Frame& frame : wiretap.frames(from, to)) {
    const std::size_t start = words.size();
    words.resize(start + frame.size() / sizeof(u64));
    std::memcpy(words.data() + start, frame.data(), frame.size());
  }
  return words;
}

// How often each `view` occurs in 600 runs on two rows and two groups, if only that key varies.
template <class View>
std::map<std::vector<u64>, int> views_of(const std::vector<u64>& ids, int unknown, View view) {
  const Sharing<u64> x({5, 6}, *seeded_stream(1));
  std::map<std::vector<u64>, int> counts;
  for (int run = 0; run < 600; ++run) {
    ThreeParties parties([&](int key) { return seeded_stream(key == unknown ? 10 + run : key); });
    parties.run(
        [&](Channel c) { return owners_totals(c, 0, owners_ids(c, 0, ids), x.replicated(c), 2); });
    ++counts[view(parties.wiretap())];
  }
  return counts;
}

// Party 2 is told one of the 24 orders of four rows, as a message and its pad. Party 1 is told one
// of their 12 pairs, under a pad from its own keys.
TEST(OwnersTotals, ShowUniformPositionsWhateverTheIdsAre) {
  for (const std::vector<u64>& ids : {std::vector<u64>{0, 0}, {1, 0}, {1, 1}}) {
    const auto orders = views_of(ids, 1, [](const Wiretap& wiretap) {
      const std::vector<u64> words = words_sent(wiretap, 0, 2);
      return std::vector{words.at(0) + words.at(2), words.at(1) + words.at(3)};
    });
    EXPECT_EQ(orders.size(), 24);
    for (const auto& [order, count] : orders) EXPECT_NEAR(count, 25, 18);
    const auto pairs = views_of(ids, 0, [](const Wiretap& wiretap) {
      return std::vector{words_sent(wiretap, 2, 1).back()};
    });
    EXPECT_EQ(pairs.size(), 12);
    for (const auto& [pair, count] : pairs) EXPECT_NEAR(count, 50, 25);
  }
}

// Every other word is masked, and so is new in each run.
TEST(OwnersTotals, MaskEachSummand) {
  for (std::size_t row = 0; row < 4; ++row) {
    const auto word = [row](Party from, Party to) {
      return [=](const Wiretap& tap) { return std::vector{words_sent(tap, from, to).at(row)}; };
    };
    EXPECT_EQ(views_of({0, 1}, 1, word(1, 2)).size(), 600);
    EXPECT_EQ(views_of({0, 1}, 0, word(2, 1)).size(), 600);
  }
}

}  // namespace
}  // namespace mpc::testing
