#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "federated/computations.h"
#include "federated/contributor/contribution.h"
#include "federated/round.h"
#include "federated/stages/split.h"
#include "mpc/engine/state_table.h"
#include "support/errors.h"
#include "tercet/nn.h"

namespace mpc::testing {
namespace {

constexpr std::int64_t top_bit = std::numeric_limits<std::int64_t>::min();

federated::Split split_sum(const Tensor& x, const AggregateOptions& options = {}) {
  return federated::split_round("test", Program("round").reveal("total", federated_sum(x, options)),
                                {.min_contributors = 1, .max_contributors = 16});
}

// Uploads any words at all, and expects the total of just the `valid` ones.
void expect_dropped(const federated::Stages& stages, const std::vector<Integers>& valid,
                    const std::vector<Integers>& invalid) {
  Session session = Session::simulate({.seed = 3});
  const federated::Forms forms = federated::forms_of(stages);
  federated::Round round(session, stages, forms);
  const auto random = aes_stream({});
  for (const auto* uploads : {&invalid, &valid}) {
    for (const Integers& words : *uploads) {
      const auto parts = federated::split_words(words, *random);
      round.add([&](Party party, std::span<std::int64_t> into) {
        federated::expand_part(parts.at(party.number()), into);
      });
    }
  }
  round.flush();
  EXPECT_EQ(round.valid(), std::ssize(valid));
  EXPECT_EQ(round.dropped(), std::ssize(invalid));
  Integers total(stages.width());
  for (const Integers& words : valid)
    std::ranges::transform(total, words, total.begin(), std::plus());
  EXPECT_EQ(round.release().at("total").integers(), total);
}

Tensor any_integers(const Shape& shape) {
  return contributor_input("x", shape, {.kind = Kind::integer});
}

TEST(Uploads, AWordOutsideTheBoundsIsDroppedHoweverFarItIs) {
  expect_dropped(split_sum(any_integers({2}), {.bounds = {-3, 10}}).local, {{-3, 10}, {0, 7}},
                 {{-4, 0},
                  {0, 11},
                  {top_bit, 0},
                  {~top_bit, 0},
                  {top_bit + 5, 0},
                  {std::int64_t{1} << 32, 0}});
}

TEST(Uploads, PaddingIsNotCountedWhetherOrNotZerosAreValid) {
  expect_dropped(split_sum(any_integers({1}), {.bounds = {1, 2}}).local, {{2}}, {{0}});
}

TEST(Uploads, OneHotFormIsEnforcedOnEveryRow) {
  // In the first two, each row adds up to 1 modulo 2^64.
  expect_dropped(split_sum(one_hot(any_integers({2}), 3)).local,
                 {{1, 0, 0, 0, 0, 1}, {1, 0, 0, 0, 1, 0}},
                 {{top_bit, top_bit, 1, 1, 0, 0},
                  {2, -1, 0, 1, 0, 0},
                  {top_bit, 0, 0, 1, 0, 0},
                  {1, 1, 0, 0, 0, 0},
                  {1, 0, 0, 0, 0, 0},
                  {1, 0, 0, 1, 0, 1}});
}

TEST(Uploads, TheNormIsEnforcedAndCannotWrap) {
  expect_dropped(split_sum(any_integers({2}), {.clip_norm = 5}).local, {{3, -4}, {-5, 0}},
                 {{4, 4}, {5, 1}, {std::int64_t{1} << 32, 0}, {top_bit, top_bit}});
}

TEST(Uploads, AnHonestContributorClipsToJustWithinTheNorm) {
  const federated::Aggregate aggregate =
      split_sum(contributor_input("x", {3}, {.fraction_bits = 16}), {.clip_norm = 1})
          .local.aggregates[0];
  Integers words(aggregate.size());
  aggregate.encode(std::vector{0.25, -0.5, 0.0}, words);
  EXPECT_EQ(words, (Integers{16384, -32768, 0}));
  aggregate.encode(std::vector{3e200, -4e200, 0.0}, words);
  EXPECT_EQ(words, (Integers{39321, -52428, 0}));
  aggregate.encode(std::vector(3, 1 / std::sqrt(3.0) + 5e-6), words);
  EXPECT_EQ(words, Integers(3, 37837));
}

TEST(Uploads, APreciseRealIsFollowedByWhatItsWordHasRoundedAway) {
  const federated::Aggregate aggregate =
      split_sum(contributor_input("x", {2}), {.clip_norm = 1}).local.aggregates[0];
  Integers words(aggregate.size());
  aggregate.encode(std::vector{0.25 + 0x1p-44, -0x1p-18}, words);
  EXPECT_EQ(words, (Integers{16384, 0, 1, -(1 << 26)}));
}

TEST(Uploads, AnHonestContributorClipsIntegersAndKeepsWhatFits) {
  const auto encoded = [](const Integers& values, const AggregateOptions& options) {
    Integers words(values.size());
    split_sum(any_integers({std::ssize(values)}), options)
        .local.aggregates[0]
        .encode(values, words);
    return words;
  };
  EXPECT_EQ(encoded({-9, 3, 70}, {.bounds = {0, 50}}), (Integers{0, 3, 50}));
  EXPECT_EQ(encoded({1, -1, 0, 1, 1}, {.clip_norm = std::sqrt(3.0)}), (Integers{1, -1, 0, 1, 0}));
  EXPECT_EQ(encoded({30, -40}, {.clip_norm = 5}), (Integers{3, -4}));
}

TEST(Uploads, TwoPartsAreSeedsAndTheThirdLooksRandom) {
  const auto random = aes_stream(random_key());
  const auto parts = federated::split_words(Integers(1000), *random);
  EXPECT_EQ(std::ranges::count(parts, 16, [](const auto& part) { return part.seed().size(); }), 2);
  int ones = 0;
  for (const auto& part : parts) {
    for (const unsigned char byte : part.words()) ones += std::popcount(byte);
  }
  EXPECT_NEAR(ones, 32'000, 800);
}

TEST(Uploads, ASignatureBindsTheRoundTheContributorAndEachPart) {
  const SigningKey key(Identity::generate("ann"));
  auto parts = federated::split_words(Integers(5), *aes_stream({}));
  federated::sign_parts(parts, "round", "ann", key);
  const auto verifies = [&](const std::string& public_key, const std::string& round) {
    return is_signed_by(public_key, federated::upload_digest(parts[1], round),
                        parts[1].signature());
  };
  EXPECT_TRUE(verifies(key.public_key(), "round"));
  EXPECT_FALSE(verifies(key.public_key(), "other"));
  EXPECT_FALSE(verifies(SigningKey::generate().public_key(), "round"));
  EXPECT_FALSE(verifies("no key", "round"));
  federated::require_own_part(parts[1], 1, 5);
  EXPECT_THAT([&] { federated::require_own_part(parts[1], 2, 5); },
              fails_with<InputError>("party 2's part"));
  parts[1].set_contributor("bob");
  EXPECT_FALSE(verifies(key.public_key(), "round"));
}

TEST(Stages, AHandMadeUpdateCannotReadWhatCameBeforeTheNoise) {
  federated::Stages stages = split_sum(small_values()).portable;
  const Type totals{.shape = {4}, .kind = Kind::integer, .wraps = true};
  const auto decoding = [&](const Tensor& revealed) {
    stages.update = Program("update").reveal("raw", revealed);
    return [bytes = federated::encode_stages(stages)] { federated::decode_stages(bytes); };
  };
  EXPECT_THAT(decoding(named_state("totals#1", totals)),
              fails_with<InputError>("may not use", "totals#1"));
  EXPECT_THAT(decoding(input("uploads/0", {16, 4}, {.owner = 0, .kind = Kind::integer})),
              fails_with<InputError>("may not use"));
  stages.initialize.update(named_state("totals#1", totals), constant(Integers(4)));
  EXPECT_THAT(decoding(named_state("totals#1", totals)), fails_with<InputError>("'#'"));
}

}  // namespace
}  // namespace mpc::testing
