#include "mpc/network/config.h"

#include <gmock/gmock.h>

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "mpc/network/trial_cluster.h"
#include "network/scratch_folder.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string contents(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(Address, ReadsNamesAndBothIpVersions) {
  EXPECT_EQ(parse_address("lab.example:1"), (Address{"lab.example", 1}));
  EXPECT_EQ(parse_address("10.0.0.1:65535"), (Address{"10.0.0.1", 65535}));
  EXPECT_EQ(parse_address("[::1]:7470"), (Address{"::1", 7470}));
  EXPECT_EQ(to_string(Address{"::1", 7470}), "[::1]:7470");
}

TEST(Address, RefusesAnythingElse) {
  for (const std::string text : {"", "lab", "lab:", ":80", "lab:0", "lab:65536", "lab:-1", "lab:8x",
                                 "::1:80", "[::1]", "[lab]:80", "http://lab:80", "a\"b:80"}) {
    EXPECT_THAT([&] { parse_address(text); },
                ThrowsMessage<InputError>(HasSubstr('"' + text + "\" is not an address")));
  }
}

TEST(TrialCluster, GivesEachPartyAFolderThatWorksAnywhere) {
  const ScratchFolder scratch;
  const Cluster written =
      write_trial_cluster(scratch.path() / "new" / "trial", {.hosts = {"a:1", "b:2", "[::1]:3"}});
  fs::rename(scratch.path() / "new/trial/party1", scratch.path() / "moved");
  const PartyConfig config = load_party_config(scratch.path() / "moved/party.toml");
  EXPECT_EQ(config.self, Party(1));
  EXPECT_EQ(config.listen, (Address{"b", 2}));
  EXPECT_EQ(config.cluster[2].address, (Address{"::1", 3}));
  EXPECT_EQ(config.identity.certificate(), written[1].certificate);
  EXPECT_EQ(config.startup_wait, std::chrono::minutes(5));
  EXPECT_EQ(fs::status(scratch.path() / "moved/key.pem").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST(TrialCluster, AdmitsItsClientWithEveryRightOnlyWhenAsked) {
  for (const bool allow_all : {false, true}) {
    const ScratchFolder scratch;
    write_trial_cluster(scratch.path(), {.allow_all = allow_all});
    const ClientConfig client = load_client_config(scratch.path() / "client/client.toml");
    const PartyConfig party = load_party_config(scratch.path() / "party2/party.toml");
    ASSERT_EQ(party.clients.size(), 1);
    EXPECT_EQ(party.clients[0].certificate, client.identity.certificate());
    EXPECT_EQ(party.clients[0].allow_all, allow_all);
    EXPECT_EQ(client.cluster[2].address.host, "127.0.0.1");
  }
}

TEST(TrialCluster, NeverOverwritesAndLeavesNothingHalfWritten) {
  const ScratchFolder scratch;
  std::ofstream(scratch.path() / "client") << "mine";
  EXPECT_THAT([&] { write_trial_cluster(scratch.path()); },
              ThrowsMessage<InputError>(HasSubstr("client: it already exists")));
  EXPECT_EQ(contents(scratch.path() / "client"), "mine");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);
}

TEST(TrialCluster, WritesNothingForBadHosts) {
  const ScratchFolder scratch;
  using Hosts = std::vector<std::string>;
  for (const Hosts& hosts : {Hosts{"a:1"}, Hosts{"a:1", "b:1", "c"}, Hosts{"a:1", "b:1", "a:1"}}) {
    EXPECT_THROW(write_trial_cluster(scratch.path() / "trial", {.hosts = hosts}), InputError);
  }
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

class ConfigTest : public testing::Test {
 protected:
  fs::path file(const std::string& name) const { return scratch_.path() / "party0" / name; }
  PartyConfig load() const { return load_party_config(file("party.toml")); }

  void edit(const std::string& name, const std::string& from, const std::string& to) const {
    std::string text = contents(file(name));
    std::ofstream(file(name)) << text.replace(text.find(from), from.size(), to);
  }

  // The error names the file, and says `expected`.
  void expect_refusal(const std::string& name, const std::string& expected) const {
    EXPECT_THAT([&] { load(); }, ThrowsMessage<InputError>(
                                     AllOf(HasSubstr(file(name).string()), HasSubstr(expected))));
  }

  void expect_refused_edit(const std::string& name, const std::string& from, const std::string& to,
                           const std::string& expected) const {
    const std::string before = contents(file(name));
    edit(name, from, to);
    expect_refusal(name, expected);
    std::ofstream(file(name)) << before;
  }

  ScratchFolder scratch_;
  Cluster cluster_ = write_trial_cluster(scratch_.path());
};

TEST_F(ConfigTest, ReadsTheOptionalKeys) {
  edit("party.toml", "# listen", "listen");
  edit("party.toml", "# startup_wait_seconds = 300", "startup_wait_seconds = 7");
  EXPECT_EQ(load().listen, (Address{"0.0.0.0", 7470}));
  EXPECT_EQ(load().startup_wait, std::chrono::seconds(7));
}

TEST_F(ConfigTest, NamesEachMissingFile) {
  for (const char* name : {"key.pem", "cluster.toml", "party.toml"}) {
    fs::remove(file(name));
    expect_refusal(name, "check the path");
  }
}

TEST_F(ConfigTest, NamesTheKeyOfEachMistakeInThePartyFile) {
  const std::string name = "party.toml";
  expect_refused_edit(name, "version = 1", "version = 2", "line 2, `version`");
  expect_refused_edit(name, "version = 1", "", "`version`: missing");
  expect_refused_edit(name, "version = 1", "version = ", "line 2: not valid TOML");
  expect_refused_edit(name, "# listen", "lisen", "`lisen`: unknown key");
  expect_refused_edit(name, "# listen =", "listen = 80 #", "`listen`: must be a string");
  expect_refused_edit(name, "# listen =", "listen = 'lab' #", "it has no port");
  expect_refused_edit(name, "\"party0\"", "'lab'", "choose party0, party1 or party2");
  expect_refused_edit(name, "# startup_wait_seconds = ", "startup_wait_seconds = -", "from 1 to");
  expect_refused_edit(name, "allow_all = false", "allow_all = 1", "true or false");
  expect_refused_edit(name, "[[client]]", "[client]", "written as [[client]]");
}

TEST_F(ConfigTest, NamesTheKeyOfEachMistakeInTheClusterFile) {
  const std::string name = "cluster.toml";
  const std::string& pem = cluster_[1].certificate.pem();
  const std::chrono::sys_days day = std::chrono::year(2020) / 1 / 1;
  const Identity expired = Identity::generate("party1", {.from = day, .until = day});
  expect_refused_edit(name, "address", "adress", "`adress`: unknown key");
  expect_refused_edit(name, ":7471", ":99999", "`address`: \"127.0.0.1:99999\" is not");
  expect_refused_edit(name, ":7471", ":7470", "the same address");
  expect_refused_edit(name, "\"party1\"", "'party2'", "the same name");
  expect_refused_edit(name, "\"party1\"", "'2'", "`name`: must be a letter");
  expect_refused_edit(name, "\"party1\"", "''", "`name`: must be a letter");
  expect_refused_edit(name, "[[party]]", "[[party]]\n[[party]]", "three [[party]] tables, not 4");
  expect_refused_edit(name, pem, "lab.pem", "`certificate`: not a certificate");
  expect_refused_edit(name, pem, cluster_[2].certificate.pem(), "the same certificate");
  expect_refused_edit(name, pem, expired.certificate().pem(), "party 1 (party1) expired on 2020");
}

TEST_F(ConfigTest, RefusesAKeyThatIsNotThisPartys) {
  expect_refused_edit("party.toml", "key.pem", "../party1/key.pem", "does not match");
  expect_refused_edit("key.pem", "BEGIN", "", "not a PEM private key");
}

TEST_F(ConfigTest, RefusesAKeyThatEveryUserCanRead) {
  fs::permissions(file("key.pem"), fs::perms::others_read, fs::perm_options::add);
  expect_refusal("key.pem", "chmod 600");
}

}  // namespace
}  // namespace mpc
