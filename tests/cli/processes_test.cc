#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>
#include <sstream>

#include "cli/process.h"
#include "support/files.h"

namespace mpc {
namespace {

using testing::HasSubstr;

constexpr std::array names{"north", "south", "west"};

std::vector<std::string> train_command(const DataFolder& folder, int rows) {
  std::string text = "x,y\n";
  for (int i = 0; i < rows; ++i) text += std::to_string(i) + "," + std::to_string(i % 7) + "\n";
  std::vector<std::string> words{TERCET_BINARY, "train", "--label", "y", "--model", "linear"};
  for (const std::string name : names) words.push_back(folder.write(name + ".csv", text));
  return words;
}

// Catches `tercet train` in the middle of its protocols, with a gigabyte still to send.
class RunningTrain : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(eventually([&] {
      return train_.err().find("whitening") != std::string::npos || !is_running(train_.id());
    }));
    parties_ = train_.children();
    ASSERT_EQ(parties_.size(), 3) << train_.err();
  }

  void expect_nothing_left() const {
    EXPECT_TRUE(eventually([&] { return std::ranges::none_of(parties_, is_running); }));
    EXPECT_FALSE(train_.left_files());
  }

  DataFolder data_;
  Process train_{train_command(data_, 100'000)};
  std::vector<pid_t> parties_;
};

TEST_F(RunningTrain, AnInterruptLeavesNothingBehind) {
  kill(train_.id(), SIGINT);
  EXPECT_EQ(train_.wait().status, 128 + SIGINT);
  expect_nothing_left();
}

TEST_F(RunningTrain, AKilledPartyIsNamedAndEndsTheOthers) {
  kill(parties_[1], SIGKILL);
  const Outcome outcome = train_.wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("party 1 (south)"));
  expect_nothing_left();
}

void expect_only_owners_touch_files(const std::vector<std::string>& command) {
  const DataFolder folder;
  // LeakSanitizer cannot run under a tracer.
  std::vector<std::string> words{"LSAN_OPTIONS=detect_leaks=0", "strace", "-f", "--trace=%file",
                                 "--output=" + folder.path("trace")};
  std::ranges::copy(command, std::back_inserter(words));
  ASSERT_EQ(Process(words).wait().status, 0);

  std::vector<int> parties;
  std::map<std::string, std::set<int>> readers;
  std::istringstream trace(read_file(folder.path("trace")));
  int process = 0;
  for (std::string call; trace >> process && std::getline(trace, call);) {
    const auto mentions = [&](const std::string& text) {
      return call.find(text) != std::string::npos;
    };
    if (mentions("execve(")) {
      if (mentions("local-party")) parties.push_back(process);
      continue;
    }
    for (const std::string name : names) {
      if (mentions(name + ".csv")) readers[name].insert(process);
    }
  }
  ASSERT_EQ(parties.size(), 3);
  for (std::size_t i = 0; i < names.size(); ++i) {
    EXPECT_THAT(readers[names.at(i)], testing::ElementsAre(parties[i])) << names.at(i);
  }
}

TEST(DataCommands, OnlyTheOwnersProcessTouchesEachFile) {
  if (Process({"strace", "-o", "/dev/null", "true"}).wait().status != 0) {
    GTEST_SKIP() << "this needs strace, and permission to trace";
  }
  const DataFolder folder;
  expect_only_owners_touch_files(train_command(folder, 10));
  const auto on_the_files = [&](std::vector<std::string> words) {
    for (const std::string name : names) words.push_back(folder.path(name + ".csv"));
    return words;
  };
  const std::string model = folder.path("model");
  expect_only_owners_touch_files(on_the_files({TERCET_BINARY, "train", "--label", "y", "--model",
                                               "mlp", "--epochs", "1", "--save", model}));
  expect_only_owners_touch_files(on_the_files({TERCET_BINARY, "predict", "--model", model}));
}

}  // namespace
}  // namespace mpc
