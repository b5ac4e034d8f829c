#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "analytics/data_folder.h"
#include "mpc/session/session_impl.h"
#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAreArray;
using Ints = std::vector<std::int64_t>;

Ints counting(std::int64_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

Ints integers_of(const Array& array) { return {array.integers().begin(), array.integers().end()}; }

TEST(Batches, CoverEveryRowOnceAlignedAndEndWithAShortBatch) {
  Session session = Session::simulate({.seed = 1});
  const Tensor ids = session.share(counting(23), {.fraction_bits = 16});
  const Tensor pairs =
      reshape(session.share(counting(46), {.owner = 1, .fraction_bits = 16}), {23, 2}) / 2;
  Batches batches = session.batches({ids, pairs}, 10);
  EXPECT_EQ(batches.size(), 3);
  std::array<Ints, 2> passes;
  for (Ints& seen : passes) {
    Ints sizes;
    for (const Batch& batch : batches) {
      sizes.push_back(batch.size());
      const Ints rows = integers_of(session.reveal(batch[0]));
      EXPECT_EQ(rows, integers_of(batch.rows));
      const std::vector<double> halves = session.reveal(batch[1]).values();
      for (std::size_t i = 0; i < rows.size(); ++i)
        EXPECT_EQ(halves[2 * i + 1], static_cast<double>(rows[i]) + 0.5);
      seen.insert(seen.end(), rows.begin(), rows.end());
    }
    EXPECT_THAT(sizes, ElementsAre(10, 10, 3));
    EXPECT_THAT(seen, UnorderedElementsAreArray(counting(23)));
  }
  EXPECT_NE(passes[0], passes[1]);
}

TEST(Batches, KeepTheirOrderIfAskedAndCostNoMessage) {
  Session session = Session::simulate();
  const Tensor x = session.share(counting(4000), {.bounds = {0, 4000}, .fraction_bits = 16});
  std::int64_t next = 0;
  for (const Batch& batch : session.batches({x}, 2000, {.shuffle = false})) {
    const Results results = session.run(Program("least").reveal("sum", sum(batch[0])));
    EXPECT_EQ(results.at("sum").item(), 2000 * next + 1999 * 1000);
    EXPECT_LT(results.cost().bytes, 1000);
    next += 2000;
  }
  EXPECT_EQ(next, 4000);
}

TEST(Batches, ComeInOneOrderAtAllThreeParties) {
  std::array<Ints, 3> orders;
  simulate_parties([&](Session& session) {
    const Tensor x = session.share(session.owns(2) ? Array(counting(50)) : Array(),
                                   {.owner = 2, .fraction_bits = 16});
    for (const Batch& batch : session.batches({x}, 16)) {
      const Array rows = session.reveal(batch[0], {.to = {0, 1, 2}});
      EXPECT_EQ(rows, batch.rows);
      for (const std::int64_t row : rows.integers())
        orders[session.party()->number()].push_back(row);
    }
  });
  EXPECT_EQ(orders[0], orders[1]);
  EXPECT_EQ(orders[0], orders[2]);
  EXPECT_NE(orders[0], counting(50));
}

TEST(Batches, OfOneRowOrNoneOrMoreThanThereAre) {
  Session session = Session::simulate();
  for (const std::int64_t rows : {0, 1, 3}) {
    Batches batches = session.batches({session.share(counting(rows), {.fraction_bits = 16}) + 7}, 8,
                                      {.shuffle = false});
    std::int64_t seen = 0;
    for (const Batch& batch : batches) {
      for (const double value : session.reveal(batch[0]).values()) EXPECT_EQ(value, 7 + seen++);
    }
    EXPECT_EQ(seen, rows);
  }
}

TEST(Batches, AreNotMixedInOneProgram) {
  Session session = Session::simulate();
  Tensor total = constant(0);
  for (const Batch& batch :
       session.batches({session.share(counting(6), {.fraction_bits = 16})}, 2)) {
    total = total + sum(batch[0]);
  }
  EXPECT_THAT([&] { session.reveal(total); }, fails_with<InputError>("two batches"));
}

TEST(Batches, RefuseATensorWhoseRowsHaveBeenReplaced) {
  Session session = Session::simulate();
  const auto earlier = fails_with<InputError>("earlier batch", "inside the loop");
  std::vector<Tensor> sums;
  std::vector<Program> programs;
  for (const Batch& batch : session.batches({session.share(counting(6), {.fraction_bits = 16})}, 3,
                                            {.shuffle = false})) {
    if (!sums.empty()) {
      EXPECT_THAT([&] { session.reveal(sums[0]); }, earlier);
    }
    sums.push_back(sum(batch[0]));
    programs.push_back(Program("p").reveal("sum", sums.back()));
    session.run(programs.back());
  }
  EXPECT_THAT([&] { session.reveal(sums[0]); }, earlier);
  EXPECT_THAT([&] { session.run(programs[0]); }, earlier);
  EXPECT_THAT([&] { session.reveal(state("late", sums[0])); }, earlier);
  EXPECT_EQ(session.reveal(sums[1]).item(), 3 + 4 + 5);
}

TEST(Batches, LetOneProgramServeEachBatchOfItsSizeAndNoOther) {
  Session session = Session::simulate();
  Batches batches =
      session.batches({session.share(counting(5), {.fraction_bits = 16})}, 2, {.shuffle = false});
  const Program first = Program("p").reveal("sum", sum((*batches.begin())[0]));
  std::vector<double> sums;
  for (int pass = 0; pass < 2; ++pass) {
    for (const Batch& batch : batches) {
      if (batch.size() == 2) {
        sums.push_back(session.run(first).at("sum").item());
      } else {
        EXPECT_THAT([&] { session.run(first); }, fails_with<InputError>("2 rows", "another size"));
      }
    }
    EXPECT_THAT([&] { session.run(first); }, fails_with<InputError>("earlier batch"));
  }
  EXPECT_THAT(sums, ElementsAre(1, 5, 1, 5));
}

TEST(Batches, RefuseWhatCannotLineUp) {
  Session session = Session::simulate();
  const Tensor x = session.share(counting(5), {.fraction_bits = 16});
  EXPECT_THAT([&] { session.batches({x, session.share(counting(6), {.fraction_bits = 16})}, 2); },
              fails_with<ShapeError>("[5]", "[6]"));
  EXPECT_THAT([&] { session.batches({sum(x)}, 2); }, fails_with<ShapeError>("scalar"));
  EXPECT_THAT([&] { session.batches({x}, 0); }, fails_with<InputError>("batch size"));
  EXPECT_THAT([&] { session.batches({constant(counting(5))}, 2); },
              fails_with<InputError>("secret"));
}

TEST(Coins, AreDrawnAfreshByAProgramThatIsBuiltAgain) {
  Session session = Session::simulate({.seed = 2});
  const Tensor x = session.share(std::vector<double>(64, 1.0), {.fraction_bits = 16});
  const auto draw = [&] { return session.reveal(x * uniform({64}, {1, 2})).values(); };
  const std::vector<double> first = draw();
  const std::vector<double> second = draw();
  EXPECT_NE(first, second);
  EXPECT_THAT(second, ::testing::Each(::testing::DoubleNear(1.5, 0.5001)));
}

TEST(Take, RefusesARowThatDoesNotExist) {
  Session session = Session::simulate();
  const Tensor x = session.share(counting(5), {.fraction_bits = 16});
  for (const std::int64_t row : {-1, 5}) {
    for (const Tensor& rows : {constant(Ints{0, row}), constant(row), session.share(Ints{row})}) {
      EXPECT_THAT([&] { session.reveal(take(x, rows)); },
                  fails_with<RangeError>("mpc_take", "0 to 4"));
    }
  }
}

TEST(PublicState, IsKeptBetweenRunsAndTakesNoSecret) {
  Session session = Session::simulate();
  const Tensor count = public_state("count", constant(0), {0, 100});
  const Program tick = Program("tick").update(count, minimum(count + 1, 100));
  for (int i = 0; i < 3; ++i) session.run(tick);
  EXPECT_EQ(session.reveal(count).item(), 3);
  EXPECT_THAT([&] { Program("leak").update(count, session.share(1, {.bounds = {0, 1}})); },
              fails_with<InputError>("public", "secret"));
  EXPECT_THAT([&] { Program("grow").update(count, count + 1); }, fails_with<InputError>("bounds"));
}

TEST(PublicFactors, OfUnknownSizeStillMultiplyASecret) {
  Session session = Session::simulate();
  const Tensor divisors = public_input("divisors", {2}, {.bounds = {-10, 10}});
  const Tensor x = session.share(std::vector<double>{1e9, 3}, {.fraction_bits = 16});
  session.feed(divisors, std::vector<double>{0.125, -4});
  EXPECT_NEAR(session.reveal(dot(reciprocal(divisors), x)).item(), 8e9 - 0.75, 1e-4);
  EXPECT_NEAR(session.reveal(reciprocal(divisors) * x).values()[1], -0.75, 1e-4);
  session.feed(divisors, std::vector<double>{1e-30, 1});
  EXPECT_THAT([&] { session.reveal(dot(reciprocal(divisors), x)); },
              fails_with<RangeError>("public factor"));
}

// y = 2 x - 1, learnt by a network with a hidden layer.
struct Regression {
  explicit Regression(Session& session) {
    std::vector<double> values(20);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i) / 10;
    const Tensor x = session.share(Array({20, 1}, values), {.fraction_bits = 16});
    data = {x, 2 * x - 1};
  }

  Program step(const Batch& batch) const {
    return Program("step").update(sgd.minimize(layers::mse_loss(model(batch[0]), batch[1])));
  }

  std::vector<Tensor> data;
  layers::Sequential model{layers::Linear(1, 3), layers::Linear(3, 1)};
  layers::Sgd sgd{model.parameters(), {.rate = 0.01, .momentum = 0.9}};
};

