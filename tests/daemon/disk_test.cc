#include <sched.h>
#include <sys/mount.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "daemon/counting_job.h"
#include "daemon/store/database.h"
#include "support/errors.h"
#include "support/files.h"

namespace mpc::testing {
namespace {

constexpr std::int64_t megabyte = 1'000'000;

// A disk of its own for one folder, which only this test and the programs that it starts can see.
class SmallDisk {
 public:
  SmallDisk(std::filesystem::path folder, std::int64_t bytes) : folder_(std::move(folder)) {
    std::filesystem::create_directories(folder_);
    const std::string size = "size=" + std::to_string(bytes);
    mounted_ = unshare(CLONE_NEWNS) == 0 &&
               mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
               mount("tmpfs", folder_.c_str(), "tmpfs", 0, size.c_str()) == 0;
  }
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk() { umount2(folder_.c_str(), MNT_DETACH); }

  bool mounted() const { return mounted_; }
  std::string path() const { return folder_; }
  std::int64_t free() const {
    return static_cast<std::int64_t>(std::filesystem::space(folder_).available);
  }
  void fill(std::int64_t leaving = 0) const {
    std::ofstream(folder_ / "filler", std::ios::app) << std::string(free() - leaving, 'x');
  }
  void empty() const { std::filesystem::remove(folder_ / "filler"); }

 private:
  std::filesystem::path folder_;
  bool mounted_ = false;
};

// Each party stores 112 bytes for each row.
Outcome share_rows(const Daemons& daemons, const std::string& name, std::int64_t bytes) {
  std::string text = "v\n";
  for (std::int64_t i = 0; i < bytes / 112; ++i) text += std::to_string(i % 1000) + "\n";
  return daemons.run("alice", {"share", daemons.folder().write("v.csv", text), "--name", name});
}

// The lab's store has a disk of 120 MB.
class LabsDisk : public ::testing::Test {
 public:
  void SetUp() override {
    if (!disk.mounted()) GTEST_SKIP() << "this user may not mount a file system";
    for (const int party : {2, 1, 0}) daemons.start(party);
    daemons.await_ready();
    daemons.add("lab", "pay", "x\n1\n2\n3\n4\n5\n6\n");
    job = daemons.submit("alice", {"describe", "lab:pay"});
    daemons.approve(job, {"--runs", "9"});
    daemons.must("alice", {"jobs", "follow", job});
  }

  void expect_working() const {
    daemons.await_ready();
    EXPECT_EQ(daemons.json("alice", {"describe", "lab:pay"})["columns"]["x"]["mean"], 3.5);
  }

