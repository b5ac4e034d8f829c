// Damaged files, failed saves and crashes.
#include <sys/resource.h>

#include <csignal>

#include "mpc/io/atomic_file.h"
#include "mpc/io/shares/share_file.h"
#include "mpc/session/simulation.h"
#include "session/checkpoints.h"
#include "support/files.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;
using testing::fails_with;

TEST_F(Checkpoints, ABadFileIsRefusedByNameAtAllThree) {
  save_after(1, at("other"));
  save_after(1, path_);
  const std::string good = read_file(second_);
  const auto changed = [&](std::size_t position, int by) {
    std::string bytes = good;
    bytes[position] = static_cast<char>(bytes[position] + by);
    return bytes;
  };
  for (const auto& [bytes, cause] : {std::pair{good.substr(0, good.size() - 1), "truncated"},
                                     {"", "truncated"},
                                     {good + "x", "corrupt"},
                                     {changed(30, 1), "header fails the checksum"},
                                     {changed(good.size() - 40, 1), "data fails the checksum"},
                                     {changed(8, 1), "format version 2"},
                                     {changed(8, 3), "format version 4"},
                                     {"a,b\n1,2\n", "not a share file"},
                                     {read_file(path_ + "/party2.shares"), "shares of party 2"},
                                     {read_file(at("other/party1.shares")), "another run"}}) {
    replace_with(second_, bytes);
    expect_load_refused("party 1", second_, cause);
  }
  fs::remove(second_);
  expect_load_refused(second_, "missing");
}

TEST_F(Checkpoints, NoByteOfAFileCanChangeUnnoticed) {
  save_after(1, path_);
  const std::string good = read_file(second_);
  for (std::size_t i = 0; i < good.size(); ++i) {
    std::string flipped = good;
    flipped[i] ^= 1;
    for (const std::string& bytes : {flipped, good.substr(0, i)}) {
      replace_with(second_, bytes);
      EXPECT_THAT([&] { ShareFile(second_, 1).read({"w"}); }, fails_with<InputError>(second_)) << i;
    }
  }
}

TEST_F(Checkpoints, PublicValuesMustAgree) {
  save_after(1, path_);
  ShareFile file(second_, 1);
  const auto values = file.read({"count", "w"});
  write_share_file(second_, file.header(),
                   std::vector<StoredValue>{values.at("count"), Array(0.25), values.at("w")});
  simulate_parties([&](Session& session) {
    EXPECT_THAT([&] { session.load(path_, {SavedModel().states()}); },
                fails_with<InputError>(second_, "other public values"));
    const Metadata own{{"epoch", session.party() == 2 ? "4" : "3"}};
    EXPECT_THAT([&] { session.save(path_, {}, {.metadata = own}); },
                fails_with<PeerError>("the parties differ", "the text of the metadata"));
    SavedModel().expect_steps(session, 0);
  });
}

TEST_F(Checkpoints, AFailedSaveAtOnePartyKeepsTheLastCheckpointAndTheSession) {
  save_after(1, path_);
  const auto expect_refused = [&](const std::string& last_path, const char* cause) {
    simulate_parties([&](Session& session) {
      const std::string& path = session.party() == 2 ? last_path : path_;
      EXPECT_THAT([&] { mpc::save_after(0, session, path); },
                  fails_with<InputError>("party 2", cause));
      SavedModel().expect_steps(session, 0);
    });
  };
  expect_refused(replace_with(at("file"), "") + "/model", "Not a directory");
  expect_refused("", "empty");
  {
    const WriteLock other_session(path_ + "/party2.lock");
    expect_refused(path_, "another session");
  }
  fs::create_directory(path_ + "/party2.pending");
  expect_refused(path_, "party2.pending");
  fs::remove(path_ + "/party2.pending");
  EXPECT_EQ(listing(path_).size(), 3);
  expect_resumes(1, path_);
}

