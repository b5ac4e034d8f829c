#include <cmath>

#include "mpc/protocols/common/local_shares.h"
#include "mpc/protocols/semi_honest/multiply.h"
#include "mpc/protocols/semi_honest/scale.h"
#include "mpc/protocols/semi_honest/sharing.h"
#include "mpc/protocols/semi_honest/truncate.h"
#include "protocols/samples.h"
#include "protocols/settings.h"
#include "support/three_parties.h"

namespace mpc::testing {
namespace {

template <class T>
Task<T> at_once(T value) {
  co_return value;
}

template <class W>
class Ring : public ::testing::Test {};
struct RingName {
  template <class W>
  static std::string GetName(int /*index*/) {  // NOLINT(readability-identifier-naming)
    return std::to_string(word_bits<W>);
  }
};
using PeerConnector = ::testing::Types<u64, u128>;
TYPED_TEST_SUITE(Ring, PeerConnector, RingName);

TYPED_TEST(Ring, AnyOwnerSharesAndOnlyRecipientsLearn) {
  using W = TypeParam;
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party owner) {
    const std::vector<W> values = samples<W>(~W{0} >> 1, random);
    const auto shares = parties.run([&](Channel channel) {
      return share_input(channel, owner,
                         channel.self() == owner ? buffer_of(values) : filled<W>(values.size(), 7));
    });
    EXPECT_TRUE(opened(shares) == values);
    EXPECT_EQ(parties.wiretap().bytes(), values.size() * sizeof(W));

    const Party recipient = owner.next();
    const auto learned = parties.run([&](Channel channel) {
      return reveal(channel, shares[channel.self().number()], {recipient});
    });
    EXPECT_TRUE(std::ranges::equal(learned[recipient.number()], values));
    EXPECT_EQ(parties.wiretap().frames(recipient.next(), recipient).size(), 1);
    EXPECT_EQ(parties.wiretap().frame_sizes().size(), 1);
  });
}

TYPED_TEST(Ring, ProductsAreExactInTheWholeRing) {
  using W = TypeParam;
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    const std::vector<W> x = samples<W>(~W{0} >> 1, random);
    const std::vector<W> y(x.rbegin(), x.rend());
    const Sharing<W> xs(x, random);
    const Sharing<W> ys(y, random);
    const std::vector<W> z = opened(parties.run(
        [&](Channel c) { return reshare(c, multiply(xs.replicated(c), ys.replicated(c))); },
        dealer));
    for (std::size_t i = 0; i < x.size(); ++i) ASSERT_TRUE(z[i] == x[i] * y[i]) << i;
    EXPECT_EQ(parties.wiretap().bytes(), 3 * x.size() * sizeof(W));
    EXPECT_EQ(parties.rounds(), 1);
  });
}

TYPED_TEST(Ring, BothMatrixProductsMatchTheDefinition) {
  using W = TypeParam;
  const std::vector<W> x{1, 2, 3, 4, 5, -W{6}};
  const std::vector<W> y{7, 8, 9, 10, 11, 12};
  in_every_setting([&](ThreeParties& parties, RandomStream& random, Party) {
    const Sharing<W> xs(x, random);
    const Sharing<W> ys(y, random);
    const MatmulStack stack{1, {2, 3, 2}};
    EXPECT_TRUE(opened(parties.run([&](Channel c) {
                  return at_once(matrix_multiply(xs.replicated(c), ys.replicated(c), stack));
                })) == std::vector<W>({58, 64, 7, 10}));
    EXPECT_TRUE(opened(parties.run([&](Channel c) {
                  return at_once(
                      doubled_matrix_multiply(c.self(), xs.replicated(c), ys.replicated(c), stack));
                })) == std::vector<W>({116, 128, 14, 20}));
  });
}

TYPED_TEST(Ring, TruncationAlwaysGivesTheFloorOrTheCeiling) {
  using W = TypeParam;
  constexpr int w = word_bits<W>;
  for (const int f : {1, 2, 16, 17, 42, w / 2, w - 3}) {
    in_every_setting([&](ThreeParties& parties, RandomStream& random, Party dealer) {
      const std::vector<W> z = samples<W>((W{1} << (w - 2)) - (W{1} << f), random);
      const Sharing<W> shares(z, random);
      const std::vector<W> result = opened(
          parties.run([&](Channel c) { return truncate(c, shares.additive(c), f); }, dealer));
      for (std::size_t i = 0; i < z.size(); ++i) {
        const i128 got = as_signed(result[i]);
        ASSERT_TRUE(got == as_signed(z[i]) >> f || got == -(-as_signed(z[i]) >> f))
            << "f " << f << ", value " << i;
      }
      // Each of the seven messages ends on a byte.
      EXPECT_NEAR(parties.wiretap().bytes(), z.size() * (3 * w + 2 * f) / 8.0 + 3, 3);
      EXPECT_EQ(parties.rounds(), 2);
    });
  }
}

double mean_of(const std::vector<u64>& words) {
  double total = 0;
  for (const u64 word : words) total += static_cast<double>(as_signed(word));
  return total / static_cast<double>(words.size());
}

