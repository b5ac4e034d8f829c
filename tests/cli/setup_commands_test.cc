#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "cli/process.h"
#include "support/files.h"

namespace mpc {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// Runs commands in a folder with the keys of three parties and a client. The lab has a cluster
// file.
class SetupCommands : public testing::Test {
 protected:
  SetupCommands() {
    for (const std::string name : {"clinic", "lab", "registry"}) {
      keys_.push_back(json_of({"keygen", name, "--name", name, "--address", name + ":7470"}));
    }
    alice_ = json_of({"keygen", "alice", "--name", "alice"});
    cluster_ = json_of({"cluster", "create", "clinic/clinic.card", "lab/lab.card",
                        "registry/registry.card", "--output", "lab/cluster.toml"});
  }

  Outcome run(const std::vector<std::string>& arguments) const {
    std::vector<std::string> words{"sh", "-c", R"(cd "$0" && exec "$@")", folder_.path(),
                                   TERCET_BINARY};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return Process(words).wait();
  }

  json json_of(std::vector<std::string> arguments) const {
    arguments.emplace_back("--json");
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return json::parse(outcome.out);
  }

  void expect_refusal(const std::vector<std::string>& arguments, const std::string& cause) const {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }

  DataFolder folder_;
  std::vector<json> keys_;
  json alice_;
  json cluster_;
};

TEST_F(SetupCommands, OperatorsWithTheSameCardsSeeOneFingerprint) {
  EXPECT_EQ(cluster_.at("parties").at(2).at("certificates"),
            json::array({keys_[2].at("certificate")}));
  const std::string fingerprint = cluster_.at("fingerprint");
  EXPECT_THAT(fingerprint, testing::MatchesRegex("sha256:[0-9a-f]{64}"));
  EXPECT_THAT(
      run({"cluster", "create", "clinic/clinic.card", "lab/lab.card", "registry/registry.card"})
          .out,
      HasSubstr(fingerprint));
  EXPECT_EQ(read_file(folder_.path("cluster.toml")), read_file(folder_.path("lab/cluster.toml")));
  EXPECT_EQ(json_of({"cluster", "show"}), cluster_);
}

TEST_F(SetupCommands, AdmitsRotatesAndRemovesAClient) {
  const std::string config = "--config=lab/party.toml";
  const json added = json_of(
      {"clients", "add", "--role", "analyst", "--role", "operator", "alice/alice.card", config});
  EXPECT_EQ(added.at("clients").at(0).at("roles"), json::array({"operator", "analyst"}));
  EXPECT_EQ(json_of({"clients", "list", config}), added);

  const json next = json_of({"keygen", "alice", "--rotate"});
  EXPECT_THAT(run({"clients", "add", next.at("card"), "--role", "analyst", config}).err,
              HasSubstr("warning: alice was admitted already"));
  std::filesystem::copy(folder_.path("lab/cluster.toml"), folder_.path("alice"));
  EXPECT_EQ(json_of({"keygen", "alice", "--switch"}), next);

  const std::string old = alice_.at("certificate").at("fingerprint");
  EXPECT_EQ(json_of({"clients", "remove", "alice", "--fingerprint", old, config}).at("removed"),
            json::array({old}));
  EXPECT_EQ(json_of({"clients", "remove", "alice", config}).at("removed"),
            json::array({next.at("certificate").at("fingerprint")}));
  EXPECT_EQ(json_of({"clients", "list", config}).at("clients"), json::array());
}

TEST_F(SetupCommands, NameWhatIsWrongWithTheirArguments) {
  const std::string config = "--config=lab/party.toml";
  expect_refusal({"keygen", "new"}, "--name");
  expect_refusal({"keygen", "new", "--name", "new", "--address", ""}, "--address");
  expect_refusal({"keygen", "new", "--name", "new", "--address", "new"}, "no port");
  expect_refusal({"keygen", "new", "--rotate"}, "neither party.toml nor client.toml");
  expect_refusal({"keygen", "lab", "--rotate", "--name", "lab"}, "--rotate");
  expect_refusal({"cluster"}, "tercet cluster --help");
  expect_refusal({"cluster", "show", "lab/party.toml"}, "lab/party.toml");
  expect_refusal({"clients", "add", "alice/alice.card", config}, "--role");
  expect_refusal({"clients", "add", "alice/alice.card", "--role", "boss", config}, "not a role");
  expect_refusal({"clients", "remove", "alice", "--fingerprint", "", config}, "--fingerprint");
  EXPECT_FALSE(std::filesystem::exists(folder_.path("new")));
}

}  // namespace
}  // namespace mpc
