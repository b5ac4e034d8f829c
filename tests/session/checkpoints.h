#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <string>

#include "support/errors.h"
#include "support/scratch_folder.h"
#include "tercet/tercet.h"

namespace mpc {

inline std::set<std::string> listing(const std::filesystem::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.insert(entry.path().filename());
  return names;
}

// One state of each sort. After n steps each holds a value that follows from n exactly.
struct SavedModel {
  Tensor weight =
      state("weight", constant(Array({2}, {0.5, -1.25})), {.fraction_bits = 16, .anonymous = true});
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
    const RevealOptions everyone{.to = {0, 1, 2}};
    EXPECT_EQ(session.reveal(weight, everyone), Array({2}, {0.5 * (1 << n), -1.25 * (1 << n)}));
    EXPECT_EQ(session.reveal(count, everyone), Array((std::int64_t{1} << 60) + n));
    EXPECT_EQ(session.reveal(rate, everyone), Array(0.1 / (1 << n)));
  }
};

inline void save_after(int steps, Session& session, const std::string& path) {
  const SavedModel model;
  for (int i = 0; i < steps; ++i) model.step(session);
  session.save(path, {model.states()}, {.metadata = {{"steps", std::to_string(steps)}}});
}

inline void expect_resumes(int steps, Session& session, const std::string& path) {
  const Metadata metadata{{"steps", std::to_string(steps)}};
  EXPECT_EQ(session.find_checkpoint(path), metadata);
  const SavedModel model;
  EXPECT_EQ(session.load(path, {model.states()}), metadata);
  model.expect_steps(session, steps);
  model.step(session);
  model.expect_steps(session, steps + 1);
}

class Checkpoints : public ::testing::Test {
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
      const SavedModel model;
      EXPECT_THAT([&] { session.load(path_, {model.states()}); },
                  testing::fails_with<InputError>(parts...));
      EXPECT_THAT([&] { session.find_checkpoint(path_); },
                  testing::fails_with<InputError>(parts...));
      model.expect_steps(session, 0);
    });
  }

  std::string at(const std::string& name) const { return folder_.path() / name; }

  ScratchFolder folder_;
  std::string path_ = at("run/model");
  std::string second_ = path_ + "/party1.shares";
  Session session_ = Session::simulate();
};

}  // namespace mpc
