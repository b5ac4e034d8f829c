#include "mpc/cluster/trial_cluster.h"
#include "mpc/io/shares/share_file.h"
#include "mpc/network/reserved_port.h"
#include "mpc/session/simulation.h"
#include "session/checkpoints.h"
#include "support/files.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::ElementsAre;
using testing::fails_with;
using Integers = std::vector<std::int64_t>;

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
  expect_resumes(3, TERCET_SOURCE_DIR "/tests/session/checkpoint_v1");
  const Tensor w = state("w", constant(Array({2}, {0, 0})), {.bounds = {-4, 4}});
  session_.load(TERCET_SOURCE_DIR "/tests/session/checkpoint_v1/bounded", {{{"w", w}}});
  EXPECT_THAT(session_.reveal(w).values(), ElementsAre(3, -3));
}

TEST_F(Checkpoints, LocalPartiesSaveAndLoad) {
  Session local = Session::local({.names = {"clinic", "lab", "registry"}});
  EXPECT_EQ(local.find_checkpoint(path_), std::nullopt);
  mpc::save_after(1, local, path_);
  expect_resumes(1, path_);
  replace_with(second_, "TERCET");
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
  SavedModel().step(loading);
  mpc::expect_resumes(2, loading, path_);

  Session clear = Session::cleartext();
  EXPECT_THAT([&] { mpc::save_after(0, clear, at("clear")); }, fails_with<InputError>("cleartext"));
  EXPECT_THAT([&] { clear.load(path_, {SavedModel().states()}); },
              fails_with<InputError>("cleartext"));
  EXPECT_FALSE(fs::exists(at("clear")));
}

TEST_F(Checkpoints, AnOptimizerResumesWithExactlyItsSavedValues) {
  struct Training {
    Tensor weight =
        state("w", constant(Array({3}, {0.3, -2, 1})), {.fraction_bits = 16, .anonymous = true});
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
  const Tensor weight =
      state("w", input("never fed", {2}, {.owner = 0, .fraction_bits = 16}), {.anonymous = true});
  const Tensor other = state("w", constant(7.0), {.fraction_bits = 16, .anonymous = true});
  session_.load(path_, {{{"w", weight}}});
  EXPECT_EQ(session_.reveal(other), Array(7.0));
  EXPECT_THAT(session_.reveal(weight).values(), ElementsAre(1, -2.5));
}

TEST_F(Checkpoints, AnotherModelIsRefusedWithBothTypesAndNothingIsLoaded) {
  save_after(1, path_);
  const SavedModel model;
  const auto loading = [&](const std::string& name, const Tensor& tensor) {
    return [&, name, tensor] { session_.load(path_, {{{"count", model.count}, {name, tensor}}}); };
  };
  const Tensor pair = constant(Array({2}, {0, 0}));
  EXPECT_THAT(loading("v", state("a", pair)),
              fails_with<InputError>("no entry 'v'", "'rate', 'w'"));
  EXPECT_THAT(loading("w", state("a", constant(0.0), {.fraction_bits = 16})),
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
  EXPECT_THAT(loading("w", session_.share(Array({2}, {0, 0}), {.fraction_bits = 16})),
              fails_with<InputError>("share"));
  EXPECT_THAT(([&] { session_.save(path_, {model.states(), SavedModel().states()}); }),
              fails_with<InputError>("two parts", "'rate'"));
  model.expect_steps(session_, 0);
}

TEST_F(Checkpoints, ASecretLoadsOnlyWithinTheBoundsThatItWasSavedWith) {
  const Tensor zeros = constant(Array({2}, {0, 0}));
  const auto bounded = [&](const Bounds& bounds) {
    return state("w", zeros, {.fraction_bits = 16, .anonymous = true, .bounds = bounds});
  };
  session_.save(path_,
                {{{"free", state("free", constant(Array({2}, {3, -3})), {.fraction_bits = 16})},
                  {"held", state("held", constant(Array({2}, {3, -3})),
                                 {.fraction_bits = 16, .bounds = {-4, 4}})}}});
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

TEST_F(Checkpoints, EvenTheFileOfAValuesOwnerHoldsOnlyFreshWords) {
  const Tensor x = session_.share(Integers{7, 7}, {.owner = 1, .fraction_bits = 16});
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

TEST_F(Checkpoints, OnlyTheRecipientWritesSafetensors) {
  simulate_parties([&](Session& session) {
    const SavedModel model;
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

}  // namespace
}  // namespace mpc
