#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "daemon/counting_job.h"
#include "support/errors.h"

namespace mpc::testing {
namespace {

using nlohmann::json;
using ::testing::AnyOf;
using ::testing::ContainsRegex;
using ::testing::Not;

int setting(const char* name, int otherwise) {
  const char* given = std::getenv(name);
  return given != nullptr ? std::stoi(given) : otherwise;
}

// Daemons whose disks can fail, with an upload whose every version has values of its own.
class Crashes : public ::testing::Test {
 public:
  Crashes() {
    for (const int party : {2, 1, 0}) start(party);
    daemons.await_ready();
    daemons.add("lab", "numbers", CountingJob::data);
    settle_upload(upload()->wait());
  }

  std::string fault_file(int party) const {
    return daemons.folder().path("fault" + std::to_string(party));
  }
  void set_fault(int party, const std::string& fault) const {
    std::filesystem::rename(daemons.folder().write("next fault", fault), fault_file(party));
  }

  void start(int party) {
    set_fault(party, "");
    daemons.start(party, {"LD_PRELOAD=" TERCET_FAULTS, "FAULT_FILE=" + fault_file(party),
                          "ASAN_OPTIONS=verify_asan_link_order=0"});
  }

  void restart(int party) {
    daemons.stop(party, SIGKILL);
    start(party);
  }

  std::unique_ptr<Process> upload(int rows = 3) {
    std::string text = "v\n";
    offered_ = ++uploads_ * 100'000;
    for (int i = 0; i < rows; ++i) text += std::to_string(offered_ + i) + "\n";
    return daemons.spawn("alice", {"share", daemons.folder().write("v.csv", text), "--name", "v",
                                   "--integers", "v"});
  }

  void await_calm() const {
    daemons.await_ready();
    for (const std::string& party : party_names) {
      const auto is_open = [](const json& job) {
        return job["state"] == "finishing" || job["state"] == "waiting";
      };
      ASSERT_TRUE(eventually([&] {
        return std::ranges::none_of(daemons.json(party, {"jobs", "list"})["jobs"], is_open);
      }));
    }
  }

  // Once all three are back, they hold one whole version: the new one if it was acknowledged.
  void settle_upload(const Outcome& outcome) {
    await_calm();
    const std::vector<std::int64_t> values =
        daemons.json("alice", {"reveal", "alice:v"})["outputs"]["v"];
    ASSERT_THAT(values.at(0), AnyOf(offered_, outcome.status == 0 ? offered_ : stored_))
        << outcome.err;
    stored_ = values[0];
    for (std::size_t i = 0; i < values.size(); ++i)
      ASSERT_EQ(values[i], stored_ + static_cast<std::int64_t>(i));
  }

  void settle_job(const std::string& job, std::int64_t steps) const {
    daemons.await_ready();
    CountingJob::expect_right(daemons.connect().wait(job), steps);
    EXPECT_EQ(daemons.json("alice", {"reveal", "counted"})["outputs"]["count"],
              json({steps, -2 * steps, 3 * steps}));
  }

  // The loss is that of least squares in the clear.
  void settle_training(const std::string& job) const {
    daemons.await_ready();
    daemons.must("alice", {"jobs", "follow", job});
    EXPECT_NEAR(daemons.json("alice", {"jobs", "fetch", job})["loss"], 2859.696, 0.5);
    daemons.must("alice", {"reveal", "fit"});
  }

  std::string submit(std::int64_t steps) const {
    return daemons.connect().submit(CountingJob().job(steps));
  }

  // Whether the party's fault has struck by the time that `ended` holds. It is running afterwards.
  bool recover(int party, const std::function<bool()>& ended) {
    const auto is_dead = [&] { return !is_running(daemons.process(party).id()); };
    EXPECT_TRUE(eventually([&] { return is_dead() || ended(); }));
    const bool struck = is_dead();
    restart(party);
    return struck;
  }

  // Short enough for a party that dies as a job starts to stall the other two.
  Daemons daemons{{.settings = "checkpoint_seconds = 0\nstall_seconds = 10",
                   .allow_all = true,
                   .start = false}};

