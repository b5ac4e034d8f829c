#include "mpc/protocols/semi_honest/sign.h"

#include "mpc/protocols/semi_honest/greatest.h"
#include "mpc/protocols/semi_honest/nonzero.h"
#include "mpc/protocols/semi_honest/rectify.h"
#include "protocols/samples.h"
#include "protocols/settings.h"

namespace mpc::testing {
namespace {

// Signed values of `width` bits: both ends, those around zero, and others of every length.
template <Word W>
std::vector<W> values_of_width(int width, std::size_t count, RandomStream& random) {
  const W half = W{1} << (width - 1);
  std::vector<W> values;
  for (const W word : random.words<W>(count)) {
    const W any = (word >> word % word_bits<W>) % half;
    const std::array<W, 8> kinds{-half, half - 1, 0, ~W{0}, any, ~any, word % half, ~(word % half)};
    values.push_back(kinds[values.size() % kinds.size()]);
  }
  return values;
}

template <Word W>
std::vector<u64> signs_of(const std::vector<W>& values) {
  std::vector<u64> signs;
  signs.reserve(values.size());
  for (const W value : values) signs.push_back(as_signed(value) < 0 ? 1 : 0);
  return signs;
}

template <Word W>
void expect_signs_at_every_width() {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    for (int width = 1; width <= word_bits<W>; ++width) {
      const std::vector<W> x = values_of_width<W>(width, 200 + width, random);
      const Sharing<W> shares(x, random);
      const auto sign = [&](Channel c) { return negative(c, shares.replicated(c), width); };
      ASSERT_EQ(opened(parties.run(sign, dealer)), signs_of(x)) << "width " << width;
    }
  });
}

TEST(Sign, IsRightAtEveryWidthOfTheNarrowRing) { expect_signs_at_every_width<u64>(); }
TEST(Sign, IsRightAtEveryWidthOfTheWideRing) { expect_signs_at_every_width<u128>(); }

TEST(Sign, ReluIsRightAtEveryWidth) {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    for (int width = 1; width <= 64; ++width) {
      std::vector<u64> x = values_of_width<u64>(width, 200 + width, random);
      const Sharing<u64> shares(x, random);
      for (u64& value : x) value = as_signed(value) < 0 ? 0 : value;
      const auto rectify = [&](Channel c) { return relu(c, shares.replicated(c), width); };
      ASSERT_EQ(opened(parties.run(rectify, dealer)), x) << "width " << width;
    }
  });
}

TEST(Sign, TakesAnyNumberOfElements) {
  ThreeParties parties;
  const auto random = seeded_stream(1);
  for (const std::size_t count : {0, 1, 7, 63, 64, 65, 8191, 8192}) {
    const std::vector<u64> x = values_of_width<u64>(64, count, *random);
    const Sharing<u64> shares(x, *random);
    const auto sign = [&](Channel c) { return negative_additive(c, shares.replicated(c), 64); };
    EXPECT_EQ(opened(parties.run(sign)), signs_of(x)) << count << " elements";
  }
}

TEST(Sign, ComparingTwoValuesTakesOneMoreBitThanEitherHas) {
  ThreeParties parties;
  const u64 least = -128;
  const u64 most = 127;
  const Sharing<u64> differences({least - most, most - least}, *seeded_stream(1));
  const auto less = [&](int width) {
    return opened(
        parties.run([&](Channel c) { return negative(c, differences.replicated(c), width); }));
  };
  EXPECT_EQ(less(9), (std::vector<u64>{1, 0}));
  EXPECT_EQ(less(8), (std::vector<u64>{0, 1}));
}

TEST(Sign, CostsWhatItDeclares) {
  const Sharing<u64> x(std::vector<u64>(8, 5), *seeded_stream(1));
  expect_cost(298, 4,
              [&](Channel c) { return sign_bit(c, as_split(c.role(), x.replicated(c)), 64); });
  expect_cost(364, 5, [&](Channel c) { return negative_additive(c, x.replicated(c), 64); });
  expect_cost(492, 6, [&](Channel c) { return negative(c, x.replicated(c), 64); });
  expect_cost(556, 6, [&](Channel c) { return relu(c, x.replicated(c), 64); });
  expect_cost(397, 6, [&](Channel c) { return relu(c, x.replicated(c), 32); });
  expect_cost(702, 6, [&](Channel c) { return truncate_relu(c, x.additive(c), 17, 47); });
  expect_cost(298, 4, [&](Channel c) { return odd_if_negative(c, x.replicated(c), 64); });
  expect_cost(258, 2, [&](Channel c) { return times_bit(c, x.additive(c), x.replicated(c)); });
  expect_cost(484, 2,
              [&](Channel c) { return truncate_select(c, x.additive(c), x.additive(c), 17); });
  expect_cost(1152, 3, [&](Channel c) { return open_nonzero(c, x.additive(c)); });
}

TEST(TruncateRelu, GivesTheFloorOrTheCeilingOfWhatIsPositive) {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    for (const int f : {1, 17, 42}) {
      std::vector<u64> z = samples<u64>((u64{1} << 62) - (u64{1} << f), random);
      z.insert(z.end(), {u64{1} << f, -(u64{1} << f), (u64{1} << f) - 1, 1 - (u64{1} << f)});
      const Sharing<u64> shares(z, random);
      const auto results = parties.run(
          [&](Channel c) { return truncate_relu(c, shares.additive(c), f, 64 - f); }, dealer);
      const std::vector<u64> got =
          opened(std::array{results[0].value, results[1].value, results[2].value});
      const Buffer<u64> signs =
          map([](u64 a, u64 b, u64 c) { return a ^ b ^ c; }, results[0].positive.part.spread(0),
              results[1].positive.part.spread(0), results[2].positive.part.spread(0));
      for (std::size_t i = 0; i < z.size(); ++i) {
        const u64 positive = as_signed(z[i]) < 0 ? 0 : z[i];
        ASSERT_EQ(signs[i], got[i] > 0 ? 1 : 0) << z[i];
        ASSERT_GE(got[i], positive >> f) << z[i];
        ASSERT_LE(got[i], (positive + low_mask<u64>(f)) >> f) << z[i];
      }
    }
  });
}