TEST_F(Checkpoints, RunningOutOfRoomKeepsTheLastCheckpoint) {
  save_after(1, path_);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::string message;
  setrlimit(RLIMIT_FSIZE, &small);
  try {
    save_after(2, path_);
  } catch (const InputError& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, ::testing::HasSubstr("make room"));
  EXPECT_EQ(listing(path_).size(), 3);
  expect_resumes(1, path_);
}

// A party that dies in place of its n-th message.
class Dying final : public Transport {
 public:
  Dying(std::unique_ptr<Transport> inner, int sends) : inner_(std::move(inner)), sends_(sends) {}

  Party self() const override { return inner_->self(); }
  std::string describe(Party party) const override { return inner_->describe(party); }
  void send(Party to, Buffer<std::byte> frame) override {
    if (sends_-- == 0) throw PeerError("killed");
    inner_->send(to, std::move(frame));
  }
  void receive(Party from, std::span<std::byte> into) override { inner_->receive(from, into); }
  void drain() override { inner_->drain(); }
  void abort(const std::string& reason) noexcept override { inner_->abort(reason); }

 private:
  std::unique_ptr<Transport> inner_;
  int sends_;
};

TEST_F(Checkpoints, APartyThatDiesAtAnyMessageLeavesAWholeCheckpoint) {
  std::optional<std::pair<int, int>> death;
  Session session = simulate_with({}, [&] {
    std::array<std::unique_ptr<Transport>, 3> ends = memory_network();
    if (death)
      ends[death->first] = std::make_unique<Dying>(std::move(ends[death->first]), death->second);
    return ends;
  });
  const SavedModel model;
  session.save(path_, {model.states()}, {.metadata = {{"steps", "0"}}});
  int saved = 0;
  for (int steps = 1; steps <= 18; ++steps) {
    model.step(session);
    death = {steps % 3, (steps - 1) / 3};
    const SaveOptions options{.metadata = {{"steps", std::to_string(steps)}}};
    EXPECT_THROW(session.save(path_, {model.states()}, options), PeerError);
    death.reset();
    const int found = std::stoi(session.find_checkpoint(path_).value().at("steps"));
    EXPECT_THAT(found, ::testing::AnyOf(saved, steps));
    expect_resumes(saved = found, path_);
  }
  EXPECT_EQ(saved, 18);
}

TEST_F(Checkpoints, WhateverACrashLeavesLoadsAndSurvivesAFailedSave) {
  save_after(1, at("old"));
  save_after(2, at("new"));
  // For each party: 0 before it writes, 1 with its pending file, 2 once it has confirmed.
  for (const std::string stages : {"100", "011", "111", "211", "121", "122", "221"}) {
    fs::remove_all(at("run"));
    fs::create_directories(path_);
    for (int party = 0; party < 3; ++party) {
      const std::string name = "/party" + std::to_string(party);
      fs::copy(at(stages[party] == '2' ? "new" : "old") + name + ".shares", path_);
      if (stages[party] == '1') fs::copy(at("new") + name + ".shares", path_ + name + ".pending");
      replace_with(path_ + name + ".pending.tercet-partial", "TERC");
    }
    const int steps = stages.find('0') == std::string::npos ? 2 : 1;
    expect_resumes(steps, path_);

    const fs::path obstacle = path_ + "/party2.pending.tercet-partial";
    fs::remove(obstacle);
    fs::create_directory(obstacle);
    EXPECT_THROW(save_after(3, path_), InputError);
    expect_resumes(steps, path_);
    fs::remove(obstacle);
    save_after(3, path_);
    EXPECT_EQ(listing(path_).size(), 3);
  }
}

TEST_F(Checkpoints, AFirstSaveThatWasNeverCompletedIsNoCheckpoint) {
  save_after(1, at("new"));
  fs::create_directories(path_);
  fs::copy(at("new/party1.shares"), path_ + "/party1.pending");
  EXPECT_EQ(session_.find_checkpoint(path_), std::nullopt);
}

}  // namespace
}  // namespace mpc
