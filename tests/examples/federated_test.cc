#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <sstream>

#include "cli/process.h"
#include "mpc/network/reserved_port.h"

namespace mpc {
namespace {

// The numbers of each line of the example's CSV, by its first cell.
std::map<std::string, std::vector<double>> run_example(const std::vector<std::string>& arguments) {
  const std::array<ReservedPort, 3> ports;
  std::string hosts;
  for (const ReservedPort& port : ports)
    hosts += (hosts.empty() ? "" : ",") + to_string(port.address());
  std::vector<std::string> words{"TERCET_HOSTS=" + hosts, "TERCET_BIN=" TERCET_BIN, FEDERATED_RUN};
  words.insert(words.end(), arguments.begin(), arguments.end());
  Outcome outcome = Process(words).wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  std::ranges::replace(outcome.out, ',', ' ');
  std::map<std::string, std::vector<double>> table;
  std::istringstream lines(outcome.out.substr(outcome.out.find('\n') + 1));
  for (std::string line, key; std::getline(lines, line);) {
    std::istringstream cells(line);
    cells >> key;
    for (double value = 0; cells >> value;) table[key].push_back(value);
  }
  return table;
}

TEST(FederatedExamples, FullSizeWorkloadsOfWordsHaveNoiseAndNoBlockedWord) {
  const auto counts = run_example({"words"});
  ASSERT_EQ(counts.size(), 19);
  EXPECT_FALSE(counts.contains("password"));
  // The noise has a standard deviation of 7.
  const std::map<std::string, double> truth{{"the", 100}, {"a", 50},  {"and", 33},
                                            {"to", 25},   {"of", 20}, {"you", 16},
                                            {"is", 14},   {"it", 12}, {"hello", 11}};
  int exact = 0;
  for (const auto& [word, count] : truth) {
    EXPECT_NEAR(counts.at(word).at(0), count, 42) << word;
    exact += counts.at(word).at(0) == count ? 1 : 0;
  }
  EXPECT_LT(exact, std::ssize(truth));
}

TEST(FederatedExamples, FullSizeWorkloadsOfAveragingLearnAsTheCleartextDoes) {
  if (!std::filesystem::exists("/usr/share/datasets/fashion-mnist")) {
    GTEST_SKIP() << "Debian's dataset-fashion-mnist is not installed";
  }
  const auto accuracies = run_example({"fashion", "--rounds", "2"});
  const std::vector<double>& last = accuracies.at("2");
  EXPECT_GT(last.at(0), std::max(0.6, accuracies.at("1").at(0)));
  EXPECT_NEAR(last.at(0), last.at(1), 0.01);
}

}  // namespace
}  // namespace mpc
