#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <set>
#include <sstream>

#include "tables/results/opening.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;

DataFrame staff_frame() {
  return {{"id", {1, 2, 3, 4}}, {"role", {"nurse", "doctor", "nurse", "cook"}}};
}

DataFrame pay_frame() {
  return {{"id", {3, 2, 1, 9}},
          {"salary", std::vector<std::optional<double>>{41e3, 90e3, {}, 28e3}}};
}

// A table of `rows` keys, and one that has twice each key beside it.
Table joined_numbers(Session& session, int rows) {
  std::vector<int> ids(rows);
  std::iota(ids.begin(), ids.end(), 0);
  const Table right = session.table(DataFrame{{"id", ids}}, {.owner = 1});
  return join({session.table(DataFrame{{"id", ids}}), right.assign("twice", 2 * right["id"])},
              {.on = {"id"}});
}

template <class Work>
Cost cost_of(Session& session, const Work& work) {
  const Cost before = session.cost();
  work();
  return {.bytes = session.cost().bytes - before.bytes,
          .rounds = session.cost().rounds - before.rounds};
}

TEST(Table, JoinsFiltersAndGroups) {
  Session session = Session::simulate();
  const Table both = join({session.table(staff_frame()), session.table(pay_frame(), {.owner = 1})},
                          {.on = {"id"}});
  EXPECT_EQ(to_csv(session.reveal(both)),
            "id,role,salary\n1,nurse,\n2,doctor,90000\n3,nurse,41000\n");
  EXPECT_NEAR(session.reveal(both[both["role"] != "cook"]["salary"].stddev()).item(),
              49e3 / std::sqrt(2), 1);
  const GroupBy roles = both.groupby({"role"}, {.min_group = 1});
  EXPECT_EQ(session.reveal(roles.agg({{"staff", "id"}, {"pay", "salary", Statistic::sum}})),
            (DataFrame{{"role", {"doctor", "nurse"}}, {"staff", {1, 2}}, {"pay", {90e3, 41e3}}}));
  EXPECT_EQ(session.reveal(both.groupby({"role"}).size()).rows(), 0);
}

TEST(Table, EachPartyBringsOnlyItsOwn) {
  simulate_parties([](Session& session) {
    const Table staff = session.table(session.owns(0) ? staff_frame() : DataFrame(), {.owner = 0});
    const Table pay = session.table(session.owns(1) ? pay_frame() : DataFrame(), {.owner = 1});
    const Table both = join({staff, pay}, {.on = {"id"}, .how = JoinKind::left});
    const Series salaries = session.reveal(both["salary"].fillna(-1), {.to = {2}});
    EXPECT_EQ(salaries.values(),
              (session.owns(2) ? std::vector{-1., 90e3, 41e3, -1.} : std::vector<double>()));
  });
}

TEST(Table, WhatIsOpenedShowsNeitherADroppedRowNorItsPlace) {
  Session session = Session::simulate();
  const Table both =
      join({session.table(staff_frame()), session.table(pay_frame())}, {.on = {"id"}});
  Program program("look");
  tables::reveal_table(program, "t", both[both["id"] == 3], {});
  const Results results = session.run(program);
  ASSERT_EQ(results.names().size(), 6);
  for (const std::string& name : results.names()) {
    const std::vector<double> cells = results.at(name).values();
    EXPECT_NE(cells[0], 0) << name;
    EXPECT_THAT(std::span(cells).subspan(cells.size() / 4), Each(0)) << name;
  }
}

TEST(Table, TheOutputsOfTwoDifferentTablesMakeNone) {
  const Array two = std::vector{1, 2};
  std::map<std::string, Array> outputs{{"table, column 1 (integer): a", two}};
  EXPECT_EQ(tables::lone_table_in(outputs), (DataFrame{{"a", {1, 2}}}));
  for (const auto& [name, cells] :
       std::map<std::string, Array>{{"table, column 1 (integer): b", two},
                                    {"table, column 2 (integer): b", std::vector{1}},
                                    {"table, column 2 (text): b", two},
                                    {"table, column 3 (integer): b", two},
                                    {"value 1", two}}) {
    std::map<std::string, Array> more = outputs;
    more.emplace(name, cells);
    EXPECT_EQ(tables::lone_table_in(more), std::nullopt) << name;
  }
}

TEST(Table, ADroppedRowNeitherDividesByZeroNorOverflows) {
  Session session = Session::simulate();
  const Table all = session.table(DataFrame{{"x", {0., 4., 1e13, std::nan("")}}});
  const Column x = all[(all["x"] > 0) & (all["x"] < 9)]["x"];
  EXPECT_NEAR(session.reveal((1 / x + x * x + log(x)).sum()).item(), 16.25 + std::log(4), 1e-3);
}

