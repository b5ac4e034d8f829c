#include <numeric>

#include "mpc/protocols/common/local_shares.h"
#include "mpc/protocols/scheduler/chunks.h"
#include "mpc/protocols/semi_honest/multiply.h"
#include "mpc/protocols/semi_honest/sharing.h"
#include "mpc/protocols/semi_honest/truncate.h"
#include "support/errors.h"
#include "support/three_parties.h"

namespace mpc::testing {
namespace {

Task<Replicated<u64>> power(Channel channel, Replicated<u64> x, int exponent) {
  Replicated<u64> result = x;
  for (int i = 1; i < exponent; ++i) result = co_await reshare(channel, multiply(result, x));
  co_return result;
}

TEST(Scheduler, TasksOfDifferentLengthsShareRoundsAndFrames) {
  const Sharing<u64> three({3}, *seeded_stream(1));
  std::array<std::array<Replicated<u64>, 3>, 6> powers;
  ThreeParties parties;
  parties.schedule([&](Scheduler& scheduler) {
    for (const int exponent : {3, 5, 1, 4, 2}) {
      scheduler.spawn([&](Channel c) {
        return ThreeParties::store(power(c, three.replicated(c), exponent),
                                   &powers[exponent][c.self().number()]);
      });
    }
  });
  const std::array<u64, 6> expected{1, 3, 9, 27, 81, 243};
  for (int exponent = 1; exponent <= 5; ++exponent)
    EXPECT_EQ(opened(powers[exponent])[0], expected[exponent]);
  EXPECT_EQ(parties.rounds(), 4);
  EXPECT_EQ(parties.wiretap().frames(1, 0).size(), 4);
}

TEST(Scheduler, ChunksShareRoundsAndSpreadTheDealersWork) {
  std::vector<u64> values(30 * chunk_elements + 1);
  std::iota(values.begin(), values.end(), 0);
  std::vector<u64> scaled;
  scaled.reserve(values.size());
  for (const u64 value : values) scaled.push_back(value << 16);
  const Sharing<u64> shares(scaled, *seeded_stream(1));
  ThreeParties parties;
  const auto result = parties.run([&](Channel channel) {
    return in_chunks(channel, values.size(), [&](Channel c, std::size_t start, std::size_t count) {
      return truncate(c, shares.additive(c).slice(start, count), 16);
    });
  });
  EXPECT_TRUE(opened(result) == values);
  EXPECT_EQ(parties.rounds(), 2);
  for (const Party sender : all_parties) {
    std::size_t sent = 0;
    for (const Party to : all_parties) {
      for (const Wiretap::Frame& frame : parties.wiretap().frames(sender, to)) {
        EXPECT_LE(frame.size(), max_frame_bytes);
        sent += frame.size();
      }
    }
    EXPECT_NEAR(sent, parties.wiretap().bytes() / 3.0, 28);
  }
}

Task<int> one() { co_return 1; }

Task<int> count_to(int limit) {
  int count = 0;
  while (count < limit) count += co_await one();
  co_return count;
}

TEST(Scheduler, ALongLoopOfAwaitsDoesNotGrowTheStack) {
  EXPECT_EQ(ThreeParties().run([](Channel) { return count_to(300000); })[0], 300000);
}

Task<int> fail_at_party_one(Channel channel) {
  if (channel.self() == 1) throw RangeError("planted");
  co_await reshare(channel, as_additive(from_public(channel.self(), filled<u64>(1, 0))));
  co_return 0;
}

TEST(Scheduler, AnErrorInOneTaskEndsTheRunEverywhere) {
  EXPECT_THAT([] { ThreeParties().run(fail_at_party_one); }, fails_with<RangeError>("planted"));
}

}  // namespace
}  // namespace mpc::testing
