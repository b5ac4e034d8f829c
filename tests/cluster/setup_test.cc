#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <iterator>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "mpc/cluster/admitted_clients.h"
#include "mpc/cluster/cluster_file.h"
#include "mpc/cluster/keygen.h"
#include "support/files.h"
#include "support/scratch_folder.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

auto refuses(const std::string& cause) {
  return testing::ThrowsMessage<InputError>(HasSubstr(cause));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string as_windows_saves_it(const std::string& text) {
  return "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n");
}

Certificate expired_certificate() {
  const std::chrono::sys_days day = std::chrono::year(2020) / 1 / 1;
  return Identity::generate("old", {.from = day, .until = day}).certificate();
}

// Three parties and a client, each in a folder of its name. `lab` and `alice` have the cluster
// file.
class Organisations : public testing::Test {
 protected:
  Organisations() {
    create({"clinic/clinic.card", "lab/lab.card", "registry/registry.card"});
    fs::copy(at("lab/cluster.toml"), at("alice"));
  }

  fs::path at(const std::string& name) const { return scratch_.path() / name; }
  std::string read(const std::string& name) const { return read_file(at(name)); }
  void write(const std::string& name, const std::string& text) const {
    std::ofstream(at(name)) << text;
  }

  KeyFiles party(const std::string& name) const {
    return generate_keys(at(name), name, Address{name + ".example", 7470});
  }
  KeyFiles client(const std::string& name) const { return generate_keys(at(name), name, {}); }

  Cluster create(const std::vector<std::string>& cards,
                 const std::string& output = "lab/cluster.toml") const {
    std::vector<fs::path> paths;
    paths.reserve(cards.size());
    for (const std::string& card : cards) paths.push_back(at(card));
    return create_cluster_file(paths, at(output));
  }
  Cluster create_with_lab(std::vector<std::string> cards) const {
    cards.insert(cards.begin(), "clinic/clinic.card");
    cards.emplace_back("registry/registry.card");
    return create(cards);
  }

  void admit(const std::string& card) const {
    admit_client(lab_.config_file, at(card), {ClientRole::analyst});
  }
  PartyConfig lab() const { return load_party_config(lab_.config_file); }

  ScratchFolder scratch_;
  KeyFiles clinic_ = party("clinic");
  KeyFiles lab_ = party("lab");
  KeyFiles registry_ = party("registry");
  KeyFiles alice_ = client("alice");
};

using Keygen = Organisations;
using ClusterFile = Organisations;
using Clients = Organisations;
using Rotation = Organisations;
using Samples = Organisations;

TEST_F(Keygen, WritesFilesThatLoadOnceThereIsACluster) {
  EXPECT_EQ(lab().self, Party(1));
  EXPECT_EQ(lab().identity.certificate(), load_card(at("lab/lab.card")).certificate);
  EXPECT_NO_THROW(read_store_key(lab()));
  const ClientConfig alice = load_client_config(at("alice/client.toml"));
  EXPECT_EQ(alice.name, "alice");
  EXPECT_EQ(alice.identity.certificate(), load_card(at("alice/alice.card")).certificate);
  EXPECT_THAT([&] { load_party_config(clinic_.config_file); }, refuses("tercet cluster create"));
}