TEST(Training, KeepsOnePlanThroughNewBatchesAndRates) {
  Session session = Session::simulate({.seed = 5});
  const Regression task(session);
  const Tensor targets =
      session.share(Array({20, 1}, std::vector<double>(20, 1.0)), {.fraction_bits = 16});
  std::set<Digest> digests;
  for (const double rate : {0.01, 0.002, 0.005}) {
    task.sgd.set_rate(session, rate);
    for (const Batch& batch : session.batches({task.data[0], targets}, 5)) {
      digests.insert(session.impl().states().prepare(task.step(batch))->digest());
    }
  }
  EXPECT_EQ(digests.size(), 1);
}

TEST(Training, NamesAnOptimiserThatCannotDoItsWork) {
  Session session = Session::simulate();
  const layers::Linear model(1, 1);
  const Tensor loss = sum(model(session.share(Array({1, 1}, {4e9}), {.fraction_bits = 16})));
  EXPECT_THAT([&] { layers::Sgd(layers::Linear(1, 1).parameters()).minimize(loss); },
              fails_with<InputError>("Sgd", "none of its parameters"));
  EXPECT_THAT(
      [&] { session.run(Program("step").update(layers::Adam(model.parameters()).minimize(loss))); },
      fails_with<RangeError>("Adam", "weight"));
}

