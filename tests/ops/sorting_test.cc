#include <gmock/gmock.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <tuple>

#include "support/errors.h"
#include "support/sessions.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using Whole = std::vector<std::int64_t>;

// Three keys of 64 bits take three sorts, and those of few values take one.
TEST(Sorting, BySeveralKeysIsStableAndExact) {
  using Limits = std::numeric_limits<std::int64_t>;
  std::mt19937_64 random(1);
  for (const std::int64_t rows : {0, 1, 2, 3, 16, 17, 200}) {
    for (const Whole& pool :
         {Whole{7}, Whole{-1, 0, 2},
          Whole{Limits::min(), Limits::min() + 1, -1, Limits::max() - 1, Limits::max()}}) {
      Session session = simulation(rows, rows % 2 == 1);
      const Bounds bounds = pool.size() > 3 ? Bounds() : Bounds(pool.front(), pool.back());
      std::array<Whole, 3> keys;
      std::vector<Tensor> shared;
      for (Whole& key : keys) {
        for (std::int64_t i = 0; i < rows; ++i) key.push_back(pool[random() % pool.size()]);
        shared.push_back(session.share(key, {.bounds = bounds, .fraction_bits = 16}));
      }
      Whole order(rows);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {},
                        [&](auto i) { return std::tuple(keys[0][i], ~keys[1][i], keys[2][i], i); });
      EXPECT_EQ(session.reveal(argsort({shared[0], descending(shared[1]), shared[2]})).integers(),
                order)
          << rows;
    }
  }
}

TEST(Sorting, MovesWholeRowsAndPicksTheLargest) {
  Session session = Session::simulate();
  const Tensor x =
      session.share(std::vector{0.5, -7e13, 0.5 + 0x1p-16, 7e13, 0.5}, {.fraction_bits = 16});
  EXPECT_EQ(session.reveal(sort(x)).reals(), (std::vector{-7e13, 0.5, 0.5, 0.5 + 0x1p-16, 7e13}));
  const Tensor table =
      session.share(Array({5, 2}, Whole{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}), {.fraction_bits = 16});
  EXPECT_EQ(session.reveal(sort_by(table, {descending(x)})).integers(),
            (Whole{6, 7, 4, 5, 0, 1, 8, 9, 2, 3}));
  EXPECT_EQ(session.reveal(top_k(x, 3).indices).integers(), (Whole{3, 2, 0}));
  EXPECT_EQ(session.reveal(top_k(x, 2, {.largest = false}).values).reals(),
            (std::vector{-7e13, 0.5}));
  const Tensor close = constant(std::vector{5e-9, 4e-9, 3e-9, 1e300, 1e-9});
  EXPECT_EQ(session.reveal(sort_by(table, {close})).integers(),
            (Whole{8, 9, 4, 5, 2, 3, 0, 1, 6, 7}));
}

TEST(Sorting, OrdersEachLaneOfAnAxisByItself) {
  Session session = Session::simulate();
  const Tensor x = session.share(Array({2, 3}, Whole{5, 1, 5, 2, 9, 0}), {.fraction_bits = 16});
  EXPECT_EQ(session.reveal(sort(x)), Array({2, 3}, Whole{1, 5, 5, 0, 2, 9}));
  EXPECT_EQ(session.reveal(sort(x, {.axis = 0})), Array({2, 3}, Whole{2, 1, 0, 5, 9, 5}));
  EXPECT_EQ(session.reveal(sort_indices(x)), Array({2, 3}, Whole{1, 0, 2, 2, 0, 1}));
  EXPECT_EQ(session.reveal(top_k(x, 2).indices), Array({2, 2}, Whole{0, 2, 1, 0}));
}

TEST(Sorting, RefusesKeysThatDoNotFit) {
  const Tensor x = input("x", {3}, {.owner = 0, .fraction_bits = 16});
  const Tensor table = input("table", {4, 2}, {.owner = 0, .fraction_bits = 16});
  EXPECT_THAT([&] { argsort({table}); }, fails_with<ShapeError>("vectors", "[4, 2]"));
  EXPECT_THAT([&] { sort(table, {.axis = 2}); }, fails_with<ShapeError>("[4, 2]"));
  EXPECT_THAT([&] { sort_by(table, {x}); }, fails_with<ShapeError>("[4, 2]", "3 elements"));
  EXPECT_THAT([&] { top_k(x, 4); }, fails_with<ShapeError>("k is 4"));
  EXPECT_THAT([&] { argsort({}); }, fails_with<InputError>("no key"));
}

// Were ties or order to show, quicksort would take 20,000 comparisons for equal or sorted keys, and
// not about 1,560.
TEST(Sorting, CostsAlikeOnAnyKeysAndStaysWithinItsExplanation) {
  const Tensor x = input("x", {200}, {.owner = 0, .kind = Kind::integer});
  Program program("sort");
  program.reveal("x", sort(x)).reveal("order", argsort({x}));
  const Explanation explanation = program.explain();
  EXPECT_TRUE(explanation.sorts);
  EXPECT_EQ(explanation.openings.back().what, Explanation::Opening::What::shuffled_order);
  EXPECT_THAT(to_string(explanation), ::testing::HasSubstr("upper bounds"));

  std::vector<double> totals;
  for (const std::int64_t step : {0, 1, 77}) {
    Session session = Session::simulate({.seed = step});
    Whole keys(200);
    for (std::int64_t i = 0; i < 200; ++i) keys[i] = i * step % 200;
    session.feed(x, keys);
    for (int run = 0; run < 20; ++run) {
      const Cost cost = session.run(program).cost();
      EXPECT_LE(cost.bytes, explanation.fast.bytes);
      EXPECT_LE(cost.rounds, explanation.fast.rounds);
    }
    totals.push_back(static_cast<double>(session.cost().bytes) / 20);
  }
  EXPECT_THAT(totals, ::testing::Each(::testing::DoubleNear(totals[2], 0.07 * totals[2])));
  EXPECT_LT(totals[2], 200 * 800) << "the two ops should share one sort";
}

}  // namespace
}  // namespace mpc::testing
