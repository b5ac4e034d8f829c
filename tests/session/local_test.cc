#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <numeric>
#include <thread>

#include "cli/process.h"
#include "support/link_kinds.h"
#include "support/scratch_folder.h"
#include "tercet/tercet.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// This thread's children, oldest first, zombies included.
std::vector<pid_t> children() {
  std::ifstream list("/proc/thread-self/children");
  return {std::istream_iterator<pid_t>(list), {}};
}

class LocalLinks : public testing::TestWithParam<LinkKind> {
 protected:
  static Session named_session() {
    return Session::local({.names = {"clinic", "lab", "registry"}, .link = GetParam()});
  }
};
INSTANTIATE_FOR_EACH_LINK(LocalLinks);

Program squaring(Session& session, std::size_t size) {
  const Tensor x = session.share(std::vector<std::int64_t>(size, 3), {.bounds = {0, 3}});
  Program program("squares");
  program.reveal("total", sum(x * x * x * x));
  return program;
}

TEST_P(LocalLinks, ComputesOnTheInputsOfTwoOwners) {
  Session session = named_session();
  const Tensor x =
      session.share(std::vector<double>{1.5, -2, 3}, {.owner = 0, .fraction_bits = 16});
  const Tensor y = session.share(std::vector<std::int64_t>{4, 5, -6}, {.owner = 2});
  EXPECT_THAT(session.reveal(x * y).values(), ElementsAre(6, -10, -18));
  EXPECT_EQ(session.reveal(sum(y * y), {.to = {1}}), Array(77));
  EXPECT_GT(session.cost().bytes, 0);
}

TEST(LocalSession, ProfilesEachOpOnRequest) {
  Session session = Session::local();
  const Program program = squaring(session, 10);
  const Profile profile = session.run(program, {.profile = true}).profile();
  std::vector<std::int64_t> bytes;
  bytes.reserve(profile.ops.size());
  for (const Profile::Op& op : profile.ops) bytes.push_back(op.cost.bytes);
  // The last product is summed before it is reshared.
  EXPECT_THAT(bytes, ElementsAre(0, 240, 240, 0, 24));
  EXPECT_EQ(profile.ops[1].cost.rounds, 1);
  EXPECT_GT(profile.ops[1].cost.seconds, 0);
  EXPECT_EQ(profile.total.bytes, program.explain().fast.bytes);
}

TEST(LocalSession, CarriesEmptyTensorsAndPartiesOfOneName) {
  Session session = Session::local({.names = {"data", "data", "data"}});
  const Array empty({0, 3}, {});
  EXPECT_EQ(session.reveal(session.share(empty, {.fraction_bits = 16})), empty);
}

TEST(LocalSession, A600MegabyteTensorArrivesWhole) {
  std::vector<std::int64_t> values(75'000'000);
  std::iota(values.begin(), values.end(), -1000);
  const Shape shape{std::ssize(values)};
  const Array sent(shape, std::move(values));
  Session session = Session::local();
  EXPECT_TRUE(session.reveal(session.share(sent, {.owner = 1, .fraction_bits = 16}), {.to = {2}}) ==
              sent);
}

TEST(LocalSession, CarriesAGraphAndAResultOfManyChunks) {
  std::vector<std::int64_t> values(1'000'003);
  std::iota(values.begin(), values.end(), 0);
  Session session = Session::local();
  const Array result = session.reveal(session.share(7) + constant(values));
  std::iota(values.begin(), values.end(), 7);
  EXPECT_TRUE(result == Array(values));
}

TEST(LocalSession, RunsMoreProgramsInTurnThanThePartiesKeep) {
  Session session = Session::local();
  const Tensor x = session.share(1000);
  for (int pass = 0; pass < 2; ++pass) {
    for (int i = 0; i < 40; ++i) {
      ASSERT_EQ(session.reveal(x + i), Array(1000 + i));
      ASSERT_EQ(session.reveal(x), Array(1000));
    }
  }
}

TEST(LocalSession, AFileErrorComesBackAndTheSessionGoesOn) {
  const ScratchFolder folder;
  std::ofstream(folder.path() / "good.csv") << "a\n1\n2\n";
  std::ofstream(folder.path() / "bad.csv") << "a\n1\ntwo\n";
  Session session = Session::local();
  const Tensor x = input("x", {2, 1}, {.owner = 1, .fraction_bits = 16});
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());  // After the children have started.
  EXPECT_THAT([&] { session.feed(x, "bad.csv"); }, ThrowsMessage<InputError>(HasSubstr("bad.csv")));
  session.feed(x, "good.csv");
  fs::current_path(before);
  EXPECT_EQ(session.reveal(sum(x)).item(), 3);
}

TEST_P(LocalLinks, LeavesNoChildAndPrintsNothing) {
  testing::internal::CaptureStderr();
  {
    const Session session = named_session();
    EXPECT_EQ(children().size(), 3);
  }
  EXPECT_THAT(children(), IsEmpty());
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_P(LocalLinks, APartyKilledDuringARunIsNamedByEveryLaterCall) {
  {
    Session session = named_session();
    const Program program = squaring(session, 100'000);
    session.run(program);
    const std::jthread killer([victim = children().at(1)] {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      kill(victim, SIGKILL);
    });
    const auto keep_running = [&] {
      for (int i = 0; i < 100'000; ++i) session.run(program);
    };
    EXPECT_THAT(keep_running, ThrowsMessage<PeerError>(HasSubstr("party 1 (lab)")));
    EXPECT_THAT([&] { session.run(program); },
                ThrowsMessage<PeerError>(HasSubstr("party 1 (lab): its process was killed")));
  }
  EXPECT_THAT(children(), IsEmpty());
}

TEST_P(LocalLinks, AStoppedPartyIsNamedAndStillReaped) {
  {
    Session session = named_session();
    kill(children().at(2), SIGSTOP);
    // Too much for the socket's buffer, so a write is stuck too.
    EXPECT_THAT(
        [&] { session.share(std::vector<double>(8'000'000), {.owner = 2, .fraction_bits = 16}); },
        ThrowsMessage<PeerError>(
            AllOf(HasSubstr("party 2 (registry)"), HasSubstr("does not answer"))));
  }
  EXPECT_THAT(children(), IsEmpty());
}

TEST(LocalSession, TheChildrenOfAKilledProgramExitQuietly) {
  Process program({ENDLESS_SESSION, "local"});
  ASSERT_TRUE(eventually([&] { return program.err() == "running\n"; })) << program.err();
  const std::vector<pid_t> parties = program.children();
  ASSERT_EQ(parties.size(), 3);
  kill(program.id(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return std::ranges::none_of(parties, is_running); }));
  EXPECT_EQ(program.err(), "running\n");
  EXPECT_FALSE(program.left_files());
}

TEST(LocalSession, SaysWhatIsWrongWithTheChosenProgram) {
  const auto failure_with = [](const std::string& program) {
    return Process({"TERCET_PROGRAM=" + program, ENDLESS_SESSION, "local"}).wait().err;
  };
  EXPECT_THAT(failure_with("/no/such/tercet"),
              AllOf(HasSubstr("cannot start the parties with /no/such/tercet"),
                    HasSubstr("TERCET_PROGRAM")));
  EXPECT_THAT(failure_with("false"), HasSubstr("party 0 did not start from false: its process "
                                               "exited with status 1"));
  EXPECT_THAT(failure_with(ENDLESS_SESSION), HasSubstr("started in place of tercet"));
}

}  // namespace
}  // namespace mpc
