#include "cli/contribute.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <thread>

#include "cli/json_text.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "mpc/io/binary_file.h"
#include "tercet/contributor.h"
#include "tercet/error.h"

namespace mpc::cli {
namespace {

using Weights = std::map<std::string, float>;

ContributorData contributor_data(const ContributeArguments& arguments) {
  ContributorData data;
  for (const std::string& word : arguments.data) {
    std::error_code ignored;
    const std::size_t mark =
        std::filesystem::exists(word, ignored) ? std::string::npos : word.find('=');
    File file{.path = word.substr(mark + 1)};
    if (!arguments.formats.empty()) file.format = arguments.formats.at(data.size());
    const BinaryFile readable(file.path);
    if (!data.emplace(mark == std::string::npos ? "" : word.substr(0, mark), file).second)
      throw InputError(
          "two files are for the same input; name each one's, as in images=FILE labels=FILE");
  }
  return data;
}

Weights task_weights(const std::vector<std::string>& words) {
  Weights weights;
  for (const std::string& word : words) {
    const std::size_t mark = word.find('=');
    const std::string_view text =
        mark == std::string::npos ? "1" : std::string_view(word).substr(mark + 1);
    float weight = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), weight);
    if (error != std::errc() || end != text.end() || !std::isfinite(weight))
      throw InputError(
          fmt::format("--task '{}' has no number as its weight; write NAME or NAME=WEIGHT", word));
    if (!weights.emplace(word.substr(0, mark), weight).second)
      throw InputError(fmt::format("--task names '{}' twice", word.substr(0, mark)));
  }
  return weights;
}

struct Choice {
  TaskEligibilityInfo eligibility{.version = 1};
  /// Why each of the other tasks has no weight, and those reasons that lie in the data.
  std::map<std::string, std::string> declined;
  std::vector<std::string> problems;
};

Choice choose(const std::vector<TaskFacts>& tasks, const Weights& weights, double rest_hours) {
  Choice choice;
  for (const auto& [name, weight] : weights) choice.declined[name] = "no task of that name is open";
  for (const TaskFacts& facts : tasks) {
    const std::string& name = facts.task.name;
    choice.declined.erase(name);
    const float weight =
        weights.contains(name) ? weights.at(name) : (weights.empty() ? 1.0F : 0.0F);
    const std::chrono::duration<double, std::ratio<3600>> rested =
        std::chrono::system_clock::now() -
        facts.last_took_part.value_or(std::chrono::sys_seconds());
    if (weight <= 0) {
      choice.declined[name] = "--task gives it no weight";
    } else if (facts.has_contributed) {
      choice.declined[name] = "you have contributed to this round";
    } else if (rest_hours > 0 && rested.count() < rest_hours) {
      choice.declined[name] = "you took part less than --rest-hours ago";
    } else if (facts.rows == 0) {
      choice.declined[name] = facts.problem;
      choice.problems.push_back(fmt::format("for '{}': {}", name, facts.problem));
    } else {
      choice.eligibility.task_weights.push_back({name, weight});
    }
  }
  return choice;
}

class Report {
 public:
  void add(const std::string& task, Receipt receipt, const std::string& remark) {
    constexpr std::array names{"stored", "repeat", "late"};
    constexpr std::array meanings{"all three parties have their shares of your contribution",
                                  "an earlier contribution of yours counts, and this one does not",
                                  "the round closed before your contribution was in"};
    const auto index = static_cast<std::size_t>(receipt);
    json_["contributions"].push_back({{"task", task}, {"receipt", names.at(index)}});
    text_ += fmt::format("{}: {}\n", printable(task), meanings.at(index));
    if (remark.empty()) return;
    json_["contributions"].back()["remark"] = remark;
    text_ += fmt::format("{}: {}\n", printable(task), printable(remark));
  }

  void decline(const std::string& task, const std::string& reason) {
    json_["declined"].push_back({{"task", task}, {"reason", reason}});
    text_ += fmt::format("{}: declined, since {}\n", printable(task), printable(reason));
  }

  void write(bool json) const {
    write_result(json ? dump(json_) : (text_.empty() ? "No task is open.\n" : text_));
  }

 private:
  Json json_{{"contributions", Json::array()}, {"declined", Json::array()}};
  std::string text_;
};

}  // namespace

void run_contribute(const ContributeArguments& arguments) {
  const Weights weights = task_weights(arguments.tasks);
  const ContributorData data = contributor_data(arguments);
  Contributor contributor(arguments.config, arguments.population);
  const auto give_up =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(arguments.wait_seconds);
  Choice choice;
  std::vector<OpenTask> assigned;
  for (auto pause = std::chrono::milliseconds(100);;
       pause = std::min(2 * pause, std::chrono::milliseconds(5000))) {
    try {
      choice = choose(contributor.tasks(data), weights, arguments.rest_hours);
      assigned = contributor.check_in({choice.eligibility, arguments.all});
    } catch (const LimitError&) {  // A party is busy.
      if (std::chrono::steady_clock::now() >= give_up) throw;
    }
    if (!assigned.empty() || std::chrono::steady_clock::now() >= give_up) break;
    std::this_thread::sleep_for(pause);
  }
  if (assigned.empty() && !choice.problems.empty())
    throw InputError(fmt::format("{}", fmt::join(choice.problems, "; and ")));

  Report report;
  for (const auto& [task, reason] : choice.declined) report.decline(task, reason);
  bool late = false;
  for (const OpenTask& task : assigned) {
    try {
      const Receipt receipt = contributor.contribute(task, data);
      report.add(task.name, receipt, contributor.remark());
      late = late || receipt == Receipt::late;
    } catch (const Error&) {
      if (&task != assigned.data()) report.write(arguments.json);
      throw;
    }
  }
  report.write(arguments.json);
  if (late) throw PolicyError("a round closed first; try again when its next one is open");
}

}  // namespace mpc::cli
