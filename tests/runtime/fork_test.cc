#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

TEST(Fork, TheChildIsToldToSpawnAndTheParentKeepsItsShares) {
  for (const auto& start : std::vector<std::function<Session()>>{
           [] { return Session::local(); }, [] { return Session::simulate(); },
           [] { return Session::cleartext(); }}) {
    std::optional<Session> session = start();
    const Tensor x = session->share(21);
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      alarm(60);
      const bool told =
          ::testing::Value([&] { session->reveal(x); }, fails_with<InputError>("forked", "spawn"));
      session.reset();
      _exit(told ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(session->reveal(x + x).item(), 42);
  }
}

}  // namespace
}  // namespace mpc::testing