TEST(Training, ThatBlowsUpEndsInRangeErrorAndLeavesTheCheckpointIntact) {
  const DataFolder folder;
  Session session = Session::simulate({.seed = 3});
  const Regression task(session);
  Batches batches = session.batches(task.data, 8);
  const auto train = [&](int epochs) {
    for (int epoch = 0; epoch < epochs; ++epoch) {
      for (const Batch& batch : batches) session.run(task.step(batch));
    }
  };
  const auto predict = [&] {
    return session.reveal(task.model(constant(Array({1}, {1.5})))).item();
  };
  train(40);
  EXPECT_NEAR(predict(), 2, 0.02);
  session.save(folder.path("model"), {task.model.state_dict(), task.sgd.state_dict()});

  task.sgd.set_rate(session, 50);
  EXPECT_THROW(train(20), RangeError);
  session.load(folder.path("model"), {task.model.state_dict(), task.sgd.state_dict()});
  train(1);
  EXPECT_NEAR(predict(), 2, 0.02);
}

// Built anew at each step, as a loop written after PyTorch's would.
TEST(Training, FullSizeWorkloadsKeepMemoryFlatOverTenThousandSteps) {
  Session session = Session::simulate({.seed = 4});
  const Regression task(session);
  Batches batches = session.batches(task.data, 6);
  const auto heap_after = [&](int steps) {
    for (int epoch = 0; epoch < steps / 4; ++epoch) {
      task.sgd.set_rate(session, 0.01 / std::sqrt(1.0 + epoch));
      for (const Batch& batch : batches) session.run(task.step(batch));
    }
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  const std::size_t early = heap_after(400);
  ASSERT_GT(early, 0);
  EXPECT_LT(heap_after(10000), early + 100'000);
}

}  // namespace
}  // namespace mpc::testing
