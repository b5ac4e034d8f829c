#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>

#include "daemon/counting_job.h"
#include "daemon/namespaces.h"
#include "mpc/cluster/config.h"
#include "mpc/network/grpc/rendezvous.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/link_kinds.h"

namespace mpc::testing {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;

const Words everyone{"clinic", "lab", "registry", "alice", "bob"};

void expect_a_job_to_work(const Daemons& daemons) {
  daemons.add("lab", "numbers", CountingJob::data);
  EXPECT_EQ(daemons.json("alice", {"reveal", "lab:numbers"})["outputs"]["x"], json({1, -2, 3}));
}

// The promise is a time limit of the product's, which is 20 s, so this is not a test of speed.
void expect_peer_error(const Daemons& daemons, int party, const std::function<void()>& strike) {
  std::string rows = "a,y\n";
  for (int i = 0; i < 300; ++i) rows += std::to_string(i) + "," + std::to_string(i % 7) + "\n";
  daemons.add("lab", "rows", rows);
  const auto client = daemons.spawn(
      "alice", {"train", "lab:rows", "--label", "y", "--model", "mlp", "--epochs", "10000"});
  ASSERT_TRUE(eventually([&] {
    return daemons.run("lab", {"jobs", "list"}).out.find("running") != std::string::npos;
  }));
  const auto start = std::chrono::steady_clock::now();
  strike();
  EXPECT_THAT(client->wait(),
              ends_with(1, "party " + std::to_string(party) + " (" + party_names.at(party) + ")"));
  EXPECT_LT(std::chrono::steady_clock::now() - start, 30s);
}

// What a link set that broke as it was being made leaves behind: a call from party 1 that party 2
// has answered, and on which nothing comes.
class LeftOverCall {
 public:
  explicit LeftOverCall(const Daemons& daemons)
      : endpoint_(load_party_config(daemons.config("lab")).identity, {}) {
    const auto turn = endpoint_.turn();
    std::shared_ptr<Stream> call;
    EXPECT_TRUE(eventually([&] {
      if (!call || call->end()) {
        call = endpoint_.dial(parse_address(daemons.address(2)), link_method,
                              [](const Certificate&) { return std::nullopt; });
      }
      while (endpoint_.poll(10ms)) {
      }
      return call->take_control().has_value();
    }));
  }