TEST_F(Keygen, KeepsSecretsToTheirOwnerAndOutOfTheCard) {
  for (const char* name : {"lab/key.pem", "lab/store.key", "alice/key.pem"}) {
    EXPECT_EQ(fs::status(at(name)).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  }
  EXPECT_THAT(read("lab/lab.card"),
              AllOf(Not(HasSubstr("PRIVATE")), Not(HasSubstr(read("lab/store.key")))));
}

TEST_F(Keygen, NeverOverwritesAndLeavesNothingHalfWritten) {
  const std::string key = read("lab/key.pem");
  EXPECT_THAT([&] { party("lab"); }, refuses("key.pem: it already exists"));
  EXPECT_EQ(read("lab/key.pem"), key);

  fs::create_directory(at("new"));
  write("new/new.card", "mine");
  EXPECT_THAT([&] { party("new"); }, refuses("new.card: it already exists"));
  EXPECT_EQ(std::distance(fs::directory_iterator(at("new")), {}), 1);
}

TEST_F(Keygen, RefusesANameThatIsMoreThanAName) {
  for (const std::string& name : std::vector<std::string>{
           "", "../x", "1", "a:b", "a b", "x\"\nallow_all = true", "é", std::string(65, 'a')}) {
    EXPECT_THAT([&] { generate_keys(at("new"), name, {}); }, refuses("must be a letter"));
  }
  EXPECT_FALSE(fs::exists(at("new")));
  EXPECT_NO_THROW(generate_keys(at("new"), std::string(64, 'a'), {}));
}

TEST_F(ClusterFile, NumbersPartiesAsTheirNamesFirstAppear) {
  const KeyFiles next = generate_next_key(at("lab"));
  create({"lab/lab.card", "registry/registry.card", "lab/lab.2.card", "clinic/clinic.card"});
  const Cluster cluster = lab().cluster;
  EXPECT_THAT(cluster[0].certificates(), ElementsAre(lab_.card.certificate, next.card.certificate));
  EXPECT_EQ(cluster[1].name, "registry");
  EXPECT_EQ(cluster[2].address, (Address{"clinic.example", 7470}));
}

TEST_F(ClusterFile, RefusesCardsThatMakeNoCluster) {
  const std::string before = read("lab/cluster.toml");
  generate_next_key(at("lab"));
  generate_keys(at("third"), "lab", lab_.card.address);
  generate_keys(at("moved"), "lab", Address{"elsewhere", 1});
  generate_keys(at("fourth"), "fourth", lab_.card.address);
  write("old.card",
        replaced(read("lab/lab.card"), lab_.card.certificate.pem(), expired_certificate().pem()));
  write("future.card", replaced(read("lab/lab.card"), "version = 1", "version = 2"));
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{}, "these cards name 2"},
      {{"lab/lab.card", "fourth/fourth.card"}, "these cards name 4"},
      {{"alice/alice.card"}, "alice.card: this is a client's card"},
      {{"lab/lab.card", "lab/lab.card"}, "given twice"},
      {{"lab/lab.card", "lab/lab.2.card", "third/lab.card"}, "third card of lab"},
      {{"lab/lab.card", "moved/lab.card"}, "not elsewhere:1"},
      {{"old.card"}, "expired on 2020"},
      {{"future.card"}, "`version`"},
      {{"lab/party.toml"}, "unknown key"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { create_with_lab(bad.first); }, refuses(bad.second));
  }
  EXPECT_EQ(read("lab/cluster.toml"), before);
}

TEST_F(ClusterFile, ReplacesNoOtherKindOfFile) {
  for (const char* output : {"lab/key.pem", "lab/party.toml", "lab/lab.card", "lab"}) {
    EXPECT_THAT(
        [&] { create({"clinic/clinic.card", "lab/lab.card", "registry/registry.card"}, output); },
        refuses("is not a cluster file"));
  }
}

TEST_F(ClusterFile, FingerprintChangesWithEachFact) {
  const std::string text = read("lab/cluster.toml");
  std::set fingerprints{fingerprint(lab().cluster)};
  for (const std::string& other :
       {replaced(text, "\"registry\"", "'archive'"), replaced(text, "lab.example", "lab.invalid"),
        "link = 'direct'\n" + text, replaced(text, "lab.example:7470", "lab.example:7471"),
        replaced(text, lab_.card.certificate.pem(), alice_.card.certificate.pem())}) {
    write("other.toml", other);
    EXPECT_TRUE(fingerprints.insert(fingerprint(load_cluster(at("other.toml")))).second);
  }
  generate_next_key(at("lab"));
  for (const Cluster& other :
       {create({"lab/lab.card", "clinic/clinic.card", "registry/registry.card"}),
        create_with_lab({"lab/lab.card", "lab/lab.2.card"})}) {
    EXPECT_TRUE(fingerprints.insert(fingerprint(other)).second);
  }
}

TEST_F(ClusterFile, NamingTheDefaultLinkChangesNoFingerprint) {
  write("other.toml", "link = 'grpc'\n" + read("lab/cluster.toml"));
  EXPECT_EQ(fingerprint(load_cluster(at("other.toml"))), fingerprint(lab().cluster));
}

TEST_F(ClusterFile, KeepsItsLinkWhenAKeyChanges) {
  write("lab/cluster.toml", "link = 'direct'\n" + read("lab/cluster.toml"));
  generate_next_key(at("lab"));
  create_with_lab({"lab/lab.card", "lab/lab.2.card"});
  EXPECT_EQ(lab().cluster.link(), LinkKind::direct);
}

