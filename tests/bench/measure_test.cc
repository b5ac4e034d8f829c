#include "bench/measure.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "mpc/core/kernels/workers.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc::bench {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Squares 1, 2 and 3, expects the last to be 9.25, and allows an error of 1 / size.
Trial miscalculated(Session& session, std::int64_t size) {
  return {square(session.share(std::vector<double>{1, 2, 3})),
          {1, 4, 9.25},
          1 / static_cast<double>(size)};
}

TEST(Bench, ReportsTheLargestErrorAndFailsPastTheTolerance) {
  const Workload workload{"squares", "", 1, 1, miscalculated};
  Session session = Session::simulate();
  EXPECT_EQ(measure(session, {workload, 4}).max_error, 0.25);
  EXPECT_THAT([&] { measure(session, {workload, 5}); },
              ThrowsMessage<Error>(HasSubstr("squares: element 2")));
}

TEST(Bench, EveryWorkloadPassesItsCheckAtSmallSizes) {
  Session session = Session::simulate();
  for (const std::int64_t size : {1, 37}) {
    for (const Case& chosen : select({}, size)) {
      if (chosen.workload.prepare == nullptr) continue;  // The command's tests run it.
      EXPECT_GT(measure(session, chosen).cost.bytes, 0) << chosen.workload.name;
    }
  }
}

// One is mostly its graph, and the other mostly what is in flight. What the heap keeps varies a
// little.
TEST(Bench, APartysProcessGrowsByAboutWhatExplainSays) {
#ifdef TERCET_SANITIZED
  GTEST_SKIP() << "the sanitizer holds freed memory back";
#endif
  for (const auto& [name, size] : {std::pair{"chain", 5'000}, {"sigmoid", 300'000}}) {
    const Measurement measured = measure(select({name}, size).at(0), Network::loopback);
    const auto predicted = static_cast<double>(measured.predicted_memory.value_or(0));
    const double helpers = 4e6 * (threads_for(3) - 1);  // The forecast leaves out their scratch.
    EXPECT_GE(measured.party_memory, predicted * 2 / 3) << name;
    EXPECT_LE(measured.party_memory, predicted * 4 / 3 + helpers) << name;
  }
}

TEST(Bench, SelectsEachNameOnceInTheOrderGiven) {
  const std::vector<Case> cases = select({"chain", "matmul", "chain"}, std::nullopt);
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[0].size, 1000);
  EXPECT_EQ(cases[1].size, 512);
}

TEST(Bench, AWideAreaLeavesOutDaemonsAndRefusesThemByName) {
  EXPECT_EQ(select({}, std::nullopt, Network::wide_area).size(), workloads().size() - 1);
  EXPECT_THAT([] { select({"aggregate"}, std::nullopt, Network::wide_area); },
              ThrowsMessage<InputError>(HasSubstr("drop --wide-area")));
}

}  // namespace
}  // namespace mpc::bench
