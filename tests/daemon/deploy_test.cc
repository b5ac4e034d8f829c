// Follows docs/deploy.md. The first line of each block of commands says who types it.
#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "daemon/daemons.h"
#include "daemon/namespaces.h"
#include "support/files.h"

namespace mpc::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

const Words people{"clinic", "lab", "registry", "alice"};
constexpr int alices_host = 3;

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  const std::size_t at = text.find(from);
  return at == std::string::npos ? text : text.replace(at, from.size(), to);
}

std::vector<int> typists(const std::string& heading) {
  if (heading.starts_with("# Everyone")) return {0, 1, 2, alices_host};
  if (heading.starts_with("# Each operator")) return {0, 1, 2};
  if (heading.starts_with("# The clinic and the lab")) return {0, 1};
  if (heading.starts_with("# The clinic")) return {0};
  if (heading.starts_with("# Alice")) return {alices_host};
  throw std::runtime_error("nobody types the block under " + heading);
}

// With namespaces, each host sees its own folder in place of all four, and the hosts by name.
class Walkthrough {
 public:
  explicit Walkthrough(bool namespaces) : namespaces_(namespaces) {
    std::string hosts;
    for (int host = 0; host <= alices_host; ++host) {
      fs::create_directory(root_.path(people[host]));
      hosts += Namespaces::address(host) + " " + people[host] + ".example\n";
      if (host == alices_host) continue;
      const std::string table = read_file(TERCET_DIABETES "_keyed/" + people[host] + ".csv");
      root_.write(people[host] + "/" + people[host] + ".csv", table);
    }
    root_.write("hosts", hosts);
  }

  void follow() {
    std::string heading;
    bool in_block = false;
    for (const std::string& line : lines_of(read_file(TERCET_DEPLOY_DOC))) {
      if (line.starts_with("```")) {
        in_block = line == "```sh";
        post_cards();
      } else if (in_block && line.starts_with("#")) {
        heading = line;
      } else if (in_block) {
        for (const int host : typists(heading))
          perform(host, line, heading.find("until") != std::string::npos);
      }
    }
    for (const auto& daemon : daemons_) ASSERT_TRUE(is_running(daemon->id())) << daemon->err();
  }

  std::unique_ptr<Process> type(int host, std::string command) const {
    command = replaced(command, "JOB", job_);
    Words launcher{
        "PATH=" + fs::path(TERCET_BINARY).parent_path().string() + ":" + std::getenv("PATH"),
        "me=" + people[host]};
    std::string arrival = "cd " + root_.path(people[host]);
    if (namespaces_) {
      launcher = launcher + Namespaces::launcher(host);
      arrival = "mount --bind " + root_.path("hosts") + " /etc/hosts && mount --bind " +
                root_.path(people[host]) + " " + root_.path() + " && cd " + root_.path();
    } else if (host != alices_host) {
      command = replaced(command, "$me.example:7470", to_string(ports_.at(host).address()));
    }
    return std::make_unique<Process>(launcher + Words{"sh", "-c", arrival + " && exec " + command});
  }

  const DataFolder& root() const { return root_; }
  const std::string& transcript(int host) const { return transcripts_.at(host); }

 private:
  void perform(int host, const std::string& command, bool repeatedly) {
    if (command.ends_with(" &")) {
      daemons_.push_back(type(host, command.substr(0, command.size() - 2)));
      return;
    }
    Outcome outcome;
    eventually([&] { return (outcome = type(host, command)->wait()).status == 0 || !repeatedly; });
    if (outcome.status != 0)
      throw std::runtime_error(people[host] + ": " + command + "\n" + outcome.err + outcome.out);
    if (command.starts_with("tercet submit")) job_ = lines_of(outcome.out).at(0);
    transcripts_.at(host) += outcome.out;
  }

  void post_cards() const {
    for (const std::string& from : people) {
      const std::string card = "/" + from + ".card";
      if (!fs::exists(root_.path(from + card))) continue;
      for (const std::string& to : people) {
        if (to != from) root_.write(to + card, read_file(root_.path(from + card)));
      }
    }
  }

  bool namespaces_;
  DataFolder root_;
  std::array<ReservedPort, 3> ports_;
  std::vector<std::unique_ptr<Process>> daemons_;
  std::array<std::string, 4> transcripts_;
  std::string job_;
};

// pandas' merge and NumPy's least squares give the values.
void expect_the_documented_results(Walkthrough& walk) {
  walk.follow();
  EXPECT_THAT(walk.transcript(alices_host), HasSubstr("2908.86"));
  for (int party = 0; party < 3; ++party) {
    EXPECT_THAT(walk.transcript(party), HasSubstr("Reveals to party 0 (clinic): "));
  }
  for (const auto& [month, rows, unmatched, first, last] :
       {std::tuple("january", 44, 2, 158.6370, 170.5839),
        {"february", 38, 1, 152.5577, 175.3906}}) {
    const Words scores =
        lines_of(read_file(walk.root().path(std::string("clinic/") + month + "-scores.csv")));
    ASSERT_EQ(scores.size(), rows + 1);
    const auto score = [](const std::string& line) {
      return std::stod(line.substr(line.rfind(',') + 1));
    };
    EXPECT_EQ(std::ranges::count(scores, ',', [](const std::string& line) { return line.back(); }),
              unmatched);
    EXPECT_NEAR(score(scores[1]), first, 0.01);
    EXPECT_NEAR(score(scores.back()), last, 0.01);
  }
  // The clinic has followed the job only at its own party.
  walk.type(alices_host, "tercet jobs follow JOB --config alice/client.toml")->wait();
  for (const int other : {1, 2, alices_host}) {
    const std::string config =
        other == alices_host ? " --config alice/client.toml" : " --config $me/party.toml";
    const Outcome fetched = walk.type(other, "tercet jobs fetch JOB --json" + config)->wait();
    if (other == alices_host) {
      EXPECT_EQ(nlohmann::json::parse(fetched.out).value("predictions", nlohmann::json()).size(),
                0);
    } else {
      EXPECT_THAT(fetched, ends_with(1, "no result for this party"));
    }
    EXPECT_EQ(walk.type(other, "tercet jobs fetch JOB --output scores.csv" + config)->wait().status,
              1);
    EXPECT_FALSE(fs::exists(walk.root().path(people[other] + "/scores.csv")));
  }
}

TEST(DeployDoc, WorksOnLoopback) {
  Walkthrough walk(false);
  expect_the_documented_results(walk);
}

TEST(DeployDoc, WorksOnHostsThatSeeOnlyTheirOwnKeyAndData) {
  const auto namespaces = Namespaces::make();
  if (!namespaces) GTEST_SKIP() << "this user cannot make network namespaces";
  Walkthrough walk(true);
  expect_the_documented_results(walk);
  const Outcome keys =
      walk.type(1, "find " + walk.root().path() + " -name key.pem -o -name clinic.csv")->wait();
  EXPECT_EQ(keys.out, walk.root().path("lab/key.pem") + "\n");
}

}  // namespace
}  // namespace mpc::testing
