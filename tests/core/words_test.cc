#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <cmath>
#include <limits>

#include "mpc/core/encoding.h"
#include "mpc/core/kernels/bit_packing.h"
#include "mpc/core/random_stream.h"
#include "mpc/core/ratio.h"

namespace mpc {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

// Test cases 1 and 2 of the GCM specification give the zero key's encryptions of 0, 1 and 2.
TEST(RandomStream, IsAesInCounterModeHoweverItIsDrawn) {
  const std::unique_ptr<RandomStream> stream = aes_stream({});
  std::array<std::uint8_t, 48> drawn{};
  stream->fill(std::as_writable_bytes(std::span(drawn).first(5)));
  stream->fill(std::as_writable_bytes(std::span(drawn).subspan(5)));
  EXPECT_THAT(std::span(drawn).subspan(3, 4), ElementsAre(0xd4, 0xef, 0x8a, 0x2c));
  EXPECT_THAT(std::span(drawn).subspan(16, 4), ElementsAre(0x58, 0xe2, 0xfc, 0xce));
  EXPECT_THAT(std::span(drawn).subspan(32, 4), ElementsAre(0x03, 0x88, 0xda, 0xce));
}

template <Word W>
void check_packing() {
  const std::unique_ptr<RandomStream> stream = aes_stream({});
  for (int bits = 1; bits <= word_bits<W>; ++bits) {
    for (const std::size_t count : {1, 7, 67}) {
      const Buffer<W> words = stream->words<W>(count);
      const Buffer<W> pads = stream->words<W>(count);
      const std::size_t bytes = packed_bytes(count, bits);
      std::vector<std::byte> packed(bytes + unpack_slack, std::byte{0xff});
      pack_difference<W>(words.span(), pads.span(), bits, packed.data());
      ASSERT_EQ(packed[bytes], std::byte{0xff});
      for (std::size_t i = 0; i < 8 * bytes; ++i) {
        const bool expected =
            i < count * bits && ((words[i / bits] - pads[i / bits]) >> i % bits & 1) != 0;
        ASSERT_EQ((packed[i / 8] >> i % 8 & std::byte{1}) != std::byte{0}, expected) << bits;
      }
      std::vector<W> read(count);
      unpack<W>(packed.data(), bits, read);
      for (std::size_t i = 0; i < count; ++i) {
        ASSERT_TRUE(read[i] == ((words[i] - pads[i]) & low_mask<W>(bits))) << bits;
      }
    }
  }
}

TEST(BitPacking, KeepsExactlyTheLowBitsAtEveryWidth) {
  check_packing<u64>();
  check_packing<u128>();
}

// Two blocks in lanes, and a rest in plain order.
TEST(BitPacking, DealsWholeBlocksOutToLanesOnEveryTarget) {
  constexpr std::size_t count = 2 * lane_block + 67;
  const std::unique_ptr<RandomStream> stream = aes_stream({});
  const Buffer<u64> words = stream->words<u64>(count);
  const Buffer<u64> pads = stream->words<u64>(count);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (std::size_t bits = 1; bits < 64; ++bits) {
      const int width = static_cast<int>(bits);
      std::vector<std::byte> packed(packed_bytes(count, width) + unpack_slack, std::byte{0xff});
      pack_difference<u64>(words.span(), pads.span(), width, packed.data());
      ASSERT_EQ(packed[packed_bytes(count, width)], std::byte{0xff});
      std::vector<u64> read(count);
      unpack<u64>(packed.data(), width, read);
      for (std::size_t i = 0; i < count; ++i) {
        ASSERT_EQ(read[i], (words[i] - pads[i]) & low_mask<u64>(width)) << bits;
        const std::size_t in_lane = i / 8 * bits;
        const std::size_t lowest =
            i < 2 * lane_block ? in_lane / 64 * 512 + i % 8 * 64 + in_lane % 64 : i * bits;
        ASSERT_EQ(static_cast<u64>(packed[lowest / 8] >> lowest % 8) % 2, read[i] % 2) << bits;
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Ratio, TakesTheTrueFloorOfA65BitValue) {
  const i128 top = i128{1} << 64;
  EXPECT_EQ(Ratio::of(1, 3, 0).floor_times(top), 6148914691236517205U);
  EXPECT_EQ(Ratio::of(1, -3, 0).floor_times(7), static_cast<u64>(-3));
  EXPECT_EQ(Ratio::of(1, 10, 0).floor_times(-1), static_cast<u64>(-1));
  EXPECT_EQ(Ratio::of(1e-300, 1, 0).floor_times(top), 0U);
  EXPECT_EQ(Ratio::of(1e-300, 1, 0).floor_times(-top), static_cast<u64>(-1));
  EXPECT_EQ(Ratio::of(1, 7, 16).floor_times(-1), static_cast<u64>(-9363));
  // 2^130 / 3 is 0x1555...5 and a third.
  EXPECT_EQ(Ratio::of(0x1p130, 3, 0).floor_times(1), 0x5555555555555555U);
}

TEST(Encoding, RoundsToTheNearestUlpInBothRings) {
  const Array values({3}, {1.5, -0.00001, -0x1p40});
  EXPECT_THAT(encode<u64>(values, 16).span(), ElementsAre(98304, -u64{1}, -(u64{1} << 56)));
  EXPECT_TRUE(encode<u128>(values, 64)[2] == -(u128{1} << 104));
  EXPECT_EQ(decode(encode<u64>(values, 16), {.shape = {3}, .fraction_bits = 16}),
            Array({3}, {1.5, -0x1p-16, -0x1p40}));
}

TEST(Encoding, ObjectsToWhatATypeCannotHoldWithoutQuotingIt) {
  const Type real{.shape = {2, 2}, .fraction_bits = 16};
  EXPECT_THAT(first_objection(Array({2, 2}, {1, 2, std::nan(""), 4}), real),
              Optional(std::string("element [1, 0] is NaN")));
  EXPECT_THAT(objection(1e14, real), Optional(HasSubstr("7.04e+13")));
  EXPECT_THAT(objection(2.5, {.kind = Kind::integer}), Optional(HasSubstr("integer")));
  EXPECT_EQ(objection(5.25, {.bounds = {-5, 5}}), "is outside its bounds [-5, 5]");
  EXPECT_EQ(objection(std::numeric_limits<std::int64_t>::min(), {.kind = Kind::integer}),
            std::nullopt);
  const std::int64_t just_over = (std::int64_t{1} << 60) + 1;
  EXPECT_NE(objection(just_over, {.kind = Kind::integer, .bounds = {0, 0x1p60}}), std::nullopt);
}

TEST(BufferPool, ReusesALargeBlockOnceItsLastSliceIsGone) {
  const BufferPool::Scope scope(std::make_shared<BufferPool>());
  Buffer<u64> tail = Buffer<u64>(100000).slice(1, 10);
  const u64* block = tail.data() - 1;
  const Buffer<u64> other(100000);
  EXPECT_NE(other.data(), block);
  tail = {};
  EXPECT_EQ(Buffer<u64>(99999).data(), block);
}

TEST(IdlePages, ServeOtherSizesAndJoinAgain) {
  constexpr std::size_t unit = 1 << 16;
  IdlePages pages;
  auto* whole = static_cast<std::byte*>(pages.take(6 * unit));
  pages.put(whole, 6 * unit);
  const std::array parts{pages.take(unit), pages.take(2 * unit), pages.take(3 * unit)};
  EXPECT_THAT(parts, ElementsAre(whole + 5 * unit, whole + 3 * unit, whole));
  EXPECT_EQ(pages.bytes(), 0);
  pages.put(parts[2], 3 * unit);
  pages.put(parts[0], unit);
  pages.put(parts[1], 2 * unit);
  pages.shrink_to(4 * unit + 1);
  EXPECT_EQ(pages.bytes(), 4 * unit);
  EXPECT_EQ(pages.take(4 * unit), whole);
  std::fill_n(whole, 4 * unit, std::byte{1});  // They are still mapped.
  pages.put(whole, 4 * unit);
}

}  // namespace
}  // namespace mpc