TEST(TruncateSelect, GivesTheFloorOrTheCeilingWhereTheBitIsOdd) {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    for (const int f : {1, 17, 42}) {
      const std::vector<u64> z = samples<u64>((u64{1} << 62) - (u64{1} << f), random);
      const Buffer<u64> words = random.words<u64>(z.size());
      const Sharing<u64> bits({words.begin(), words.end()}, random);
      const Sharing<u64> shares(z, random);
      const std::vector<u64> got = opened(parties.run(
          [&](Channel c) { return truncate_select(c, bits.additive(c), shares.additive(c), f); },
          dealer));
      for (std::size_t i = 0; i < z.size(); ++i) {
        const u64 kept = words[i] % 2 == 1 ? z[i] : 0;
        ASSERT_GE(as_signed(got[i]), as_signed(kept) >> f) << z[i];
        ASSERT_LE(as_signed(got[i]), as_signed(kept + low_mask<u64>(f)) >> f) << z[i];
      }
    }
  });
}

TEST(Greatest, IsRightForAnyNumberOfPartsWithTies) {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    for (std::size_t count = 2; count <= 10; ++count) {
      const int width = count % 2 == 0 ? 63 : 3;
      std::vector<Sharing<u64>> parts;
      std::vector<u64> best(130, u64{1} << 63);
      for (std::size_t i = 0; i < count; ++i) {
        std::vector<u64> part;
        for (const u64 word : random.words<u64>(best.size()))
          part.push_back(static_cast<u64>(as_signed(word) >> (64 - width)));
        std::ranges::transform(best, part, best.begin(),
                               [](u64 x, u64 y) { return as_signed(x) < as_signed(y) ? y : x; });
        parts.emplace_back(part, random);
      }
      const auto play = [&](Channel c) {
        std::vector<Replicated<u64>> shares;
        shares.reserve(count);
        for (const Sharing<u64>& part : parts) shares.push_back(part.replicated(c));
        return greatest(c, shares, width + 1);
      };
      ASSERT_EQ(opened(parties.run(play, dealer)), best) << count << " parts";
    }
  });
}

TEST(OpenNonzero, TellsEveryPartyWhichAreZero) {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    const Sharing<u64> z({0, 1, ~u64{0}, u64{1} << 63, 0, 1 << 20}, random);
    for (const Buffer<u64>& got :
         parties.run([&](Channel c) { return open_nonzero(c, z.additive(c)); }, dealer)) {
      EXPECT_EQ(std::vector(got.begin(), got.end()), (std::vector<u64>{0, 1, 1, 1, 0, 1}));
    }
  });
}

Task<BitPlanes> deal_planes(Channel channel, BitPlanes planes) {
  const BitPlanes share = deal(channel, planes);
  co_await channel.round();
  co_return share;
}

TEST(BitPlanes, GiveEachElementItsOwnBitsBack) {
  for (const std::size_t count : {1, 65, 511, 512, 1200}) {
    const Buffer<u128> words = seeded_stream(count)->words<u128>(count);
    const BitPlanes planes = to_planes(words, 100);
    for (int bit = 0; bit < 100; ++bit) {
      const Buffer<u64> spread = planes.spread(bit);
      for (std::size_t i = 0; i < count; ++i)
        ASSERT_EQ(spread[i], static_cast<u64>(words[i] >> bit) % 2);
    }
  }
}

TEST(BitPlanes, TravelEndToEndWithClearPadding) {
  // Three elements of seven ones, and ones in every unused place too.
  const BitPlanes ones(7, 3);
  std::ranges::fill(ones.words(), ~u64{0});
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    ThreeParties parties(seed);
    const auto shares = parties.run([&](Channel c) { return deal_planes(c, ones); });
    ASSERT_EQ(parties.wiretap().frame_sizes(), std::vector<std::size_t>{3});
    EXPECT_EQ(parties.wiretap().frames(0, 2)[0][2] >> 5, std::byte{0});
    for (int i = 0; i < 7; ++i) EXPECT_EQ((*shares[1][i] ^ *shares[2][i]) & 7, 7);
  }
}

Task<Replicated<u64>> recombine(Channel channel, Additive<u64> xor_share) {
  const AdditiveBits bits{to_planes(xor_share.part, 3)};
  const std::vector<u64> weights{1, 10, ~u64{0}};
  const std::vector<Halves<u64>> integers = co_await to_integers(channel, bits);
  const Halves<u64> sum{filled<u64>(xor_share.size(), 0)};
  add_weighted(integers, weights, sum);
  co_return co_await reshare(channel, sum);
}

TEST(BitPlanes, BecomeAWeightedSum) {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    const std::array parts{random.words<u64>(100), random.words<u64>(100), random.words<u64>(100)};
    std::vector<u64> expected;
    for (std::size_t i = 0; i < 100; ++i) {
      const u64 bits = parts[0][i] ^ parts[1][i] ^ parts[2][i];
      expected.push_back((bits & 1) + 10 * (bits >> 1 & 1) - (bits >> 2 & 1));
    }
    const auto sum = [&](Channel c) { return recombine(c, {parts[c.self().number()]}); };
    EXPECT_EQ(opened(parties.run(sum, dealer)), expected);
  });
}

}  // namespace
}  // namespace mpc::testing
