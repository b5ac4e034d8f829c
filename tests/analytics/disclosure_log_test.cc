#include "analytics/disclosure_log.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tercet/ops.h"

namespace mpc::analytics {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(DisclosureLog, ListsEachOutputOnceUnderItsRecipients) {
  Session session = Session::simulate();
  const Tensor x = session.share(std::vector<double>{1, 2});
  Program program("p");
  program.reveal("total", sum(x), {.to = {0, 2}})
      .reveal("x", x, {.to = {2}})
      .reveal("mean", mean(x));
  DisclosureLog disclosure_log(session);
  disclosure_log.run(program);
  disclosure_log.run(program);
  EXPECT_THAT(disclosure_log.disclosures().parties,
              ElementsAre(ElementsAre("total"), IsEmpty(), ElementsAre("total", "x")));
  EXPECT_THAT(disclosure_log.disclosures().caller, ElementsAre("mean"));
}

TEST(DisclosureLog, ListsTheOutcomeOfRangeChecksUnderEveryone) {
  Session session = Session::simulate();
  const Tensor declared = session.share(1.5, {.bounds = {0, 2}});
  const Tensor undeclared = session.share(1.5);
  DisclosureLog disclosure_log(session);
  disclosure_log.store("proven", declared * declared, 16);
  EXPECT_THAT(disclosure_log.disclosures().everyone, IsEmpty());
  disclosure_log.store("guarded", undeclared * undeclared, 16);
  EXPECT_THAT(
      disclosure_log.disclosures().everyone,
      ElementsAre("whether the range guard tripped", "which range check failed first, if any"));
}

TEST(DisclosureLog, StoresWithoutOpeningAndCountsTheCost) {
  Session session = Session::simulate();
  const Tensor x = session.share(std::vector<double>{1.5, -2});
  const Cost before = session.cost();
  DisclosureLog disclosure_log(session);
  const Tensor stored = disclosure_log.store("squares", x * x, 30);
  EXPECT_EQ(disclosure_log.cost().bytes, session.cost().bytes - before.bytes);
  EXPECT_GT(disclosure_log.cost().bytes, 0);
  EXPECT_THAT(disclosure_log.disclosures().caller, IsEmpty());
  EXPECT_EQ(stored.type().fraction_bits, 30);
  EXPECT_THAT(session.reveal(stored).values(), ElementsAre(2.25, 4));
}

}  // namespace
}  // namespace mpc::analytics
