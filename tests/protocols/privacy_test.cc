#include "mpc/core/kernels/bit_packing.h"
#include "mpc/protocols/common/local_shares.h"
#include "mpc/protocols/semi_honest/exp2.h"
#include "mpc/protocols/semi_honest/floor.h"
#include "mpc/protocols/semi_honest/greatest.h"
#include "mpc/protocols/semi_honest/log2.h"
#include "mpc/protocols/semi_honest/long_exp2.h"
#include "mpc/protocols/semi_honest/multiply.h"
#include "mpc/protocols/semi_honest/rectify.h"
#include "mpc/protocols/semi_honest/scale.h"
#include "mpc/protocols/semi_honest/series.h"
#include "mpc/protocols/semi_honest/sharing.h"
#include "mpc/protocols/semi_honest/shuffle.h"
#include "mpc/protocols/semi_honest/sign.h"
#include "mpc/protocols/semi_honest/sort.h"
#include "mpc/protocols/semi_honest/truncate.h"
#include "protocols/frozen_view.h"
#include "support/three_parties.h"

namespace mpc::testing {
namespace {

template <class T>
Task<void> discard(Task<T> task) {
  co_await task;
}

template <Word W>
Replicated<W> secret(Channel channel, RandomStream& inputs) {
  return Sharing<W>({12345}, inputs).replicated(channel);
}

template <Word W>
Additive<W> product(Channel channel, RandomStream& inputs) {
  const Replicated<W> x = secret<W>(channel, inputs);
  return multiply(x, secret<W>(channel, inputs));
}

template <class Protocol>
void expect_private(int pads, Protocol protocol, std::size_t runs = 1024) {
  const FrozenView view(
      [=](Channel c, RandomStream& inputs) { return discard(protocol(c, inputs)); }, runs);
  EXPECT_TRUE(view.hides_everything());
  const FrozenView::Removals removals = view.remove_each_pad();
  EXPECT_EQ(removals.pads, pads);
  EXPECT_EQ(removals.caught, pads);
}

TEST(FrozenView, InputIsHiddenAndItsPadIsNeeded) {
  expect_private(1,
                 [](Channel c, RandomStream&) { return share_input(c, 1, filled<u64>(1, 12345)); });
}

TEST(FrozenView, ResharingIsHiddenAndEveryPadIsNeeded) {
  expect_private(3, [](Channel c, RandomStream& in) { return reshare(c, product<u64>(c, in)); });
  expect_private(3, [](Channel c, RandomStream& in) { return reshare(c, product<u128>(c, in)); });
}

TEST(FrozenView, TruncationIsHiddenAndEveryPadIsNeeded) {
  expect_private(7,
                 [](Channel c, RandomStream& in) { return truncate(c, product<u64>(c, in), 16); });
  expect_private(7,
                 [](Channel c, RandomStream& in) { return truncate(c, product<u128>(c, in), 16); });
}

TEST(FrozenView, ExtensionIsHiddenAndEveryPadIsNeeded) {
  expect_private(4, [](Channel c, RandomStream& in) { return extend(c, secret<u64>(c, in)); });
}

TEST(FrozenView, TheProtocolsOfANarrowRingAreHiddenAndEveryPadIsNeeded) {
  expect_private(
      4, [](Channel c, RandomStream& in) { return truncate_low(c, product<u64>(c, in), 17, 31); });
  expect_private(6, [](Channel c, RandomStream& in) {
    const Additive<u64> bit = product<u64>(c, in);
    return times_bit(c, bit, secret<u64>(c, in), 31);
  });
  expect_private(
      4, [](Channel c, RandomStream& in) { return extend<u64>(c, secret<u64>(c, in), 64, 31); });
}

TEST(FrozenView, ScalingIsHiddenAndEveryPadIsNeeded) {
  expect_private(1, [](Channel c, RandomStream& in) {
    return scale(c, secret<u64>(c, in), filled(1, Ratio::of(1, 442, 0)));
  });
  expect_private(1, [](Channel c, RandomStream& in) {
    return scale(c, secret<u128>(c, in), filled(1, Ratio::of(1, 442, 0)));
  });
  expect_private(3, [](Channel c, RandomStream& in) {
    return scale(c, product<u64>(c, in), filled(1, Ratio::of(1, 442, 0)));
  });
}

TEST(FrozenView, SignsAreHiddenAndEveryPadIsNeeded) {
  expect_private(
      9, [](Channel c, RandomStream& in) { return negative(c, secret<u64>(c, in), 8); }, 512);
  expect_private(
      7, [](Channel c, RandomStream& in) { return negative_additive(c, secret<u128>(c, in), 8); },
      256);
}

// The carry tree of 13 bits has a short digit, groups of three and of two, and two levels.
TEST(FrozenView, ReluIsHiddenAndEveryPadIsNeeded) {
  expect_private(
      13, [](Channel c, RandomStream& in) { return relu(c, secret<u64>(c, in), 14); }, 512);
}

// Past three bits, A's share of the sign is a function of earlier pads that is too far from linear
// for the view to notice that its own pad is gone. The test above covers the pads of the tree.
TEST(FrozenView, RoundingDuringReluIsHiddenAndEveryPadIsNeeded) {
  expect_private(
      12, [](Channel c, RandomStream& in) { return truncate_relu(c, product<u64>(c, in), 17, 3); });
  const FrozenView with_tree([](Channel c, RandomStream& in) {
    return discard(truncate_relu(c, product<u64>(c, in), 17, 8));
  });
  EXPECT_TRUE(with_tree.hides_everything());
}

TEST(FrozenView, RoundingDuringASelectionIsHiddenAndEveryPadIsNeeded) {
  expect_private(11, [](Channel c, RandomStream& in) {
    const Additive<u64> bit = product<u64>(c, in);
    return truncate_select(c, bit, product<u64>(c, in), 17);
  });
}

TEST(FrozenView, TheGreatestOfSeveralIsHidden) {
  const FrozenView view([](Channel c, RandomStream& in) {
    std::vector<Replicated<u64>> parts(4);
    for (Replicated<u64>& part : parts) part = secret<u64>(c, in);
    return discard(greatest(c, parts, 8));
  });
  EXPECT_TRUE(view.hides_everything());
}

TEST(FrozenView, EveryBitOfAFullWidthReluIsHidden) {
  const FrozenView view(
      [](Channel c, RandomStream& in) { return discard(relu(c, secret<u64>(c, in), 64)); });
  EXPECT_EQ(view.bits(), 556);
  EXPECT_TRUE(view.hides_everything());
}

TEST(FrozenView, Exp2IsHiddenAndEveryPadIsNeeded) {
  expect_private(3, [](Channel c, RandomStream& in) { return exp2(c, secret<u64>(c, in)); });
  expect_private(5, [](Channel c, RandomStream& in) { return exp2(c, product<u64>(c, in)); });
}

TEST(FrozenView, TheProtocolsOfPreciseRealsAreHiddenAndEveryPadIsNeeded) {
  expect_private(7,
                 [](Channel c, RandomStream& in) { return truncate(c, product<u248>(c, in), 72); });
  expect_private(4,
                 [](Channel c, RandomStream& in) { return extend<u248>(c, secret<u64>(c, in)); });
  expect_private(
      3, [](Channel c, RandomStream& in) { return long_exp2(c, secret<u64>(c, in), 55, 0); }, 1200);
  expect_private(
      6,
      [](Channel c, RandomStream& in) {
        const Additive<u64> bit = product<u64>(c, in);
        return times_bit(c, bit, secret<u248>(c, in));
      },
      1200);
  expect_private(
      4, [](Channel c, RandomStream& in) { return extend<u248>(c, secret<u64>(c, in), 176); });
  static constexpr std::array amplitudes{0.5, 1e-9};
  expect_private(2, [](Channel c, RandomStream& in) {
    return sine_series(c, secret<u64>(c, in), amplitudes);
  });
  const FrozenView view(
      [](Channel c, RandomStream& in) { return discard(highest_bit(c, secret<u248>(c, in), 9)); });
  EXPECT_TRUE(view.hides_everything());
  const FrozenView of_floor([](Channel c, RandomStream& in) {
    return discard(floor_quotient(c, secret<u248>(c, in), 72, 9));
  });
  EXPECT_TRUE(of_floor.hides_everything());
}

TEST(FrozenView, ASeriesIsHiddenAndEveryPadIsNeeded) {
  static constexpr std::array<Harmonic, 2> harmonics{{{1 << 30, 0, 20}, {0, 1 << 30, 20}}};
  static constexpr FourierSeries table{0, 1, 2, 3, 1 << 30, harmonics};
  expect_private(
      2, [](Channel c, RandomStream& in) { return series(c, secret<u64>(c, in), 16, &table); });
  expect_private(
      4, [](Channel c, RandomStream& in) { return series(c, product<u64>(c, in), 16, &table); });
}

TEST(FrozenView, NormalizingIsHiddenAndEveryPadIsNeeded) {
  expect_private(20,
                 [](Channel c, RandomStream& in) { return normalize(c, secret<u64>(c, in), 3); });
}

TEST(FrozenView, Log2IsHidden) {
  const FrozenView view(
      [](Channel c, RandomStream& in) { return discard(log2(c, secret<u64>(c, in), 5)); }, 2048);
  EXPECT_TRUE(view.hides_everything());
}

// The other three draws are the permutations.
TEST(FrozenView, AShuffleIsHiddenAndEveryPadIsNeeded) {
  for (const bool reverse : {false, true}) {
    const FrozenView view([=](Channel c, RandomStream& in) {
      return discard(
          shuffle(c, HiddenPermutation(c, 2), Sharing<u64>({1, 2}, in).replicated(c), reverse));
    });
    EXPECT_TRUE(view.hides_everything());
    EXPECT_GE(view.remove_each_pad().caught, 4);
  }
}

TEST(FrozenView, LowBitsAreHidden) {
  const FrozenView view(
      [](Channel c, RandomStream& in) { return discard(low_bits(c, secret<u64>(c, in), 64)); });
  EXPECT_TRUE(view.hides_everything());
  const FrozenView precise(
      [](Channel c, RandomStream& in) { return discard(low_bits(c, secret<u248>(c, in), 9)); });
  EXPECT_TRUE(precise.hides_everything());
}

template <Word W>
Task<void> send_zeros(Channel channel, int bits) {
  channel.transfer(Role::a, Role::b, filled<W>(2 * lane_block + 3, 0), bits);
  co_await channel.round();
}

// From `lane_block` words on, pads are cut from narrower draws and packed in lanes. Over 64 keys,
// no bit of the message may be constant, or follow another bit.
TEST(LongMessages, HaveAFreshPadOnEveryBit) {
  for (const int bits : {1, 7, 16, 17, 32, 33, 63, 64, 65, 128}) {
    std::vector<u64> histories((2 * lane_block + 3) * bits);
    for (std::uint64_t seed = 0; seed < 64; ++seed) {
      ThreeParties parties(seed);
      parties.schedule([&](Scheduler& scheduler) {
        scheduler.spawn([&](Channel c) {
          return bits <= 64 ? send_zeros<u64>(c, bits) : send_zeros<u128>(c, bits);
        });
      });
      const Wiretap::Frame& frame = parties.wiretap().frames(1, 2).at(0);
      for (std::size_t i = 0; i < histories.size(); ++i) {
        histories[i] |= (static_cast<u64>(frame.at(i / 8)) >> (i % 8) & 1) << seed;
      }
    }
    histories.push_back(0);
    for (u64& history : histories) history = std::min(history, ~history);
    std::ranges::sort(histories);
    EXPECT_TRUE(std::ranges::adjacent_find(histories) == histories.end()) << bits;
  }
}

TEST(FrozenView, NoticesAnOpening) {
  const FrozenView view(
      [](Channel c, RandomStream& in) { return discard(reveal(c, secret<u64>(c, in), {2})); });
  EXPECT_FALSE(view.hides_everything());
}

TEST(Outsider, GetsFreshSharesOfTheValueEachWithItsCopy) {
  const std::array<u64, 3> held{40, 7, -u64{5}};
  const auto given = [&](int party, std::uint64_t seed) {
    const Replicated<u64> x{Buffer<u64>(1), Buffer<u64>(1)};
    x.first[0] = held.at(party);
    x.second[0] = held.at((party + 1) % 3);
    return for_outsider(party, x, *seeded_stream(seed));
  };
  EXPECT_EQ(given(0, 1).first[0] + given(1, 1).first[0] + given(2, 1).first[0], 42);
  for (int party = 0; party < 3; ++party) {
    EXPECT_EQ(given(party, 1).second[0], given((party + 1) % 3, 1).first[0]);
    EXPECT_NE(given(party, 1).first[0], given(party, 2).first[0]);
  }
}

}  // namespace
}  // namespace mpc::testing
