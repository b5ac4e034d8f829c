#include <gmock/gmock.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <random>

#include "support/errors.h"
#include "support/sessions.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using Ids = std::vector<std::int64_t>;
using IdLimits = std::numeric_limits<std::int64_t>;

Ids drawn_from(const Ids& pool, std::int64_t count, std::mt19937_64& random) {
  Ids values(count);
  for (std::int64_t& value : values) value = pool[random() % pool.size()];
  return values;
}

Ids zero_padded(Ids values, std::int64_t size) {
  values.resize(size);
  return values;
}

TEST(Groups, SpreadGivesEachRowItsGroupsResult) {
  Session session = Session::simulate();
  const Groups groups({session.share(Ids{7, -1, 7, 3, -1, 7}, {.fraction_bits = 16})});
  const Tensor x = session.share(Ids{1, 20, 2, 300, 40, 3}, {.fraction_bits = 16});
  EXPECT_EQ(session.reveal(groups.spread(groups.sum(x) + 1)), Array(Ids{7, 61, 7, 301, 61, 7}));
}

TEST(Filter, KeepsRowsInOrderAtACostThatIgnoresTheMask) {
  std::mt19937_64 random(1);
  for (const std::int64_t rows : {0, 1, 2, 50}) {
    std::vector<std::int64_t> bytes;
    for (const Ids& pool : {Ids{0}, Ids{1}, Ids{0, 1}}) {
      Session session = simulation(rows, pool.size() == 2);
      const Ids keep = drawn_from(pool, rows, random);
      const Ids x = drawn_from({IdLimits::min(), -3, 5, 8, IdLimits::max()}, 2 * rows, random);
      Ids expected;
      for (std::int64_t i = 0; i < 2 * rows; ++i) {
        if (keep[i / 2] != 0) expected.push_back(x[i]);
      }
      const MaskedRows kept = filter(session.share(Array({rows, 2}, x), {.fraction_bits = 16}),
                                     session.share(keep, {.kind = Kind::bit}));
      const Results results =
          session.run(Program("filter").reveal("rows", kept.rows).reveal("present", kept.present));
      EXPECT_EQ(results.at("rows").integers(), zero_padded(expected, 2 * rows));
      EXPECT_EQ(results.at("present").integers(), zero_padded(Ids(expected.size() / 2, 1), rows));
      bytes.push_back(results.cost().bytes);
    }
    EXPECT_THAT(bytes, ::testing::Each(bytes[0]));
  }
}

TEST(Filter, ListsTheRandomOrderThatItOpens) {
  const Tensor keep = input("keep", {9}, {.owner = 0, .kind = Kind::bit});
  const Tensor x = input("x", {9}, {.owner = 1, .bounds = {0, 1}, .fraction_bits = 16});
  const Explanation explanation = Program("filter").reveal("rows", filter(x, keep).rows).explain();
  EXPECT_EQ(explanation.openings.back().what, Explanation::Opening::What::shuffled_order);
}