TEST(Rounding, IsUnbiasedEvenWhenTheSharesAreNotRandom) {
  const Buffer<u64> values = filled<u64>(200000, -177000);  // -2.70081 * 2^16.
  ThreeParties parties;
  for (const Party dealer : all_parties) {
    const auto truncated = [&](Channel c) {
      return truncate(c, as_additive(from_public(c.self(), values)), 16);
    };
    EXPECT_NEAR(mean_of(opened(parties.run(truncated, dealer))), -2.70081, 0.005);
    const auto scaled = [&](Channel c) {
      return scale(c, from_public(c.self(), values), filled(1, Ratio::of(1, 10000, 0)));
    };
    EXPECT_NEAR(mean_of(opened(parties.run(scaled, dealer))), -17.7, 0.005);
  }
}

// Rounding up as (m + 2^f - 1) >> f would wrap here, with or without the offset of 2^62.
TEST(Rounding, SurvivesAShareJustBelowTheTopOfTheRing) {
  for (const u64 top : {u64{0}, u64{3} << 62}) {
    const Buffer<u64> m = buffer_of<u64>({top - 1, top - 2, top - 65535});
    const std::array parts{filled<u64>(3, 0), map([](u64 word) { return 5 * 65536 - word; }, m), m};
    const auto shares = [&](Channel c) {
      return Replicated<u64>{parts[c.self().number()], parts[c.self().next().number()]};
    };
    // Zero pads and coins leave the shares where they are.
    ThreeParties parties([](int key) {
      return edited_stream(seeded_stream(key), [](std::span<std::byte> drawn, int) {
        std::ranges::fill(drawn, std::byte{0});
      });
    });
    const std::vector<u64> fives(3, 5);
    EXPECT_EQ(
        opened(parties.run([&](Channel c) { return truncate(c, as_additive(shares(c)), 16); })),
        fives);
    EXPECT_EQ(opened(parties.run([&](Channel c) {
                return scale(c, shares(c), filled(1, Ratio::of(1, 65536, 0)));
              })),
              fives);
  }
}

TEST(Rounding, OfTheSameSharesDoesNotRepeatItsError) {
  const Sharing<u64> halves(std::vector<u64>(100, 1 << 15), *seeded_stream(1));
  const auto truncated = [&](Channel c) { return truncate(c, halves.additive(c), 16); };
  const auto scaled = [&](Channel c) {
    return scale(c, halves.replicated(c), filled(1, Ratio::of(1, 65536, 0)));
  };
  EXPECT_NE(opened(ThreeParties(1).run(truncated)), opened(ThreeParties(2).run(truncated)));
  EXPECT_NE(opened(ThreeParties(1).run(scaled)), opened(ThreeParties(2).run(scaled)));
}

TEST(Extend, KeepsTheSignedValue) {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    const std::vector<u64> x = samples<u64>((u64{1} << 62) - 1, random);
    const Sharing<u64> shares(x, random);
    const std::vector<u128> wide =
        opened(parties.run([&](Channel c) { return extend(c, shares.replicated(c)); }, dealer));
    for (std::size_t i = 0; i < x.size(); ++i)
      ASSERT_TRUE(as_signed(wide[i]) == as_signed(x[i])) << i;
    EXPECT_EQ(parties.wiretap().bytes(), x.size() * 320 / 8);
  });
}

TEST(Scale, IsWithinOneUlpForAnyRational) {
  const std::vector<std::pair<std::int64_t, std::int64_t>> fractions{
      {1, 10000000}, {-1, 3}, {999999999999999, 1000000000000000}, {1, 1024}, {1000000, 7}, {0, 1}};
  for (const auto& fraction : fractions) {
    const std::int64_t top = fraction.first;
    const std::int64_t bottom = fraction.second;
    in_every_setting([&](ThreeParties& parties, RandomStream& random, Party dealer) {
      const std::vector<u64> x =
          samples<u64>(((u64{1} << 62) - 1) / (std::abs(top) / bottom + 1), random);
      const Sharing<u64> shares(x, random);
      const Buffer<Ratio> factor =
          filled(1, Ratio::of(static_cast<double>(top), static_cast<double>(bottom), 0));
      const std::vector<u64> y = opened(
          parties.run([&](Channel c) { return scale(c, shares.replicated(c), factor); }, dealer));
      for (std::size_t i = 0; i < x.size(); ++i) {
        const i128 error = as_signed(y[i]) * bottom - as_signed(x[i]) * top;
        ASSERT_TRUE(-bottom < error && error < bottom) << top << "/" << bottom << ", value " << i;
      }
      EXPECT_EQ(parties.wiretap().bytes(), x.size() * 64 / 8);
      EXPECT_EQ(parties.rounds(), 1);
    });
  }
}

// The summands have 129 bits, and their products with a numerator need three words.
TEST(Scale, TakesAWideValueToA64BitResult) {
  for (const int shift : {0, -30, -64, -70}) {
    in_every_setting([&](ThreeParties& parties, RandomStream& random, Party dealer) {
      constexpr std::int64_t top = -3;
      constexpr std::int64_t bottom = 1000000007;
      const std::vector<u128> x = samples<u128>(u128{1} << std::min(90 - shift, 124), random);
      const Sharing<u128> shares(x, random);
      const Buffer<Ratio> factor = filled(1, Ratio::of(top, bottom, shift));
      const std::vector<u64> y = opened(
          parties.run([&](Channel c) { return scale(c, shares.replicated(c), factor); }, dealer));
      const i128 divisor = i128{bottom} << -shift;
      for (std::size_t i = 0; i < x.size(); ++i) {
        const i128 error = as_signed(y[i]) * divisor - as_signed(x[i]) * top;
        ASSERT_TRUE(-divisor < error && error < divisor) << "shift " << shift << ", value " << i;
      }
    });
  }
}

}  // namespace
}  // namespace mpc::testing