 private:
  Endpoint endpoint_;
};

using Links = ::testing::TestWithParam<LinkKind>;
INSTANTIATE_FOR_EACH_LINK(Links);

TEST_P(Links, ComeUpInAllSixOrders) {
  Daemons daemons({.allow_all = true, .start = false, .link = GetParam()});
  std::array order{0, 1, 2};
  do {
    for (const int party : order) {
      daemons.start(party);
      ASSERT_TRUE(eventually(
          [&] { return daemons.process(party).err().find("listening") != std::string::npos; }));
    }
    daemons.await_ready();
    expect_a_job_to_work(daemons);
    for (const int party : order)
      EXPECT_THAT(daemons.stop(party, SIGTERM), ends_with(0, R"("event":"stopped"})"));
  } while (std::ranges::next_permutation(order).found);
}

TEST_P(Links, AKilledPartyIsNamedAndComesBack) {
  Daemons daemons({.allow_all = true, .link = GetParam()});
  for (int party = 0; party < 3; ++party) {
    Session session = daemons.connect();
    const Tensor x = session.share(std::vector{1.0});
    expect_peer_error(daemons, party, [&] { daemons.stop(party, SIGKILL); });
    EXPECT_THAT([&] { session.reveal(x); }, fails_with<PeerError>(party_names.at(party)));
    daemons.start(party);
    daemons.await_ready();
    expect_a_job_to_work(daemons);
  }
}

// Party 1 is held up, so that the left-over call reaches party 0 before the session's does.
TEST_P(Links, ALeftOverCallSpoilsNoLaterLinks) {
  const Daemons daemons({.allow_all = true, .link = GetParam()});
  kill(daemons.process(1).id(), SIGSTOP);
  std::future<double> squared = std::async(std::launch::async, [&] {
    Session session = daemons.connect();
    return session.reveal(square(session.share(std::vector{3.0}))).item();
  });
  const LeftOverCall call(daemons);
  squared.wait_for(500ms);
  kill(daemons.process(1).id(), SIGCONT);
  EXPECT_EQ(squared.get(), 9);
}

TEST(Meeting, ACallerThatHangsUpBeforeItsGreetingIsNotWaitedFor) {
  Daemons daemons({.start = false});
  daemons.start(2);
  std::ignore = LeftOverCall(daemons);
  ASSERT_TRUE(
      eventually([&] { return daemons.process(2).err().find("not linked") != std::string::npos; }));
  EXPECT_THAT(daemons.process(2).err(), AllOf(HasSubstr("party 1 (lab) to call (it hung up)"),
                                              HasSubstr("party 0 (clinic) to answer")));
}

TEST_P(Links, APartyThatShutsDownBlamesNobodyElse) {
  Daemons daemons({.link = GetParam()});
  for (int trial = 0; trial < 8; ++trial) {
    daemons.stop(2, SIGTERM);
    daemons.start(2);
    daemons.await_ready();
  }
  EXPECT_THAT(daemons.process(0).err(),
              AllOf(HasSubstr("party 2 (registry)"),
                    ::testing::Not(HasSubstr("(registry) stopped: lost the link to party 1"))));
}

TEST_P(Links, AStoppedPartyIsNamedAndComesBack) {
  const Daemons daemons({.allow_all = true, .link = GetParam()});
  Session session = daemons.connect();
  const Tensor x = session.share(std::vector{1.0});
  expect_peer_error(daemons, 1, [&] {
    kill(daemons.process(1).id(), SIGSTOP);
    EXPECT_THAT([&] { session.reveal(x * x); }, fails_with<PeerError>("party 1 (lab)"));
  });
  kill(daemons.process(1).id(), SIGCONT);
  daemons.await_ready();
  expect_a_job_to_work(daemons);
}

TEST_P(Links, ACutOneIsNamedAndComesBack) {
  const auto namespaces = Namespaces::make();
  if (!namespaces) GTEST_SKIP() << "this user cannot make network namespaces";
  DaemonsOptions options{
      .allow_all = true, .link = GetParam(), .client_launcher = Namespaces::launcher(3)};
  for (int party = 0; party < 3; ++party) {
    options.addresses.at(party) = Namespaces::address(party) + ":7470";
    options.launchers.at(party) = Namespaces::launcher(party);
  }
  const Daemons daemons(options);
  expect_peer_error(daemons, 2, [] { Namespaces::connect(2, false); });
  Namespaces::connect(2, true);
  daemons.await_ready();
  expect_a_job_to_work(daemons);
}

TEST_P(Links, ComeUpByTheHostsFileWhileNoNameServerAnswers) {
  const auto namespaces = Namespaces::make();
  if (!namespaces) GTEST_SKIP() << "this user cannot make network namespaces";
  DaemonsOptions options{.allow_all = true, .link = GetParam()};
  std::string hosts;
  for (int party = 0; party < 3; ++party) {
    options.addresses.at(party) = party_names.at(party) + ".example:7470";
    hosts += Namespaces::address(party) + " " + party_names.at(party) + ".example\n";
  }
  const DataFolder etc;
  const Words with_names{
      "sh", "-c",
      R"(mount --bind "$0" /etc/hosts && mount --bind "$1" /etc/resolv.conf && shift && exec "$@")",
      etc.write("hosts", hosts), etc.write("resolv.conf", "nameserver 192.0.2.53\n")};
  for (int party = 0; party < 3; ++party)
    options.launchers.at(party) = Namespaces::launcher(party) + with_names;
  options.client_launcher = Namespaces::launcher(3) + with_names;
  expect_a_job_to_work(Daemons(options));
}

TEST(Meeting, APartyThatIsNeverCalledNamesItsCaller) {
  Daemons daemons({.start = false});
  daemons.start(1);
  EXPECT_TRUE(eventually([&] {
    return daemons.run("alice", {"status"}).out.find("no call has come from party 0 (clinic)") !=
           std::string::npos;
  }));
}

// The lab starts a second daemon with its own key, at the registry's address and under its name.
TEST_P(Links, APartyCannotPoseAsAnother) {
  Daemons daemons({.allow_all = true, .link = GetParam()});
  daemons.stop(2, SIGTERM);
  const DataFolder& folder = daemons.folder();
  std::string card = read_file(folder.path("lab/lab.card"));
  card.replace(card.find("\"lab\""), 5, "\"registry\"");
  card.replace(card.find(daemons.address(1)), daemons.address(1).size(), daemons.address(2));
  folder.write("posed.card", card);
  tercet({"keygen", folder.path("filler"), "--name", "lab", "--address", daemons.address(1)});
  daemons.pin({"clinic/clinic.card", "filler/lab.card", "posed.card"}, {"registry"});
  std::filesystem::copy_file(folder.path("lab/key.pem"), folder.path("registry/key.pem"),
                             std::filesystem::copy_options::overwrite_existing);
  daemons.start(2);

  EXPECT_TRUE(eventually([&] {
    return daemons.process(1).err().find("cannot trust party 2 (registry)") != std::string::npos;
  }));
  EXPECT_THAT([&] { daemons.connect(); },
              fails_with<PeerError>("cannot trust party 2 (registry)", "party 1 (lab)"));
  const Outcome status = daemons.run("registry", {"status"});
  EXPECT_EQ(status.status, 1);
  EXPECT_THAT(daemons.run("alice", {"status"}).out, HasSubstr("cannot trust party 2 (registry)"));
  EXPECT_THAT(daemons.process(2).err(), ::testing::Not(HasSubstr(R"("event":"linked")")));
}

TEST_P(Links, KeysChangeWithAnOverlapWhileAJobRuns) {
  Daemons daemons({.settings = "checkpoint_seconds = 0.1", .allow_all = true, .link = GetParam()});
  daemons.add("lab", "numbers", CountingJob::data);
  const std::string job = daemons.connect().submit(CountingJob().job(600));
  const std::string lab = daemons.folder().path("lab");
  ASSERT_EQ(tercet({"keygen", lab, "--rotate"}).status, 0);
  daemons.pin({"clinic/clinic.card", "lab/lab.card", "lab/lab.2.card", "registry/registry.card"},
              everyone);
  daemons.must("alice", {"status"});
  ASSERT_EQ(tercet({"keygen", lab, "--switch"}).status, 0);
  daemons.stop(1, SIGTERM);
  daemons.start(1);
  daemons.await_ready();
  daemons.pin({"clinic/clinic.card", "lab/lab.2.card", "registry/registry.card"}, everyone);
  CountingJob::expect_right(daemons.connect().wait(job), 600);

  const std::string bob = daemons.folder().path("bob");
  ASSERT_EQ(tercet({"keygen", bob, "--rotate"}).status, 0);
  for (const std::string& party : party_names)
    daemons.must(party, {"clients", "add", bob + "/bob.2.card", "--role", "analyst"});
  EXPECT_EQ(daemons.run("bob", {"status"}).status, 0);
  ASSERT_EQ(tercet({"keygen", bob, "--switch"}).status, 0);
  EXPECT_EQ(daemons.run("bob", {"status"}).status, 0);
}

TEST(Meeting, DaemonsThatDisagreeOnTheLinkSaySoAndLinkOnceTheyAgree) {
  Daemons daemons({.allow_all = true, .start = false, .link = LinkKind::direct});
  const std::string agreed = read_file(daemons.folder().path("lab/cluster.toml"));
  daemons.folder().write("lab/cluster.toml",
                         read_file(daemons.folder().path("alice/cluster.toml")));
  for (const int party : {2, 1, 0}) daemons.start(party);
  EXPECT_TRUE(eventually([&] {
    return daemons.run("alice", {"status"}).out.find(R"(party 1 (lab) has link = "grpc")") !=
           std::string::npos;
  }));
  daemons.folder().write("lab/cluster.toml", agreed);
  daemons.await_ready();
  expect_a_job_to_work(daemons);
}

TEST(Status, NamesAnUnreachablePartyAndAnExpiringCertificate) {
  Daemons daemons({.start = false});
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const Identity brief = Identity::generate("lab", {now - 24h, now + 250h});
  std::ofstream(daemons.folder().path("lab/key.pem")) << brief.key_pem();
  daemons.folder().write("brief.card", "version = 1\nname = 'lab'\naddress = '" +
                                           daemons.address(1) + "'\ncertificate = '''\n" +
                                           brief.certificate().pem() + "'''\n");
  daemons.pin({"clinic/clinic.card", "brief.card", "registry/registry.card"}, everyone);
  for (const int party : {2, 1, 0}) daemons.start(party);
  daemons.await_ready();
  const json well = daemons.json("clinic", {"status"})["parties"];
  EXPECT_GT(well[0]["link_round_trip_seconds"], 0);
  EXPECT_EQ(well[0]["problems"].size(), 0);
  EXPECT_THAT(well[1]["problems"].dump(), HasSubstr("expires in 10 day"));

  daemons.stop(2, SIGTERM);
  const Outcome outcome = daemons.run("alice", {"status", "--json"});
  EXPECT_EQ(outcome.status, 1);
  const json ill = json::parse(outcome.out)["parties"];
  EXPECT_EQ(ill[2]["ready"], false);
  EXPECT_THAT(ill[1]["problems"].dump(),
              AllOf(HasSubstr("cannot reach party 2 (registry)"), HasSubstr(daemons.address(2))));
}

}  // namespace
}  // namespace mpc::testing
