#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>

#include "mpc/io/atomic_file.h"
#include "mpc/io/share_file.h"
#include "mpc/network/reserved_port.h"
#include "mpc/network/trial_cluster.h"
#include "mpc/runtime/simulation.h"
#include "network/scratch_folder.h"
#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::ElementsAre;
using testing::fails_with;
using Integers = std::vector<std::int64_t>;

const RevealOptions everyone{.to = {0, 1, 2}};

std::string contents(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

std::string write(const fs::path& path, const std::string& bytes) {
  fs::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::set<std::string> listing(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

// One state of each sort. After n steps each holds a value that follows from n exactly.
struct Model {
  Tensor weight = state("weight", constant(Array({2}, {0.5, -1.25})), {.anonymous = true});
  Tensor count = state("count", constant(std::int64_t{1} << 60));
  Tensor rate = public_state("rate", constant(0.1), {0, 1}, {.anonymous = true});

  StateDict states() const { return {{"w", weight}, {"count", count}, {"rate", rate}}; }

  void step(Session& session) const {
    session.run(Program("step")
                    .update(weight, weight + weight)
                    .update(count, count + 1)
                    .update(rate, rate * 0.5));
  }

  void expect_steps(Session& session, int n) const {
    EXPECT_EQ(session.reveal(weight, everyone), Array({2}, {0.5 * (1 << n), -1.25 * (1 << n)}));
    EXPECT_EQ(session.reveal(count, everyone), Array((std::int64_t{1} << 60) + n));
    EXPECT_EQ(session.reveal(rate, everyone), Array(0.1 / (1 << n)));
  }
};

void save_after(int steps, Session& session, const std::string& path) {
  const Model model;
  for (int i = 0; i < steps; ++i) model.step(session);
  session.save(path, {model.states()}, {.metadata = {{"steps", std::to_string(steps)}}});
}

void expect_resumes(int steps, Session& session, const std::string& path) {
  const Metadata metadata{{"steps", std::to_string(steps)}};
  EXPECT_EQ(session.find_checkpoint(path), metadata);
  const Model model;
  EXPECT_EQ(session.load(path, {model.states()}), metadata);
  model.expect_steps(session, steps);
  model.step(session);
  model.expect_steps(session, steps + 1);
}

class Files : public ::testing::Test {
 protected:
  static void save_after(int steps, const std::string& path) {
    Session session = Session::simulate({.seed = 1});
    mpc::save_after(steps, session, path);
  }

  static void expect_resumes(int steps, const std::string& path) {
    Session session = Session::simulate();
    mpc::expect_resumes(steps, session, path);
  }

  // Every party gets the error, keeps its values, and can go on.
  template <class... Parts>
  void expect_load_refused(const Parts&... parts) const {
    simulate_parties([&](Session& session) {
      const Model model;
      EXPECT_THAT([&] { session.load(path_, {model.states()}); }, fails_with<InputError>(parts...));
      EXPECT_THAT([&] { session.find_checkpoint(path_); }, fails_with<InputError>(parts...));
      model.expect_steps(session, 0);
    });
  }

  std::string at(const std::string& name) const { return folder_.path() / name; }

  ScratchFolder folder_;
  std::string path_ = at("run/model");
  std::string second_ = path_ + "/party1.shares";
  Session session_ = Session::simulate();
};
using Checkpoints = Files;

TEST_F(Checkpoints, EachPartyHasOnePrivateFileThatANewSessionResumesFrom) {
  EXPECT_EQ(session_.find_checkpoint(path_), std::nullopt);
  EXPECT_THAT([&] { session_.load(path_, {}); }, fails_with<InputError>("no checkpoint", path_));
  save_after(0, path_);
  expect_resumes(0, path_);
  save_after(2, path_);
  EXPECT_THAT(listing(path_), ElementsAre("party0.shares", "party1.shares", "party2.shares"));
  EXPECT_EQ(fs::status(second_).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  expect_resumes(2, path_);
}

TEST_F(Checkpoints, TheFirstFormatStillOpens) {
  expect_resumes(3, TERCET_SOURCE_DIR "/tests/runtime/checkpoint_v1");
  const Tensor w = state("w", constant(Array({2}, {0, 0})), {.bounds = {-4, 4}});
  session_.load(TERCET_SOURCE_DIR "/tests/runtime/checkpoint_v1/bounded", {{{"w", w}}});
  EXPECT_THAT(session_.reveal(w).values(), ElementsAre(3, -3));
}

TEST_F(Checkpoints, LocalPartiesSaveAndLoad) {
  Session local = Session::local({.names = {"clinic", "lab", "registry"}});
  EXPECT_EQ(local.find_checkpoint(path_), std::nullopt);
  mpc::save_after(1, local, path_);
  expect_resumes(1, path_);
  write(second_, "TERCET");
  EXPECT_THAT([&] { local.find_checkpoint(path_); },
              fails_with<InputError>("party 1 (lab)", second_, "truncated"));
  save_after(3, path_);
  mpc::expect_resumes(3, local, path_);
  const Metadata binary{{"", "\xFF\0"s}};
  local.save(path_, {}, {.metadata = binary});
  EXPECT_EQ(local.find_checkpoint(path_), binary);
}

TEST_F(Checkpoints, JoinedPartiesNeedOnlyTheirOwnFolders) {
  const std::array<ReservedPort, 3> ports;
  TrialClusterOptions options{.hosts = {}};
  for (const ReservedPort& port : ports) options.hosts.push_back(to_string(port.address()));
  write_trial_cluster(at("cluster"), options);
  const auto own = [&](Party party) {
    return at("cluster/party" + std::to_string(party.number()));
  };
  simulate_parties(
      [&](Session& session) { mpc::save_after(2, session, own(*session.party()) + "/saved"); });
  EXPECT_THAT(listing(own(2) + "/saved"), ElementsAre("party2.shares"));
  on_three_threads([&](Party party) {
    Session session = Session::join(own(party) + "/party.toml");
    mpc::expect_resumes(2, session, own(party) + "/saved");
  });
}

TEST_F(Checkpoints, CheckModeGoesOnAfterALoadAndCleartextRefuses) {
  Session saving = Session::simulate({.check = true});
  mpc::save_after(2, saving, path_);
  Session loading = Session::simulate({.check = true});
  Model().step(loading);
  mpc::expect_resumes(2, loading, path_);

  Session clear = Session::cleartext();
  EXPECT_THAT([&] { mpc::save_after(0, clear, at("clear")); }, fails_with<InputError>("cleartext"));
  EXPECT_THAT([&] { clear.load(path_, {Model().states()}); }, fails_with<InputError>("cleartext"));
  EXPECT_FALSE(fs::exists(at("clear")));
}

TEST_F(Checkpoints, AnOptimizerResumesWithExactlyItsSavedValues) {
  struct Training {
    Tensor weight = state("w", constant(Array({3}, {0.3, -2, 1})), {.anonymous = true});
    layers::Adam adam{{weight}, {.rate = 0.1}};
    std::vector<StateDict> parts{{{"w", weight}}, adam.state_dict()};
    Program step = Program("step").update(adam.minimize(sum(square(weight))));

    std::vector<Array> values(Session& session) const {
      std::vector<Array> all;
      for (const StateDict& part : parts) {
        for (const auto& [name, tensor] : part) all.push_back(session.reveal(tensor));
      }
      return all;
    }
  };
  const Training first;
  first.adam.set_rate(session_, 0.05);
  for (int i = 0; i < 2; ++i) session_.run(first.step);
  session_.save(path_, first.parts);

  Session resumed = Session::simulate();
  const Training second;
  resumed.load(path_, second.parts);
  EXPECT_EQ(second.values(resumed), first.values(session_));
  session_.run(first.step);
  resumed.run(second.step);
  EXPECT_THAT(
      resumed.reveal(second.weight).values(),
      ::testing::Pointwise(::testing::DoubleNear(1e-3), session_.reveal(first.weight).values()));
}

TEST_F(Checkpoints, ASubsetLoadsWithoutRunningItsInitialiser) {
  save_after(1, path_);
  const Tensor weight = state("w", input("never fed", {2}, {.owner = 0}), {.anonymous = true});
  const Tensor other = state("w", constant(7.0), {.anonymous = true});
  session_.load(path_, {{{"w", weight}}});
  EXPECT_EQ(session_.reveal(other), Array(7.0));
  EXPECT_THAT(session_.reveal(weight).values(), ElementsAre(1, -2.5));
}

TEST_F(Checkpoints, AnotherModelIsRefusedWithBothTypesAndNothingIsLoaded) {
  save_after(1, path_);
  const Model model;
  const auto loading = [&](const std::string& name, const Tensor& tensor) {
    return [&, name, tensor] { session_.load(path_, {{{"count", model.count}, {name, tensor}}}); };
  };
  const Tensor pair = constant(Array({2}, {0, 0}));
  EXPECT_THAT(loading("v", state("a", pair)),
              fails_with<InputError>("no entry 'v'", "'rate', 'w'"));
  EXPECT_THAT(loading("w", state("a", constant(0.0))),
              fails_with<InputError>("'w'", "secret real[2]", "secret real[]"));
  EXPECT_THAT(loading("w", state("a", constant(Integers{0, 0}))),
              fails_with<InputError>("'w'", "secret real[2]", "secret integer[2]"));
  EXPECT_THAT(loading("w", state("a", pair, {.fraction_bits = 20})),
              fails_with<InputError>("'w'", "20 fraction bits"));
  EXPECT_THAT(loading("w", public_state("a", pair, {0, 1})),
              fails_with<InputError>("public real[2]"));
  EXPECT_THAT(loading("rate", public_state("a", constant(1.0), {0.5, 1})),
              fails_with<InputError>("'rate'", "outside its bounds"));
  EXPECT_THAT(loading("w", model.weight + 1), fails_with<InputError>("'w'", "not a state"));
  EXPECT_THAT(loading("w", session_.share(Array({2}, {0, 0}))), fails_with<InputError>("share"));
  EXPECT_THAT(([&] { session_.save(path_, {model.states(), Model().states()}); }),
              fails_with<InputError>("two parts", "'rate'"));
  model.expect_steps(session_, 0);
}

TEST_F(Checkpoints, ASecretLoadsOnlyWithinTheBoundsThatItWasSavedWith) {
  const Tensor zeros = constant(Array({2}, {0, 0}));
  const auto bounded = [&](const Bounds& bounds) {
    return state("w", zeros, {.anonymous = true, .bounds = bounds});
  };
  session_.save(path_,
                {{{"free", state("free", constant(Array({2}, {3, -3})))},
                  {"held", state("held", constant(Array({2}, {3, -3})), {.bounds = {-4, 4}})}}});
  for (const char* name : {"free", "held"}) {
    const StateDict narrow{{name, bounded({-1, 1})}};
    EXPECT_THAT([&] { session_.load(path_, {narrow}); },
                fails_with<InputError>(name, "outside the bounds"));
  }
  for (const Bounds& bounds : {Bounds(-4, 4), Bounds(-4, 9), Bounds()}) {
    const Tensor w = bounded(bounds);
    session_.load(path_, {{{"held", w}}});
    EXPECT_THAT(session_.reveal(w).values(), ElementsAre(3, -3));
  }
}

TEST_F(Checkpoints, ABadFileIsRefusedByNameAtAllThree) {
  save_after(1, at("other"));
  save_after(1, path_);
  const std::string good = contents(second_);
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
                                     {"a,b\n1,2\n", "not a share file"},
                                     {contents(path_ + "/party2.shares"), "shares of party 2"},
                                     {contents(at("other/party1.shares")), "another run"}}) {
    write(second_, bytes);
    expect_load_refused("party 1", second_, cause);
  }
  fs::remove(second_);
  expect_load_refused(second_, "missing");
}

TEST_F(Checkpoints, NoByteOfAFileCanChangeUnnoticed) {
  save_after(1, path_);
  const std::string good = contents(second_);
  for (std::size_t i = 0; i < good.size(); ++i) {
    std::string flipped = good;
    flipped[i] ^= 1;
    for (const std::string& bytes : {flipped, good.substr(0, i)}) {
      write(second_, bytes);
      EXPECT_THAT([&] { ShareFile(second_, 1).read({"w"}); }, fails_with<InputError>(second_)) << i;
    }
  }
}

TEST_F(Checkpoints, EvenTheFileOfAValuesOwnerHoldsOnlyFreshWords) {
  const Tensor x = session_.share(Integers{7, 7}, {.owner = 1});
  std::set<u64> words{0, 7};
  for (int save = 0; save < 2; ++save) {
    session_.save(path_, {{{"x", x}}});
    const auto shares = std::get<Replicated<u64>>(ShareFile(second_, 1).read({"x"}).at("x"));
    for (const int i : {0, 1}) {
      words.insert({shares.first[i], shares.second[i], shares.first[i] + shares.second[i]});
    }
  }
  EXPECT_EQ(words.size(), 14);
  const Tensor loaded = state("loaded", constant(Integers{0, 0}));
  session_.load(path_, {{{"x", loaded}}});
  EXPECT_EQ(session_.reveal(loaded * loaded), Array(Integers{49, 49}));
}

TEST_F(Checkpoints, PublicValuesMustAgree) {
  save_after(1, path_);
  ShareFile file(second_, 1);
  const auto values = file.read({"count", "w"});
  write_share_file(second_, file.header(),
                   std::vector<StoredValue>{values.at("count"), Array(0.25), values.at("w")});
  simulate_parties([&](Session& session) {
    EXPECT_THAT([&] { session.load(path_, {Model().states()}); },
                fails_with<InputError>(second_, "other public values"));
    const Metadata own{{"epoch", session.party() == 2 ? "4" : "3"}};
    EXPECT_THAT([&] { session.save(path_, {}, {.metadata = own}); },
                fails_with<PeerError>("'epoch' = '3'", "'epoch' = '4'"));
    Model().expect_steps(session, 0);
  });
}

TEST_F(Checkpoints, AFailedSaveAtOnePartyKeepsTheLastCheckpointAndTheSession) {
  save_after(1, path_);
  const auto expect_refused = [&](const std::string& last_path, const char* cause) {
    simulate_parties([&](Session& session) {
      const std::string& path = session.party() == 2 ? last_path : path_;
      EXPECT_THAT([&] { mpc::save_after(0, session, path); },
                  fails_with<InputError>("party 2", cause));
      Model().expect_steps(session, 0);
    });
  };
  expect_refused(write(at("file"), "") + "/model", "Not a directory");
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
  const Model model;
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
      write(path_ + name + ".pending.tercet-partial", "TERC");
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

TEST_F(Files, OnlyTheRecipientWritesSafetensors) {
  simulate_parties([&](Session& session) {
    const Model model;
    model.step(session);
    const std::string path = at(std::to_string(session.party()->number()));
    EXPECT_THAT([&] { session.reveal_safetensors(folder_.path(), model.states(), 1); },
                fails_with<InputError>(session.party() == 1 ? "regular file" : "party 1"));
    for (const char* name : {"__metadata__", "\xFF"}) {
      EXPECT_THAT([&] { session.reveal_safetensors(path, {{name, model.weight}}, 1); },
                  fails_with<InputError>("cannot have a tensor named"));
    }
    session.reveal_safetensors(path, model.states(), 1);
  });
  EXPECT_THAT(listing(folder_.path()), ElementsAre("1"));
  EXPECT_EQ(
      read_safetensors(at("1")),
      (std::map<std::string, Array>{
          {"w", Array({2}, {1, -2.5})}, {"count", (std::int64_t{1} << 60) + 1}, {"rate", 0.05}}));
}

TEST_F(Files, ArrayAndCsvFilesFeedAnInputWithTheSameRows) {
  const std::string idx = write(at("a.csv"), "\0\0\x08\3\0\0\0\2\0\0\0\2\0\0\0\1\0\2\4\xFF"s);
  const std::string csv = write(at("b.npy"), "a,b\n0,2\n4,255\n");
  Session local = Session::local();
  for (Session* session : {&session_, &local}) {
    for (const std::string& path : {idx, csv}) {
      const Tensor x = input("x", {2, 1, 2}, {.owner = 1, .bounds = {0, 128}});
      session->feed(x, File{.path = path, .scale = 0.5});
      EXPECT_EQ(session->reveal(x), Array({2, 1, 2}, {0, 1, 2, 127.5}));
      EXPECT_THAT([&] { session->feed(x, path); },
                  fails_with<InputError>(path, "outside its bounds"));
      const Tensor whole = input("whole", {2, 2}, {.owner = 2, .kind = Kind::integer});
      session->feed(whole, path);
      EXPECT_EQ(session->reveal(whole), Array({2, 2}, Integers{0, 2, 4, 255}));
    }
  }
}

TEST_F(Files, AFileThatDoesNotSuitItsInputIsRefused) {
  // Only a header: the shape is refused before any data is read.
  const std::string idx = write(at("a"), "\0\0\x08\2\0\0\0\2\0\0\0\2"s);
  const auto feeding = [&](const Shape& shape, Kind kind, const File& file) {
    return [=, this] { session_.feed(input("x", shape, {.owner = 0, .kind = kind}), file); };
  };
  EXPECT_THAT(feeding({4, 1}, Kind::real, {idx}), fails_with<ShapeError>(idx, "[4, 1]", "[2, 2]"));
  EXPECT_THAT(feeding({2, 2}, Kind::real, {idx}), fails_with<InputError>(idx, "truncated"));
  EXPECT_THAT(feeding({2, 2}, Kind::real, {idx, {"a"}}), fails_with<InputError>("named columns"));
  EXPECT_THAT(feeding({2, 2}, Kind::real, {idx, {}, 0}), fails_with<InputError>("1.0 / 255"));
  EXPECT_THAT(feeding({2, 2}, Kind::integer, {idx, {}, 2}), fails_with<InputError>("integers"));
}

}  // namespace
}  // namespace mpc
