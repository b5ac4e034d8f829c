#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

// Whether a forked child is refused `use`, and can then end its copy of the session.
bool child_is_told_to_spawn(std::optional<Session>& session, const std::function<void()>& use) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool told = ::testing::Value(use, fails_with<InputError>("forked", "spawn"));
    session.reset();
    _exit(told ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

TEST(Fork, TheChildIsToldToSpawnAndTheParentKeepsItsShares) {
  for (const auto& start : std::vector<std::function<Session()>>{
           [] { return Session::local(); }, [] { return Session::simulate(); },
           [] { return Session::cleartext(); }}) {
    std::optional<Session> session = start();
    const Tensor x = session->share(21);
    EXPECT_TRUE(child_is_told_to_spawn(session, [&] { session->reveal(x); }));
    EXPECT_EQ(session->reveal(x + x).item(), 42);
  }
}

TEST(Fork, AChildCannotOpenLinksBesideThoseThatItInherited) {
  std::optional<Session> session = Session::local();
  const Tensor x = session->share(21);
  EXPECT_TRUE(child_is_told_to_spawn(session, [] { Session::local(); }));
  EXPECT_EQ(session->reveal(x + x).item(), 42);
}

}  // namespace
}  // namespace mpc::testing