 private:
  std::int64_t uploads_ = 0;
  std::int64_t offered_ = 0;
  std::int64_t stored_ = 0;
};

// Every step takes a snapshot, so many kills land in one.
TEST_F(Crashes, AtRandomMomentsLoseNothing) {
  std::mt19937 random(setting("TERCET_SEED", 1));
  const auto kill_one = [&](unsigned within_ms) {
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (1000 * within_ms)));
    restart(static_cast<int>(random() % 3));
  };
  daemons.add_diabetes();
  const Words train{"train",        "clinic:patients",
                    "lab:patients", "registry:patients",
                    "--label",      "progression",
                    "--model",      "linear",
                    "--save",       "fit"};
  int interrupted = 0;
  const int kills = setting("TERCET_KILLS", 6);
  for (int kill = 0; kill < kills && !HasFailure(); ++kill) {
    SCOPED_TRACE(kill);
    if (kill % 3 == 0) {
      const std::unique_ptr<Process> client = upload(20'000);
      kill_one(120);
      const Outcome outcome = client->wait();
      interrupted += outcome.status != 0 ? 1 : 0;
      settle_upload(outcome);
    } else if (kill % 6 == 1) {
      const std::string job = daemons.submit("alice", train);
      kill_one(150);
      interrupted += daemons.state("lab", job).starts_with("done") ? 0 : 1;
      settle_training(job);
    } else {
      const std::string job = submit(30 + kill % 20);
      kill_one(300);
      interrupted += daemons.state("lab", job).starts_with("done") ? 0 : 1;
      settle_job(job, 30 + kill % 20);
    }
  }
  std::cout << interrupted << " of " << kills << " kills struck work that had not ended\n";
}

class AtEveryStep : public Crashes, public ::testing::WithParamInterface<int> {
 public:
  // `attempt` says whether the fault struck. Each of the party's transactions is tried, up to the
  // first that there is not.
  void crash(const std::function<bool(const std::string&)>& attempt) const {
    const bool both = setting("TERCET_KILLS", 0) > 0;
    int steps = 0;
    for (bool struck = true; struck && !HasFailure(); steps += struck ? 1 : 0) {
      const std::string step = std::to_string(steps + 1);
      SCOPED_TRACE(step);
      ASSERT_LT(steps, 50) << "the work fails whatever the fault";
      if (both) attempt("before " + step);
      struck = attempt("after " + step);
    }
    EXPECT_GE(steps, 2);
    std::cout << "crashed at " << steps << " steps\n";
  }
};

TEST_P(AtEveryStep, OfAnUploadLeaveTheOldOrTheNew) {
  crash([&](const std::string& fault) {
    set_fault(GetParam(), fault);
    const std::unique_ptr<Process> client = upload();
    const bool struck = recover(GetParam(), [&] { return !is_running(client->id()); });
    const Outcome outcome = client->wait();
    settle_upload(outcome);
    return struck || outcome.status != 0;  // A dying process closes its sockets first.
  });
}

TEST_P(AtEveryStep, OfAJobAndItsSnapshotsLeaveTheRightResult) {
  const std::string file = daemons.folder().path("counting.job");
  CountingJob().job(1).write(file);
  crash([&](const std::string& fault) {
    const Process& other = daemons.process((GetParam() + 1) % 3);
    const std::size_t start = other.err().size();
    set_fault(GetParam(), fault);
    const Outcome submitted = daemons.run("alice", {"submit", file});
    const std::string job = submitted.out.substr(0, 16);
    const bool struck = recover(GetParam(), [&] {
      return daemons.state(party_names.at(GetParam()), job).starts_with("done");
    });
    submitted.status == 0 ? settle_job(job, 1) : daemons.await_ready();
    // One crash must not spoil attempt after attempt.
    EXPECT_THAT(other.err().substr(start), Not(ContainsRegex("(job interrupted.*){4}")));
    return struck;
  });
}

TEST_P(AtEveryStep, OfASessionsSaveLeaveTheOldOrTheNew) {
  const Tensor kept = state("kept", constant(std::vector<std::int64_t>{0}));
  std::int64_t offered = 0;
  std::int64_t stored = 0;
  const auto save = [&](const std::string& fault) {
    Session session = daemons.connect();
    Program set("set");
    session.run(set.update(kept, kept + constant(std::vector{++offered})));
    set_fault(GetParam(), fault);
    try {
      session.save("saved", {{{"kept", kept}}});
      stored = offered;
    } catch (const PeerError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr(party_names.at(GetParam())));
    }
  };
  save("");
  crash([&](const std::string& fault) {
    save(fault);
    const bool struck = recover(GetParam(), [&] { return stored == offered; });
    await_calm();
    const std::int64_t found = daemons.json("alice", {"reveal", "saved"})["outputs"]["kept"][0];
    EXPECT_THAT(found, AnyOf(offered, stored));
    stored = found;
    return struck;
  });
}

INSTANTIATE_TEST_SUITE_P(Party, AtEveryStep, ::testing::Values(0, 1, 2));

TEST_F(Crashes, AFullDiskRefusesAnUploadAndOnlyDelaysAJob) {
  for (int party = 0; party < 3; ++party) {
    const auto logs = [&, start = daemons.process(party).err().size()](const std::string& text) {
      return eventually(
          [&] { return daemons.process(party).err().find(text, start) != std::string::npos; });
    };
    const std::string job = submit(200);
    ASSERT_TRUE(logs(R"("from_run":"0","job":")" + job));
    set_fault(party, "full");
    const Outcome refused = upload()->wait();
    EXPECT_THAT(refused, ends_with(1, party_names.at(party), "disk is full"));
    EXPECT_TRUE(logs("disk is full"));
    set_fault(party, "");
    settle_job(job, 200);
    settle_upload(refused);
  }
  const Outcome accepted = upload()->wait();
  EXPECT_EQ(accepted.status, 0);
  settle_upload(accepted);
}

TEST_F(Crashes, AStuckDiskFailsTheJobThatItStallsAndNoLaterOne) {
  const std::string job = submit(endless);
  ASSERT_TRUE(daemons.reaches(job, "running: running"));
  set_fault(1, "stuck");
  EXPECT_TRUE(eventually([&] {
    return (daemons.process(0).err() + daemons.process(2).err()).find("job failed") !=
           std::string::npos;
  }));
  set_fault(1, "");
  EXPECT_THAT([&] { daemons.connect().wait(job); }, fails_with<PeerError>("sent nothing for 10 s"));
  settle_job(submit(3), 3);
}

}  // namespace
}  // namespace mpc::testing
