#include "tercet/eligibility.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "federated/contributor/assignment.h"
#include "support/errors.h"

namespace mpc::testing {
namespace {

using namespace std::string_literals;
using Positions = std::vector<std::size_t>;

const std::vector<std::string> open_tasks{"a", "b", "c", "d", "e"};

TEST(TaskEligibility, HasTheBytesThatItsFieldNumbersGive) {
  // Field 1 as a varint, and field 2 twice: a string as field 1, and a little-endian float as 2.
  const std::string bytes = "\x08\xAC\x02"s + "\x12\x09\x0A\x02zz\x15\x00\x00\xC0\x3F"s +
                            "\x12\x08\x0A\x01y\x15\x00\x00\x00\xC0"s;
  const TaskEligibilityInfo info = create_task_eligibility_info(300, {"zz", "y"}, {1.5, -2});
  EXPECT_EQ(info, (TaskEligibilityInfo{300, {{"zz", 1.5}, {"y", -2}}}));
  EXPECT_EQ(info.serialize(), bytes);
  EXPECT_EQ(TaskEligibilityInfo::parse(bytes), info);
  EXPECT_EQ(create_task_eligibility_info(7, {}, {}).serialize(), "\x08\x07");
}

TEST(TaskEligibility, RefusesUnevenListsNanAndRepeats) {
  EXPECT_THAT([] { create_task_eligibility_info(1, {"a", "b", "c"}, {1, 2}); },
              fails_with<InputError>("3 task names", "2 weights"));
  EXPECT_THAT([] { create_task_eligibility_info(1, {"a"}, {NAN}); },
              fails_with<InputError>("'a'", "NaN"));
  EXPECT_THAT([] { create_task_eligibility_info(1, {"a", "a"}, {1, 2}); },
              fails_with<InputError>("'a'", "two weights"));
  EXPECT_THAT([] { TaskEligibilityInfo::parse("\x12\x08\x0A\x01y\x15\x00\x00\xC0\x7F"s); },
              fails_with<InputError>("NaN"));
  EXPECT_THAT([] { TaskEligibilityInfo::parse("\x12\x08"); },
              fails_with<InputError>("not a TaskEligibilityInfo"));
}

TEST(Assignment, FrequenciesMatchTheWeights) {
  const auto random = aes_stream({});
  const auto expect_shares = [&](const CheckInOptions& options, const std::vector<double>& shares) {
    constexpr int draws = 20'000;
    std::vector<int> counts(open_tasks.size());
    for (int i = 0; i < draws; ++i) {
      const Positions assigned = federated::assign_tasks(open_tasks, options, *random);
      ASSERT_EQ(assigned.size(), 1);
      ++counts[assigned[0]];
    }
    for (std::size_t i = 0; i < shares.size(); ++i)
      EXPECT_NEAR(counts[i], draws * shares[i], 4 * std::sqrt(draws * shares[i] * (1 - shares[i])))
          << open_tasks[i];
  };
  expect_shares({create_task_eligibility_info(1, {"e", "closed", "a", "b", "d"}, {6, 50, 1, 0, 3})},
                {0.1, 0, 0, 0.3, 0.6});
  expect_shares({}, {0.2, 0.2, 0.2, 0.2, 0.2});
  constexpr float endless = std::numeric_limits<float>::infinity();
  expect_shares({create_task_eligibility_info(1, {"a", "b", "c"}, {endless, 1, endless})},
                {0.5, 0, 0.5, 0, 0});
}

TEST(Assignment, GivesAllThatAreEligibleOrNone) {
  const auto random = aes_stream({});
  const auto info = create_task_eligibility_info(1, {"d", "a", "b", "c"}, {0.01, 9, 0, -1});
  EXPECT_EQ(federated::assign_tasks(open_tasks, {info, true}, *random), (Positions{0, 3}));
  EXPECT_EQ(federated::assign_tasks(open_tasks, {.all = true}, *random).size(), 5);
  for (const bool all : {false, true})
    EXPECT_EQ(federated::assign_tasks(open_tasks, {TaskEligibilityInfo(), all}, *random),
              Positions());
}

}  // namespace
}  // namespace mpc::testing
