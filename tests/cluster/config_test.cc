#include "mpc/cluster/config.h"

#include <gmock/gmock.h>
#include <sys/prctl.h>

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "mpc/cluster/card.h"
#include "mpc/cluster/config_text.h"
#include "mpc/cluster/trial_cluster.h"
#include "mpc/network/tls/openssl_handles.h"
#include "support/files.h"
#include "support/scratch_folder.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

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
    EXPECT_EQ(party.clients[0].name, client.name);
    std::set roles{ClientRole::owner, ClientRole::analyst};
    if (allow_all) roles.insert(ClientRole::party_operator);
    EXPECT_EQ(party.clients[0].roles, roles);
    EXPECT_EQ(client.cluster[2].address.host, "127.0.0.1");
  }
}

TEST(TrialCluster, NeverOverwritesAndLeavesNothingHalfWritten) {
  const ScratchFolder scratch;
  std::ofstream(scratch.path() / "client") << "mine";
  EXPECT_THAT([&] { write_trial_cluster(scratch.path()); },
              ThrowsMessage<InputError>(HasSubstr("client: it already exists")));
  EXPECT_EQ(read_file(scratch.path() / "client"), "mine");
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
    std::string text = read_file(file(name));
    std::ofstream(file(name)) << text.replace(text.find(from), from.size(), to);
  }

  void pin_next(Party party, const Certificate& next) const {
    const std::string name = "name = \"" + cluster_[party].name + "\"\n";
    edit("cluster.toml", name, name + "next_certificate = '''" + next.pem() + "'''\n");
  }

  // The error names the file, and says `expected`.
  void expect_refusal(const std::string& name, const std::string& expected) const {
    EXPECT_THAT([&] { load(); }, ThrowsMessage<InputError>(
                                     AllOf(HasSubstr(file(name).string()), HasSubstr(expected))));
  }

  void expect_refused_edit(const std::string& name, const std::string& from, const std::string& to,
                           const std::string& expected) const {
    const std::string before = read_file(file(name));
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
  EXPECT_EQ(load().in_flight, 524'288);
  edit("party.toml", "# in_flight_mb = 0.5", "in_flight_mb = 4");
  edit("party.toml", "# threads = 4", "threads = 5");
  EXPECT_EQ(load().in_flight, 4'194'304);
  EXPECT_EQ(load().threads, 5);
}

TEST_F(ConfigTest, TheLinkIsGrpcUnlessTheClusterFileNamesAnother) {
  EXPECT_EQ(load().cluster.link(), LinkKind::grpc);
  edit("cluster.toml", "version = 1", "version = 1\nlink = 'direct'");
  EXPECT_EQ(load().cluster.link(), LinkKind::direct);
  expect_refused_edit("cluster.toml", "'direct'", "'rdma'",
                      R"(`link`: "rdma" is not a kind of link)");
  expect_refused_edit("cluster.toml", "'direct'", "true", "`link`");
}

TEST_F(ConfigTest, GivesTheDaemonItsDefaults) {
  const PartyConfig config = load();
  EXPECT_EQ(config.store, file("store"));
  EXPECT_EQ(config.store_key, file("store.key"));
  EXPECT_EQ(config.memory_budget, 4'294'967'296);
  EXPECT_EQ(config.max_jobs, 8);
  EXPECT_EQ(config.stall_limit, std::chrono::minutes(10));
  EXPECT_EQ(config.checkpoint_interval, std::chrono::minutes(1));
  EXPECT_FALSE(config.metrics.has_value());
}

TEST_F(ConfigTest, ReadsTheDaemonsKeys) {
  edit("party.toml", "# listen",
       "store = '/var/s'\nstore_key = 'k'\nmemory_mb = 2\nmax_jobs = 64\nstall_seconds = 3\n"
       "checkpoint_seconds = 0.25\nmetrics = '[::1]:9'\n#");
  const PartyConfig config = load();
  EXPECT_EQ(config.store, "/var/s");
  EXPECT_EQ(config.store_key, file("k"));
  EXPECT_EQ(config.memory_budget, 2'097'152);
  EXPECT_EQ(config.max_jobs, 64);
  EXPECT_EQ(config.stall_limit, std::chrono::seconds(3));
  EXPECT_EQ(config.checkpoint_interval, std::chrono::milliseconds(250));
  EXPECT_EQ(config.metrics, (Address{"::1", 9}));
  edit("party.toml", "0.25", "0");
  EXPECT_EQ(load().checkpoint_interval.count(), 0);
}

TEST_F(ConfigTest, NamesEachDaemonKeyThatIsOutOfRange) {
  for (const std::string line :
       {"store = ''", "memory_mb = 0", "memory_mb = 9007199254740992", "memory_mb = '4G'",
        "max_jobs = 0", "max_jobs = 65", "stall_seconds = 0", "checkpoint_seconds = -0.5",
        "checkpoint_seconds = nan", "checkpoint_seconds = inf", "metrics = '9470'",
        "in_flight_mb = 0", "in_flight_mb = 33", "in_flight_mb = nan", "threads = 0"}) {
    expect_refused_edit("party.toml", "# listen", line + " #",
                        '`' + line.substr(0, line.find(' ')) + '`');
  }
}

TEST_F(ConfigTest, RefusesAClientWithoutAKnownRole) {
  const std::string roles = R"(roles = ["owner", "analyst"])";
  expect_refused_edit("party.toml", roles, "", "`roles`: a client needs at least one");
  expect_refused_edit("party.toml", roles, "roles = ['admin']", R"("admin" is not a role)");
  expect_refused_edit("party.toml", roles, "roles = 'owner'", "`roles`: must be a list");
  expect_refused_edit("party.toml", roles, "roles = [1]", "`roles`: must be a list");
}

TEST_F(ConfigTest, RefusesAClientThatCouldPassForAnother) {
  const std::string pem = load().clients[0].certificate.pem();
  expect_refused_edit("party.toml", R"("client")", "'party2'", "`name`: party 2 (party2) has");
  expect_refused_edit("party.toml", pem, cluster_[1].certificate.pem(),
                      "`certificate`: party 1 (party1) has");
  expect_refused_edit(
      "party.toml", "[[client]]",
      "[[client]]\nname = 'twin'\nallow_all = true\ncertificate = '''" + pem + "'''\n[[client]]",
      "the client twin has the same");

  const Certificate next = Identity::generate("party1").certificate();
  pin_next(1, next);
  expect_refused_edit("party.toml", pem, next.pem(), "`certificate`: party 1 (party1) has");
}

TEST_F(ConfigTest, AcceptsEitherPinnedCertificateForItsOwnPartyOnly) {
  const Certificate next = Identity::generate("party1").certificate();
  pin_next(1, next);
  const Cluster cluster = load().cluster;
  EXPECT_EQ(cluster.objection(cluster_[1].certificate, 1), std::nullopt);
  EXPECT_EQ(cluster.objection(next, 1), std::nullopt);
  EXPECT_THAT(cluster.objection(next, 2), testing::Optional(HasSubstr("belongs to party 1")));
  expect_refused_edit("cluster.toml", next.pem(), cluster_[2].certificate.pem(),
                      "the same certificate");
}

TEST_F(ConfigTest, UsesThePinnedCertificateThatMatchesItsKey) {
  const Identity next = Identity::generate("party0");
  pin_next(0, next.certificate());
  EXPECT_EQ(load().identity.certificate(), cluster_[0].certificate);
  std::ofstream(file("key.pem")) << next.key_pem();
  EXPECT_EQ(load().identity.certificate(), next.certificate());
}

TEST_F(ConfigTest, LoadsWithOneExpiredCertificateOfTwoButNeverUsesIt) {
  const std::chrono::sys_days day = std::chrono::year(2020) / 1 / 1;
  const Identity expired = Identity::generate("party0", {.from = day, .until = day});
  EXPECT_EQ(expired.certificate().validity().until, day);
  pin_next(0, cluster_[0].certificate);
  // The later of the two copies is `certificate`.
  std::string text = read_file(file("cluster.toml"));
  const std::string& pem = cluster_[0].certificate.pem();
  std::ofstream(file("cluster.toml"))
      << text.replace(text.rfind(pem), pem.size(), expired.certificate().pem());

  EXPECT_EQ(load().identity.certificate(), cluster_[0].certificate);
  EXPECT_THAT(load().cluster.objection(expired.certificate(), 0),
              testing::Optional(HasSubstr("expired")));
  expect_refused_edit("cluster.toml", pem, expired.certificate().pem(), "expired on 2020");
  std::ofstream(file("key.pem")) << expired.key_pem();
  expect_refusal("party.toml", "`key`: the certificate of party 0 (party0) expired");
}

// The same certificate with another public key. No signature is ever checked.
Certificate with_key(const Certificate& certificate, EVP_PKEY* made) {
  const Owned<EVP_PKEY> key(made);
  const Owned<X509> x509 = from_pem(certificate.pem(), PEM_read_bio_X509);
  X509_set_pubkey(x509.get(), key.get());
  X509_sign(x509.get(), key.get(),
            EVP_PKEY_is_a(key.get(), "ED25519") == 1 ? nullptr : EVP_sha256());
  const Owned<BIO> out(BIO_new(BIO_s_mem()));
  PEM_write_bio_X509(out.get(), x509.get());
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(out.get(), &text));
  return Certificate::parse({text, size}).value();
}

TEST_F(ConfigTest, RefusesACertificateWhoseKeyTlsCannotUse) {
  const Certificate& lab = cluster_[1].certificate;
  const auto on_curve = [&](const char* curve) {
    return with_key(lab, EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", curve));
  };
  const auto rsa = [&](std::size_t bits) {
    return with_key(lab, EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", bits));
  };
  for (const auto& [unfit, cause] : {std::pair(rsa(1024), "RSA key of 1024 bits"),
                                     std::pair(on_curve("secp256k1"), "curve secp256k1")}) {
    expect_refused_edit("cluster.toml", lab.pem(), unfit.pem(), cause);
    expect_refused_edit("cluster.toml", "name = \"party1\"\n",
                        "name = 'party1'\nnext_certificate = '''" + unfit.pem() + "'''\n", cause);
    std::ofstream(file("a.card")) << card_toml({"a", std::nullopt, unfit});
    EXPECT_THAT([&] { load_card(file("a.card")); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    std::ofstream(file("client.toml")) << client_toml("a", unfit);
    EXPECT_THAT([&] { load_client_config(file("client.toml")); },
                ThrowsMessage<InputError>(HasSubstr(cause)));
  }
  for (const Certificate& fit : {rsa(2048), on_curve("P-384"),
                                 with_key(lab, EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"))}) {
    edit("cluster.toml", load().cluster[1].certificate.pem(), fit.pem());
    EXPECT_EQ(load().cluster[1].certificate, fit);
  }
}

TEST_F(ConfigTest, AProcessThatLoadsAPartysKeyIsNotDumpable) {
  prctl(PR_SET_DUMPABLE, 1);
  load();
  EXPECT_EQ(prctl(PR_GET_DUMPABLE), 0);
}

TEST_F(ConfigTest, TellsAPartyFromAClientWhateverTheFileIsCalled) {
  fs::copy(scratch_.path() / "client/client.toml", scratch_.path() / "party.toml");
  fs::copy(file("party.toml"), scratch_.path() / "client.toml");
  EXPECT_FALSE(is_party_config(scratch_.path() / "party.toml"));
  EXPECT_TRUE(is_party_config(scratch_.path() / "client.toml"));
}

TEST_F(ConfigTest, ReadsAStoreKeyThatNoOtherPartyHas) {
  EXPECT_NE(read_store_key(load()),
            read_store_key(load_party_config(scratch_.path() / "party1/party.toml")));
  std::ofstream(file("store.key")) << "0aF1" + std::string(58, '0') + "7f\r\n";
  std::array<std::byte, 32> expected{std::byte{0x0A}, std::byte{0xF1}};
  expected.back() = std::byte{0x7F};
  EXPECT_EQ(read_store_key(load()), expected);
}

TEST_F(ConfigTest, RefusesABadStoreKeyOnlyWhenItIsReadAndNeverShowsIt) {
  const auto expect_refused = [&](const std::string& cause) {
    const PartyConfig config = load();
    EXPECT_THAT([&] { read_store_key(config); },
                ThrowsMessage<InputError>(AllOf(
                    HasSubstr("party.toml, `store_key`"), HasSubstr(file("store.key").string()),
                    HasSubstr(cause), testing::Not(HasSubstr("77777777")))));
  };
  const std::string digits(63, '7');
  for (const std::string& text : {std::string(), digits, digits + "g", digits + "77"}) {
    std::ofstream(file("store.key")) << text;
    expect_refused("not 64 hexadecimal digits");
  }
  std::ofstream(file("store.key")) << digits + "7";
  fs::permissions(file("store.key"), fs::perms::others_read, fs::perm_options::add);
  expect_refused("chmod 600");
  fs::remove(file("store.key"));
  expect_refused("check the path");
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
