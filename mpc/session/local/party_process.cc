#include "mpc/session/local/party_process.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>
#include <vector>

#include "tercet/error.h"

namespace mpc {
namespace {

// Set in each child. Were TERCET_PROGRAM to name a program that itself starts a local session, the
// processes would otherwise multiply without end.
constexpr const char* child_marker = "TERCET_LOCAL_PARTY";

pid_t spawn(std::string program, const Lifeline& lifeline) {
  if (std::getenv(child_marker) != nullptr) {
    throw InputError(
        "this program was started in place of tercet; set TERCET_PROGRAM to the tercet program");
  }
  std::string command = "local-party";
  const std::array<char*, 3> arguments{program.data(), command.data(), nullptr};
  std::string marker = fmt::format("{}=1", child_marker);
  std::vector<char*> environment{marker.data()};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // In a group of its own it gets no Ctrl-C, which is for the parent to act on or to survive.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t id = 0;
  int error =
      posix_spawn_file_actions_adddup2(&files, lifeline.descriptor(), Lifeline::child_descriptor);
  if (error == 0) {
    error = posix_spawnp(&id, program.c_str(), &files, &attributes, arguments.data(),
                         environment.data());
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw InputError(
        fmt::format("cannot start the parties with {}: {}; set TERCET_PROGRAM to the path of the "
                    "tercet program",
                    program, std::generic_category().message(error)));
  }
  return id;
}

}  // namespace

PartyProcess::PartyProcess(const std::string& program, std::pair<Lifeline, Lifeline> ends)
    : lifeline_(std::move(ends.first)), id_(spawn(program, ends.second)) {}

// A child has nothing to save, and may be stopped and so deaf to its lifeline.
PartyProcess::~PartyProcess() {
  if (reap(WNOHANG)) return;
  kill(id_, SIGKILL);
  reap(0);
}

std::string PartyProcess::fate() {
  // A dying process closes its sockets a moment before it can be reaped.
  for (int tries = 0; tries < 100 && !reap(WNOHANG); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  if (!reaped_) return "its process does not answer";
  if (!status_) return "its process ended";
  if (WIFEXITED(*status_)) {
    return fmt::format("its process exited with status {}", WEXITSTATUS(*status_));
  }
  if (WTERMSIG(*status_) == SIGKILL) return "its process was killed, perhaps for lack of memory";
  return fmt::format("its process was ended by signal {}", WTERMSIG(*status_));
}

bool PartyProcess::reap(int flags) {
  while (!reaped_) {
    int status = 0;
    const pid_t result = waitpid(id_, &status, flags);
    if (result == 0) break;
    if (result == id_) status_ = status;
    // ECHILD means that the host program has reaped it, and the id may be another's by now.
    reaped_ = result == id_ || errno != EINTR;
  }
  return reaped_;
}

}  // namespace mpc