TEST(Groups, AgreeWithAMapOfTheRows) {
  std::mt19937_64 random(2);
  for (const std::int64_t rows : {0, 1, 2, 3, 60}) {
    for (const Ids& pool : {Ids{0}, Ids{-1, 0, 2}, Ids{IdLimits::min(), 0, 1, IdLimits::max()}}) {
      Session session = simulation(rows, rows % 2 == 1);
      const Ids major = drawn_from(pool, rows, random);
      const Ids minor = drawn_from(pool, rows, random);
      const Ids values = drawn_from({-900'000'000'000, -7, 0, 1, 12, 5'000'000}, rows, random);
      std::map<std::pair<std::int64_t, std::int64_t>, Ids> members;
      for (std::int64_t i = 0; i < rows; ++i) members[{major[i], ~minor[i]}].push_back(values[i]);
      std::map<std::string, Ids> expected;
      std::vector<double> means;
      for (const auto& [key, group] : members) {
        expected["present"].push_back(1);
        expected["key"].push_back(~key.second);
        expected["count"].push_back(std::ssize(group));
        expected["first"].push_back(group.front());
        expected["sum"].push_back(std::reduce(group.begin(), group.end()));
        expected["min"].push_back(std::ranges::min(group));
        expected["max"].push_back(std::ranges::max(group));
        means.push_back(static_cast<double>(expected["sum"].back()) /
                        static_cast<double>(group.size()));
      }
      means.resize(rows);

      const Tensor x = session.share(values, {.fraction_bits = 16});
      const Tensor key = session.share(minor, {.fraction_bits = 16});
      const Groups groups({session.share(major, {.fraction_bits = 16}), descending(key)});
      const std::map<std::string, Tensor> exact{
          {"present", groups.present()}, {"key", groups.first(key)}, {"count", groups.count()},
          {"first", groups.first(x)},    {"sum", groups.sum(x)},     {"min", groups.min(x)},
          {"max", groups.max(x)}};
      Program program("groups");
      for (const auto& [name, tensor] : exact) program.reveal(name, tensor);
      const Results results = session.run(program.reveal("mean", groups.mean(x)));
      for (const auto& [name, tensor] : exact) {
        EXPECT_EQ(results.at(name).integers(), zero_padded(expected[name], rows)) << name;
      }
      for (std::int64_t i = 0; i < rows; ++i) {
        const double size = std::abs(means[i]);
        EXPECT_NEAR(results.at("mean").reals()[i], means[i],
                    3 * 0x1p-16 + std::min(1e-6 * size, 1e-6 + 1e-12 * size));
      }
    }
  }
}

TEST(Groups, SumWholeRowsExactlyOrSayThatTheyCannot) {
  Session session = Session::simulate();
  const Groups groups({session.share(std::vector{2.5, -1.0, 2.5}, {.fraction_bits = 16})});
  const Tensor x = session.share(Array({3, 2}, std::vector{0x1p-16, 1.0, 6e13, 2.0, 0.5, 4.0}),
                                 {.fraction_bits = 16});
  EXPECT_EQ(session.reveal(groups.sum(x)).reals(),
            (std::vector{6e13, 2.0, 0.5 + 0x1p-16, 5.0, 0.0, 0.0}));
  EXPECT_THROW(session.reveal(
                   groups.sum(session.share(std::vector{6e13, 0.0, 6e13}, {.fraction_bits = 16}))),
               RangeError);
}

TEST(Groups, RowsThatAreNoGroupCannotOverflow) {
  Session session = Session::simulate();
  const std::int64_t huge = 6'000'000'000'000'000'000;
  const Groups groups({session.share(Ids{1, 1, 1}, {.fraction_bits = 16})});
  EXPECT_EQ(
      session.reveal(groups.sum(session.share(Ids{huge, -huge, -huge}, {.fraction_bits = 16})))
          .integers(),
      (Ids{-huge, 0, 0}));
  EXPECT_THAT([&] { groups.sum(constant(std::vector{1e17, 1.0, 1.0})); },
              fails_with<InputError>("secret"));
}

TEST(Join, AgreesWithAMapOfTheRightRows) {
  std::mt19937_64 random(3);
  Ids pool{IdLimits::min(), IdLimits::min() + 1, IdLimits::max()};
  for (std::int64_t id = -20; id < 20; ++id) pool.push_back(id);
  for (const std::int64_t left_rows : {0, 1, 2, 70}) {
    for (const std::int64_t right_rows : {0, 1, 2, 25}) {
      for (const bool disjoint : {false, true}) {
        Session session = simulation(left_rows, disjoint);
        std::ranges::shuffle(pool, random);
        const Ids right(pool.begin(), pool.begin() + right_rows);
        const Ids left = drawn_from({pool.begin() + (disjoint ? right_rows : 0),
                                     pool.begin() + 2 * right_rows + 1 - right_rows / 2},
                                    left_rows, random);
        const Ids x = drawn_from(pool, 2 * right_rows, random);
        Ids rows(2 * left_rows);
        Ids present(left_rows);
        for (std::int64_t i = 0; i < left_rows; ++i) {
          const std::int64_t partner = std::ranges::find(right, left[i]) - right.begin();
          if (partner == right_rows) continue;
          present[i] = 1;
          std::copy_n(x.begin() + 2 * partner, 2, rows.begin() + 2 * i);
        }
        const Tensor left_keys = session.share(left, {.owner = 0, .fraction_bits = 16});
        const Tensor right_keys = session.share(right, {.owner = 1, .fraction_bits = 16});
        const MaskedRows joined = join_rows(
            left_keys, right_keys, session.share(Array({right_rows, 2}, x), {.fraction_bits = 16}));
        const Results results = session.run(
            Program("join").reveal("rows", joined.rows).reveal("present", joined.present));
        EXPECT_EQ(results.at("rows").integers(), rows);
        EXPECT_EQ(results.at("present").integers(), present);
      }
    }
  }
}

TEST(Join, MatchesTextsByteForByte) {
  Session session = Session::simulate();
  const auto keys = [&](const std::vector<std::string>& texts) {
    return session.share(text_keys(texts), {.bounds = text_key_bounds()});
  };
  const Tensor left = keys({"7", "007", "ann", "", "Ann", "7"});
  const Tensor right = keys({"ann", "", "7", "7 "});
  const MaskedRows joined = join_rows(
      left, right, session.share(std::vector{0.5, 6e13, -2.0, 9.0}, {.fraction_bits = 16}));
  EXPECT_EQ(session.reveal(joined.rows).reals(), (std::vector{-2.0, 0.0, 0.5, 6e13, 0.0, -2.0}));
  EXPECT_EQ(session.reveal(sum(to_integer(joined.present))).item(), 4);
}

// Owners that run different releases must make the same keys. From Python's hashlib.
TEST(Join, TextKeysNeverChange) {
  EXPECT_EQ(text_keys({"ann"}).integers(), (Ids{0x9dec142a08, 0xf66a89066f}));
}

TEST(Join, RefusesARepeatedRightKeyEvenIfNothingMatchesIt) {
  for (const bool cleartext : {false, true}) {
    Session session = cleartext ? Session::cleartext() : Session::simulate();
    const Tensor left = session.share(Array({1, 2}, Ids{1, 2}), {.fraction_bits = 16});
    const Tensor x = session.share(Ids{10, 20, 30}, {.fraction_bits = 16});
    const auto joined = [&](const Ids& right) {
      return join_rows(left, session.share(Array({3, 2}, right), {.fraction_bits = 16}), x);
    };
    EXPECT_EQ(session.reveal(joined({1, 3, 1, 2, 2, 2}).rows).item(), 20);
    const MaskedRows repeated = joined({5, 3, 1, 2, 5, 3});
    for (const Tensor& result : {repeated.rows, repeated.present}) {
      EXPECT_THAT([&] { session.reveal(result); }, fails_with<RangeError>("more than one row"));
    }
  }
}

TEST(Join, OpensOnlyRandomOrdersAndItsVerdict) {
  const InputOptions ids{.owner = 0, .bounds = {0, 99}, .kind = Kind::integer};
  const MaskedRows joined =
      join_rows(input("left", {9}, ids), input("right", {7}, ids),
                input("x", {7}, {.owner = 1, .bounds = {0, 1}, .fraction_bits = 16}));
  const Tensor kept = state("kept", broadcast_to(constant(0.0), {9}), {.fraction_bits = 16});
  using What = Explanation::Opening::What;
  std::vector<What> opened;
  for (const auto& opening : Program("join").update({{kept, joined.rows}}).explain().openings) {
    opened.push_back(opening.what);
  }
  EXPECT_THAT(opened, ::testing::UnorderedElementsAre(What::failed_check, What::shuffled_order));
}

TEST(Relational, RefusesOperandsThatDoNotFit) {
  const Tensor ids = input("ids", {3}, {.owner = 0, .kind = Kind::integer});
  const Tensor pairs = input("pairs", {3, 2}, {.owner = 0, .kind = Kind::integer});
  const Tensor x = input("x", {4}, {.owner = 1, .fraction_bits = 16});
  EXPECT_THAT([&] { filter(ids, ids); }, fails_with<InputError>("'keep'", "bits"));
  EXPECT_THAT([&] { filter(x, ids > 0); }, fails_with<ShapeError>("[4]", "3 elements"));
  EXPECT_THAT([&] { Groups(std::vector<SortKey>()).count(); }, fails_with<InputError>("no key"));
  EXPECT_THAT([&] { Groups({constant(std::vector{0.5})}).count(); },
              fails_with<InputError>("reals"));
  EXPECT_THAT([&] { Groups({ids}).sum(x); }, fails_with<ShapeError>("[4]", "3 elements"));
  EXPECT_THAT([&] { join_rows(x, ids, ids); }, fails_with<InputError>("integers"));
  EXPECT_THAT([&] { join_rows(ids, pairs, ids); }, fails_with<ShapeError>("[3]", "[3, 2]"));
  EXPECT_THAT([&] { join_rows(ids, ids, x); }, fails_with<ShapeError>("[4]", "3 right keys"));
}

}  // namespace
}  // namespace mpc::testing
