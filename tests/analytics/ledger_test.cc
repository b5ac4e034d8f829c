#include "analytics/ledger.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tercet/ops.h"

namespace mpc::analytics {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Ledger, ListsEachOutputOnceUnderItsRecipients) {
  Session session = Session::simulate();
  const Tensor x = session.share(std::vector<double>{1, 2});
  Program program("p");
  program.reveal("total", sum(x), {.to = {0, 2}})
      .reveal("x", x, {.to = {2}})
      .reveal("mean", mean(x));
  Ledger ledger(session);
  ledger.run(program);
  ledger.run(program);
  EXPECT_THAT(ledger.disclosures().parties,
              ElementsAre(ElementsAre("total"), IsEmpty(), ElementsAre("total", "x")));
  EXPECT_THAT(ledger.disclosures().caller, ElementsAre("mean"));
}

TEST(Ledger, ListsTheOutcomeOfRangeChecksUnderEveryone) {
  Session session = Session::simulate();
  const Tensor declared = session.share(1.5, {.bounds = {0, 2}});
  const Tensor undeclared = session.share(1.5);
  Ledger ledger(session);
  ledger.store("proven", declared * declared, 16);
  EXPECT_THAT(ledger.disclosures().everyone, IsEmpty());
  ledger.store("guarded", undeclared * undeclared, 16);
  EXPECT_THAT(ledger.disclosures().everyone, ElementsAre("whether the range guard tripped",
                                                         "which range check failed first, if any"));
}

TEST(Ledger, StoresWithoutOpeningAndCountsTheCost) {
  Session session = Session::simulate();
  const Tensor x = session.share(std::vector<double>{1.5, -2});
  const Cost before = session.cost();
  Ledger ledger(session);
  const Tensor stored = ledger.store("squares", x * x, 30);
  EXPECT_EQ(ledger.cost().bytes, session.cost().bytes - before.bytes);
  EXPECT_GT(ledger.cost().bytes, 0);
  EXPECT_THAT(ledger.disclosures().caller, IsEmpty());
  EXPECT_EQ(stored.type().fraction_bits, 30);
  EXPECT_THAT(session.reveal(stored).values(), ElementsAre(2.25, 4));
}

}  // namespace
}  // namespace mpc::analytics
