#include "daemon/store/store.h"

#include <bit>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "daemon/counting_job.h"
#include "support/errors.h"
#include "support/files.h"

namespace mpc::testing {
namespace {

namespace fs = std::filesystem;
namespace v1 = tercet::v1;
using daemon::Store;

class Stores : public ::testing::Test {
 public:
  Stores() { note.set_id("the secret shares" + std::string(5 << 20, 'x')); }

  PartyConfig config(const std::string& party) const {
    return load_party_config(daemons.config(party));
  }

  Daemons daemons{{.allow_all = true, .start = false}};
  v1::Job note;
};

TEST_F(Stores, RefuseSharesThatWereChangedCutOrMoved) {
  Store store(config("lab"));
  for (const char* sql :
       {"UPDATE vault SET sealed = zeroblob(length(sealed)) WHERE job = 'j' AND piece = 1",
        "DELETE FROM vault WHERE job = 'j' AND piece = 1",
        "UPDATE vault SET sealed = (SELECT sealed FROM vault v WHERE v.job = 'old' AND v.piece = "
        "vault.piece) WHERE job = 'j'"}) {
    for (const char* job : {"old", "j"}) store.vault.put(job, "shares/x", note);
    ASSERT_TRUE(store.vault.get("j", "shares/x") == note.SerializeAsString());
    store.database.run(sql);
    EXPECT_THAT([&] { store.vault.get("j", "shares/x"); }, fails_with<Error>("damaged, swapped"))
        << sql;
  }
  for (const fs::path& file : fs::directory_iterator(config("lab").store)) {
    EXPECT_EQ(read_file(file).find("the secret shares"), std::string::npos) << file;
  }
}

TEST_F(Stores, OfAnotherPartyKeyOrVersionAreRefused) {
  Store(config("lab")).vault.put("j", "x", v1::Nothing());
  PartyConfig other = config("clinic");
  other.store = config("lab").store;
  other.store_key = config("lab").store_key;
  EXPECT_THAT([&] { Store{other}; }, fails_with<InputError>("belongs to another party"));
  other = config("lab");
  other.store_key = config("clinic").store_key;
  EXPECT_THAT([&] { Store{other}; }, fails_with<InputError>("another key"));
  Store(config("lab")).database.run("PRAGMA user_version = 3");
  EXPECT_THAT([&] { Store{config("lab")}; }, fails_with<InputError>("format version 3"));
}

TEST(OldStores, KeepTheirSpentRunsAndBudgetsAndLearnToShrink) {
  const Daemons daemons({.start = false});
  daemons.take_stores("store_v1");
  const PartyConfig lab = load_party_config(daemons.config("lab"));
  daemon::Database(lab.store / "tercet.db", "lab")
      .run("INSERT INTO privacy VALUES ('phones', 'job', ?)", {std::bit_cast<std::int64_t>(0.25)});
  daemon::Database(lab.store / "tercet.db", "lab")
      .run("INSERT INTO vault SELECT id, 'snapshot/1', 0, 'x' FROM jobs WHERE state = 0");
  Store store(lab);
  EXPECT_TRUE(store.vault.items(store.jobs.open().at(0).id(), "snapshot/").empty());
  EXPECT_EQ(store.privacy.totals(), (std::map<std::string, double>{{"phones", 0.25}}));
  const auto grants = daemon::parsed<v1::Grant>(store.database.run("SELECT record FROM grants"));
  ASSERT_EQ(grants.at(0).spent(), 1);
  EXPECT_EQ(store.marks.value(store.marks.own(v1::Mark::RUNS_SPENT, grants[0].id())), 1);

  v1::Job large;
  large.set_id(std::string(3 << 20, 'x'));
  store.vault.put("j", "x", large);
  store.vault.erase("j", "x");
  store.sweep();
  EXPECT_LT(fs::file_size(lab.store / "tercet.db"), 1 << 20);
  EXPECT_EQ(fs::file_size(lab.store / "tercet.db-wal"), 0);
}

// In them alice has uploaded 1.5, -2 and 40, run total.job once of two approved times, and fitted
// y = 2x + 1 to points.csv. A standing rule lets her score new.csv, and a `describe` is waiting.
TEST(OldStores, OfTheFirstFormatStillOpenWhole) {
  Daemons daemons({.start = false});
  const fs::path sample = TERCET_FIRST_STORE;
  daemons.take_stores("store_v1");
  for (const int party : {2, 1, 0}) daemons.start(party);
  daemons.await_ready();
  const auto result_of = [&](const std::string& job) {
    daemons.must("alice", {"jobs", "follow", job});
    return daemons.json("alice", {"jobs", "fetch", job});
  };

  const nlohmann::json jobs = daemons.json("alice", {"jobs", "list"})["jobs"];
  ASSERT_EQ(jobs.size(), 5);
  EXPECT_EQ(result_of(jobs[1]["job"])["outputs"]["total"], 39.5);
  EXPECT_EQ(result_of(jobs[2]["job"])["rows"], 6);
  EXPECT_NEAR(result_of(jobs[3]["job"])["predictions"][0], 21, 1e-4);
  daemons.approve(jobs[4]["job"]);
  EXPECT_EQ(result_of(jobs[4]["job"])["columns"]["y"]["mean"], 8);

  const std::string again = daemons.submit("alice", {(sample / "total.job").string()});
  EXPECT_EQ(result_of(again)["outputs"]["total"], 39.5);
  EXPECT_NEAR(daemons.json("alice", {"predict", "lab:new", "--model", "line"})["predictions"][0],
              21, 1e-4);
  EXPECT_EQ(daemons.json("lab", {"contributors", "list"})["contributors"][0]["name"], "phone");
  EXPECT_EQ(daemons.json("lab", {"audit"})["entries"][0]["event"], "enrolled");
}

// The clinic's store goes back to before the second upload.
TEST_F(Stores, ThatAreStaleAreNeverMixedWithTheOthers) {
  const auto upload = [&](const std::string& text) {
    daemons.await_ready();
    daemons.must("alice", {"share", daemons.folder().write("v.csv", text), "--name", "v"});
  };
  for (const int party : {2, 1, 0}) daemons.start(party);
  upload("v\n1\n");
  const fs::path store = config("clinic").store;
  Store(config("clinic")).database.run("VACUUM INTO ?", {daemons.folder().path("backup.db")});
  upload("v\n2\n");
  daemons.stop(0, SIGTERM);
  fs::remove_all(store);
  fs::create_directory(store);
  fs::rename(daemons.folder().path("backup.db"), store / "tercet.db");
  daemons.start(0);
  daemons.await_ready();
  EXPECT_THAT(daemons.run("alice", {"reveal", "alice:v"}), ends_with(2, "does not have version"));
  Session session = daemons.connect();
  EXPECT_THAT([&] { session.feed(input("v", {1}, {.owner = 0}), "alice:v"); },
              fails_with<InputError>("different versions", "party 0 (clinic) was restored"));
  upload("v\n3\n");
  EXPECT_EQ(daemons.json("alice", {"reveal", "alice:v"})["outputs"]["v"][0], 3);
}

}  // namespace
}  // namespace mpc::testing