  Daemons daemons{{.start = false}};
  SmallDisk disk{daemons.folder().path("lab/store"), 120 * megabyte};
  std::string job;
};

TEST_F(LabsDisk, GetsTheSpaceOfARemovedUploadBackThoughLittleWasFree) {
  ASSERT_EQ(share_rows(daemons, "large", 40 * megabyte).status, 0);
  ASSERT_EQ(share_rows(daemons, "later", 12 * megabyte).status, 0);
  disk.fill(10 * megabyte);
  ASSERT_EQ(daemons.run("alice", {"datasets", "remove", "alice:large"}).status, 0);
  ASSERT_GT(disk.free(), 49 * megabyte);
  expect_working();
  disk.fill();
  ASSERT_EQ(daemons.run("alice", {"datasets", "remove", "alice:later"}).status, 0);
  EXPECT_GT(disk.free(), 11 * megabyte);
  expect_working();
}

TEST_F(LabsDisk, WhenFullIsNamedAndStillLetsClientsFetchAndOperatorsRevoke) {
  daemons.stop(1, SIGTERM);
  daemons.start(1);
  daemons.await_ready();
  for (int i = 0; i < 5; ++i) {
    disk.fill();
    ASSERT_EQ(daemons.json("alice", {"jobs", "fetch", job})["columns"]["x"]["mean"], 3.5);
  }
  const Outcome status = daemons.run("alice", {"status"});
  EXPECT_EQ(status.status, 1);
  EXPECT_THAT(status.out, ::testing::HasSubstr("its disk is full"));
  EXPECT_THAT(daemons.run("alice", {"describe", "lab:pay"}), ends_with(1, "lab", "disk is full"));

  daemons.stop(1, SIGTERM);
  disk.fill();
  daemons.must("lab", {"revoke", job});
  disk.fill();
  daemons.start(1);
  disk.empty();
  daemons.await_ready();
  EXPECT_EQ(daemons.json("lab", {"approvals"})["approvals"][0]["revoked"], true);
}

TEST_F(LabsDisk, IsNotKeptFullByAnUploadThatDidNotFit) {
  disk.fill(10 * megabyte);
  EXPECT_THAT(share_rows(daemons, "large", 14 * megabyte), ends_with(1, "lab", "disk is full"));
  ASSERT_GT(disk.free(), 9 * megabyte);
  expect_working();
}

TEST(Disks, HoldNoPieceOfAnUploadOnceItIsRemoved) {
  const Daemons daemons;
  const std::filesystem::path store = daemons.folder().path("lab/store");
  const auto holds = [&](const std::string& piece) {
    return std::ranges::any_of(std::filesystem::directory_iterator(store), [&](const auto& file) {
      return read_file(file.path()).find(piece) != std::string::npos;
    });
  };
  for (const std::int64_t bytes : {112, 300'000}) {
    ASSERT_EQ(share_rows(daemons, "gone", bytes).status, 0);
    ASSERT_EQ(share_rows(daemons, "kept", 100'000).status, 0);
    const std::string sealed = daemon::Database(store / "tercet.db", "lab")
                                   .column("SELECT sealed FROM vault WHERE item LIKE '%:gone'")
                                   .at(0);
    std::vector<std::string> pieces;
    for (std::size_t at = 0; at + 16 < sealed.size(); at += sealed.size() / 100)
      pieces.push_back(sealed.substr(at, 16));
    ASSERT_GT(std::ranges::count_if(pieces, holds), 90);
    daemons.must("alice", {"datasets", "remove", "alice:gone"});
    EXPECT_EQ(std::ranges::count_if(pieces, holds), 0) << bytes;
  }
}

// One party's store of the first format, with 30 MB that stay and 20 MB that go.
TEST(Disks, LoseWhatIsDeletedFromAnOldStoreThatHasNoRoomToBeWrittenAnew) {
  const Daemons daemons({.start = false});
  daemons.take_stores("store_v1");
  const std::filesystem::path old = daemons.folder().path("lab/store/tercet.db");
  const SmallDisk disk(daemons.folder().path("small"), 150 * megabyte);
  if (!disk.mounted()) GTEST_SKIP() << "this user may not mount a file system";
  const std::string file = disk.path() + "/tercet.db";
  std::filesystem::copy_file(old, file);
  daemon::Database database(file, "lab");
  for (const auto& [letter, size] : {std::pair('k', 30), std::pair('g', 20)}) {
    database.run(
        "INSERT INTO vault VALUES ('j', ?, 0, ?)",
        {std::string(1, letter), daemon::Database::Blob{std::string(size * megabyte, letter)}});
  }
  const auto erase = [&](const char* item) {
    database.transaction([&] { database.run("DELETE FROM vault WHERE item = ?", {item}); });
    database.sweep();
    return read_file(file) + read_file(file + "-wal");
  };
  disk.fill(10 * megabyte);
  const std::string rest = erase("g");
  EXPECT_EQ(rest.find(std::string(64, 'g')), std::string::npos);
  EXPECT_NE(rest.find(std::string(64, 'k')), std::string::npos);
  EXPECT_LT(erase("k").size(), megabyte);
}

TEST(Disks, KeepNoSnapshotOfAJobWhoseDatasetIsRemoved) {
  const Daemons daemons({.settings = "checkpoint_seconds = 0", .allow_all = true});
  daemons.add("lab", "numbers", CountingJob::data);
  Session session = daemons.connect();
  const std::string job = session.submit(CountingJob().job(endless));
  const auto snapshots = [&] {
    return daemon::Database(daemons.folder().path("clinic/store/tercet.db"), "clinic")
        .number("SELECT count(*) FROM vault WHERE job = ?", {job});
  };
  ASSERT_TRUE(eventually([&] { return snapshots() > 0; }));
  daemons.must("lab", {"datasets", "remove", "numbers"});
  EXPECT_THAT([&] { session.wait(job); }, fails_with<InputError>("'lab:numbers'", "removed"));
  EXPECT_TRUE(eventually([&] { return snapshots() == 0; }));
}

TEST(Disks, NeedNoTemporaryFolderForAJobWithLargeSnapshots) {
  Daemons daemons({.settings = "checkpoint_seconds = 0", .allow_all = true, .start = false});
  const SmallDisk temporary(daemons.folder().path("temporary"), 4096);
  if (!temporary.mounted()) GTEST_SKIP() << "this user may not mount a file system";
  for (const int party : {2, 1, 0}) daemons.start(party, {"TMPDIR=" + temporary.path()});
  daemons.await_ready();
  daemons.add("lab", "numbers", CountingJob::data);
  const CountingJob counting;
  const Tensor wide =
      state("wide", broadcast_to(constant(std::vector<std::int64_t>{0}), {100'000}));
  Program step("step");
  step.update(wide, wide + sum(counting.x));
  Program finish("finish");
  finish.reveal("total", sum(wide));
  const std::string file = daemons.folder().path("wide.job");
  Job("wide").feed(counting.x, "lab:numbers").run(step, 2).run(finish).write(file);

  const std::string job = daemons.submit("alice", {file});
  ASSERT_TRUE(eventually([&] {
    return daemons.state("lab", job).starts_with("done") ||
           daemons.process(1).err().find("disk is full") != std::string::npos;
  }));
  ASSERT_THAT(daemons.state("lab", job), ::testing::StartsWith("done"));
  daemons.must("alice", {"jobs", "follow", job});
  EXPECT_EQ(daemons.json("alice", {"jobs", "fetch", job})["outputs"]["total"], 400'000);
}

}  // namespace
}  // namespace mpc::testing
