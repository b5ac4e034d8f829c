#include "cli/process.h"
#include "support/files.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace mpc {

Process::Process(const std::vector<std::string>& words) {
  std::vector<std::string> command{
      "env", "-C", home_.path(), "HOME=" + home_.path(), "TMPDIR=" + home_.path(), "LC_ALL=C"};
  command.insert(command.end(), words.begin(), words.end());
  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const std::string out_path = streams_.write("out", "");
  const std::string err_path = streams_.write("err", "");
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out_path.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err_path.c_str(), O_WRONLY, 0);
  // A test run in the background inherits an ignored SIGINT, which a user's terminal would not.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  posix_spawnattr_setsigdefault(&attributes, &interrupt);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawnp(&id_, "env", &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start env");
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::vector<pid_t> Process::children() const {
  std::vector<pid_t> ids;
  for (const auto& thread :
       std::filesystem::directory_iterator("/proc/" + std::to_string(id_) + "/task")) {
    std::ifstream list(thread.path() / "children");
    for (pid_t child = 0; list >> child;) ids.push_back(child);
  }
  return ids;
}

std::string Process::err() const { return read_file(streams_.path("err")); }

bool Process::left_files() const { return !std::filesystem::is_empty(home_.path()); }

Outcome Process::wait() {
  int status = 0;
  if (!eventually([&] { return waitpid(id_, &status, WNOHANG) == id_; })) {
    throw std::runtime_error("the process did not end; it wrote: " + err());
  }
  id_ = 0;
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = read_file(streams_.path("out")),
          .err = err()};
}

Outcome tercet(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), TERCET_BINARY);
  return Process(arguments).wait();
}

bool is_running(pid_t id) {
  const std::string status = read_file("/proc/" + std::to_string(id) + "/status");
  return !status.empty() && status.find("State:\tZ") == std::string::npos;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(10);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace mpc