TEST_F(ClusterFile, FingerprintIgnoresHowFilesWereSaved) {
  generate_next_key(at("lab"));
  const std::string expected = fingerprint(create_with_lab({"lab/lab.card", "lab/lab.2.card"}));
  write("sent.toml", as_windows_saves_it("# From the lab.\n" + read("lab/cluster.toml")));
  EXPECT_EQ(fingerprint(load_cluster(at("sent.toml"))), expected);
  write("sent.card", as_windows_saves_it(read("lab/lab.card")));
  EXPECT_EQ(fingerprint(create_with_lab({"lab/lab.2.card", "sent.card"})), expected);
}

TEST_F(Clients, AddingAndRemovingLeavesTheFileAsItWas) {
  const std::string text = "# Zoë's notes\n" + read("lab/party.toml") + "max_jobs = 3  # Few.\n";
  for (const std::string& before : {text, as_windows_saves_it(text)}) {
    write("lab/party.toml", before);
    admit_client(lab_.config_file, alice_.card_file,
                 {ClientRole::party_operator, ClientRole::owner});
    EXPECT_THAT(read("lab/party.toml"), testing::StartsWith(before));
    ASSERT_EQ(lab().clients.size(), 1);
    EXPECT_EQ(lab().clients[0].certificate, alice_.card.certificate);
    EXPECT_THAT(lab().clients[0].roles, ElementsAre(ClientRole::party_operator, ClientRole::owner));
    EXPECT_FALSE(lab().clients[0].allow_all);
    remove_client(lab_.config_file, "alice");
    EXPECT_EQ(read("lab/party.toml"), before);
  }
}

TEST_F(Clients, RemovesAHandWrittenTableAndKeepsItsNeighbours) {
  client("bob");
  admit("bob/bob.card");
  const std::string before = read("lab/party.toml");
  write("lab/party.toml", before + "# Until May.\n  [[ client ]]\nroles = [\n 'owner',\n]\n" +
                              "# Audits.\nname = 'alice'\ncertificate = '''" +
                              alice_.card.certificate.pem() + "'''");
  remove_client(lab_.config_file, "alice");
  EXPECT_EQ(read("lab/party.toml"), before + "# Until May.\n# Audits.\n");
}

TEST_F(Clients, RemovesEveryCertificateOfANameAndNoOther) {
  client("bob");
  generate_next_key(at("alice"));
  for (const char* card : {"alice/alice.card", "bob/bob.card", "alice/alice.2.card"}) admit(card);
  EXPECT_EQ(remove_client(lab_.config_file, "alice").size(), 2);
  EXPECT_THAT(list_clients(lab_.config_file), ElementsAre(Field(&AdmittedClient::name, "bob")));
}

TEST_F(Clients, ARefusalChangesNothing) {
  admit("alice/alice.card");
  generate_keys(at("poser"), "clinic", {});
  const std::string before = read("lab/party.toml");
  EXPECT_THAT([&] { admit("alice/alice.card"); }, refuses("already admits this card"));
  EXPECT_THAT([&] { admit("clinic/clinic.card"); }, refuses("is a party's card"));
  EXPECT_THAT([&] { admit("poser/clinic.card"); }, refuses("party 0 (clinic) has the same"));
  EXPECT_THAT([&] { remove_client(lab_.config_file, "bob"); }, refuses("no client \"bob\""));
  EXPECT_THAT([&] { remove_client(lab_.config_file, "alice", "sha256:00"); },
              refuses("with that fingerprint"));
  EXPECT_THAT([&] { list_clients(alice_.config_file); }, refuses("not a party's configuration"));
  EXPECT_EQ(read("lab/party.toml"), before);
}

TEST_F(Clients, LeavesTablesInBracesToTheirAuthor) {
  write("lab/party.toml", read("lab/party.toml") +
                              "client = [{name = 'alice', allow_all = true, certificate = '''" +
                              alice_.card.certificate.pem() + "'''}]\n");
  EXPECT_THAT([&] { remove_client(lab_.config_file, "alice"); }, refuses("edit the file by hand"));
}

TEST_F(Clients, AnEditSwapsTheFileAndKeepsItsLinkOwnerAndPermissions) {
  fs::rename(lab_.config_file, at("lab/real.toml"));
  fs::create_symlink("real.toml", lab_.config_file);
  const uid_t owner = geteuid() == 0 ? 10001 : geteuid();
  ASSERT_EQ(chown(lab_.config_file.c_str(), owner, getegid()), 0);
  ASSERT_EQ(chmod(lab_.config_file.c_str(), 0640), 0);
  const std::string before = read("lab/party.toml");
  std::ifstream reader(lab_.config_file);

  admit("alice/alice.card");
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(reader), {}), before);
  EXPECT_THAT(read("lab/real.toml"), HasSubstr("alice"));
  struct stat after{};
  ASSERT_EQ(stat(lab_.config_file.c_str(), &after), 0);
  EXPECT_EQ(after.st_uid, owner);
  EXPECT_EQ(after.st_mode & 0777, 0640);
}