TEST(Table, AColumnIsMissingOutsideItsOwnRows) {
  Session session = Session::simulate();
  const Table staff = session.table(staff_frame());
  const Table more = staff.assign("late", staff["role"][staff["id"] > 2]).assign("one", 1);
  EXPECT_EQ(to_csv(session.reveal(more.select({"late", "one"}))),
            "late,one\n,1\n,1\nnurse,1\ncook,1\n");
  EXPECT_EQ(session.reveal((more["late"] == "nurse").sum()).item(), 1);
}

TEST(Table, AFrameIsPrintedInColumns) {
  EXPECT_EQ(
      (std::ostringstream() << DataFrame{{"ok", {true, false}}, {"word", {"\x1b", ""}}}).str(),
      "   ok  word\n True  \\x1b\nFalse      \n");
}

TEST(Table, IsDescribedFittedAndScored) {
  Session session = Session::simulate();
  const Table all = joined_numbers(session, 12);
  const Table some = all[all["id"] >= 2]
                         .assign("y", all["twice"] * 1.5 + 7)
                         .assign("odd", remainder(all["id"], 2));
  EXPECT_EQ(
      to_csv(describe(session, some, {.columns = {"twice"}, .by = "odd"}).figures),
      fmt::format("odd,column,count,mean,std\n,twice,10,13,{}\n0,twice,5,12,{}\n1,twice,5,14,{}\n",
                  std::sqrt(110.0 / 3), std::sqrt(40.0), std::sqrt(40.0)));
  const Training fit =
      train(session, some, {.label = "y", .columns = {"id"}, .reveal_model = true});
  EXPECT_THAT(fit.coefficients["coefficient"].values(),
              ElementsAre(DoubleNear(3, 1e-9), DoubleNear(7, 1e-9)));
  EXPECT_THAT(predict(session, fit.model, all[all["id"] < 2]).predictions["prediction"].values(),
              ElementsAre(DoubleNear(7, 1e-6), DoubleNear(10, 1e-6)));
}

TEST(KeptValues, ARevealFromAJoinDoesNotJoinAgain) {
  Session session = Session::simulate();
  const Table both = joined_numbers(session, 2000);
  const Cost first =
      cost_of(session, [&] { EXPECT_EQ(session.reveal(both["twice"].sum()).item(), 3'998'000); });
  const Cost later = cost_of(session, [&] {
    EXPECT_EQ(session.reveal(both["twice"].max()).item(), 3998);
    EXPECT_EQ(session.reveal(both["id"].count()).item(), 2000);
  });
  EXPECT_LT(later.bytes * 10, first.bytes);
}

TEST(KeptValues, ALoopCostsTheSameInEachTurn) {
  Session session = Session::simulate();
  const Tensor x = session.share(std::vector{0, 1000});
  Tensor t = x;
  std::vector<std::int64_t> rounds;
  for (int turn = 1; turn <= 300; ++turn) {
    t = maximum(t + 1, x);
    rounds.push_back(cost_of(session, [&] {
                       EXPECT_THAT(session.reveal(t).integers(), ElementsAre(turn, 1000 + turn));
                     }).rounds);
  }
  EXPECT_THAT(rounds, Each(::testing::Le(2 * rounds[0])));
}

TEST(KeptValues, WhatCanChangeIsComputedAgain) {
  Session session = Session::simulate();
  const Tensor shared = session.share(10);
  const Tensor fed = input("x", {}, {.owner = 0, .kind = Kind::integer});
  const Tensor counter = state("counter", constant(0));
  const Tensor with_input = shared + fed;
  const Tensor with_state = shared + counter;
  const Tensor with_draw = shared + uniform_each_run({}, {0, 1e6});
  std::set<double> draws;
  for (int turn = 0; turn < 3; ++turn) {
    session.feed(fed, turn);
    EXPECT_EQ(session.reveal(with_input).item(), 10 + turn);
    EXPECT_EQ(session.reveal(with_state).item(), 10 + turn);
    draws.insert(session.reveal(with_draw).item());
    session.run(Program("count").update(counter, counter + 1));
  }
  EXPECT_EQ(draws.size(), 3);
}

TEST(KeptValues, AGradientGoesThroughWhatWasKept) {
  Session session = Session::simulate();
  const Tensor x = session.share(3.0);
  const Tensor y = x * x;
  EXPECT_NEAR(session.reveal(y).item(), 9, 1e-4);
  EXPECT_NEAR(session.reveal(gradients(y * 2, {x})[0]).item(), 12, 1e-3);
}

TEST(KeptValues, PartiesMayFreeTheirTensorsAtDifferentTimes) {
  simulate_parties([](Session& session) {
    const Tensor x = session.owns(0) ? session.share(2, {.owner = 0}) : session.share({.owner = 0});
    std::vector<Tensor> held;
    for (int turn = 1; turn < 5; ++turn) {
      const Tensor y = x * x * turn;
      if (session.owns(1)) held.push_back(y);
      session.reveal(y, {.to = {0}});
      const Array next = session.reveal(y + 1, {.to = {0, 1, 2}});
      EXPECT_EQ(next.item(), 4 * turn + 1);
    }
  });
}

}  // namespace
}  // namespace mpc::testing