TEST_F(Clients, EditsAtOneTimeAreAllKept) {
  std::vector<KeyFiles> clients;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) clients.push_back(client(name));
  std::vector<std::jthread> editors;
  editors.reserve(clients.size());
  for (const KeyFiles& files : clients) editors.emplace_back([&] { admit(files.card_file); });
  editors.clear();
  EXPECT_EQ(lab().clients.size(), 6);
}

TEST_F(Rotation, APartySwitchesOnlyOnceItsNextCardIsPinned) {
  EXPECT_THAT([&] { switch_to_next_key(at("lab")); }, refuses("make it with --rotate"));
  const KeyFiles next = generate_next_key(at("lab"));
  EXPECT_THAT([&] { generate_next_key(at("lab")); }, refuses("key.2.pem is already waiting"));
  EXPECT_THAT([&] { switch_to_next_key(at("lab")); }, refuses("does not pin"));

  create_with_lab({"lab/lab.card", "lab/lab.2.card"});
  EXPECT_EQ(lab().identity.certificate(), lab_.card.certificate);
  switch_to_next_key(at("lab"));
  EXPECT_EQ(lab().identity.certificate(), next.card.certificate);
  create_with_lab({"lab/lab.2.card"});
  EXPECT_NE(lab().cluster.objection(lab_.card.certificate, 1), std::nullopt);
  EXPECT_EQ(generate_next_key(at("lab")).card_file, at("lab/lab.3.card"));
}

TEST_F(Rotation, APartyRecoversFromAnExpiredCertificate) {
  write("lab/cluster.toml", replaced(read("lab/cluster.toml"), lab_.card.certificate.pem(),
                                     expired_certificate().pem()));
  const KeyFiles next = generate_next_key(at("lab"));
  create_with_lab({"lab/lab.2.card"});
  switch_to_next_key(at("lab"));
  EXPECT_EQ(lab().identity.certificate(), next.card.certificate);
}

TEST_F(Rotation, AClientKeepsItsNameAndItsComments) {
  const auto config = [](const std::string& key, const KeyFiles& files) {
    return as_windows_saves_it("key = " + key + " # Zoë's\nversion = 1\nname = 'alice'\n" +
                               "cluster = 'cluster.toml'\ncertificate = \"\"\"\n" +
                               files.card.certificate.pem() + "\"\"\" # Mine.");
  };
  fs::rename(alice_.key_file, at("alice/clé.pem"));
  write("alice/client.toml", config("'clé.pem'", alice_));
  const KeyFiles next = generate_next_key(at("alice"));
  admit("alice/alice.card");
  admit("alice/alice.2.card");
  switch_to_next_key(at("alice"));
  EXPECT_EQ(read("alice/client.toml"), config("\"key.2.pem\"", next));

  remove_client(lab_.config_file, "alice", alice_.card.certificate.fingerprint());
  EXPECT_THAT(lab().clients,
              ElementsAre(AllOf(Field(&AdmittedClient::name, "alice"),
                                Field(&AdmittedClient::certificate, next.card.certificate))));
}

TEST_F(Samples, LoadOnceTheirCertificatesAreFilledIn) {
  const KeyFiles next = generate_next_key(at("lab"));
  const auto install = [&](const std::string& folder, const std::string& name) {
    std::string text = read(TERCET_SAMPLES "/" + name);
    for (const KeyFiles& files : {clinic_, lab_, next, registry_, alice_}) {
      text = replaced(text, "PEM text from " + files.card_file.filename().string(),
                      files.card.certificate.pem());
    }
    write(folder + name, text);
  };
  install("lab/", "party.toml");
  install("lab/", "cluster.toml");
  install("alice/", "client.toml");
  EXPECT_EQ(lab().store, "/var/lib/tercet/store");
  EXPECT_EQ(lab().cluster[1].next_certificate, next.card.certificate);
  EXPECT_EQ(load_client_config(alice_.config_file).name, "alice");
}

}  // namespace
}  // namespace mpc
