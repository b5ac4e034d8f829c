#include "bench/trial_daemons.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "bench/peak_memory.h"
#include "daemon/cluster_client.h"
#include "mpc/cluster/trial_cluster.h"
#include "mpc/session/local/find_program.h"
#include "tercet/error.h"

namespace mpc::bench {
namespace {

// posix_spawn cannot tie a child's life to its parent's. Only system calls come before the exec.
pid_t start_daemon(const std::string& config) {
  const std::string program = find_tercet_program();
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a daemon; check the limit on processes");
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  execlp(program.c_str(), program.c_str(), "party", "--config", config.c_str(), nullptr);
  _exit(EXIT_FAILURE);
}

}  // namespace

TrialDaemons::TrialDaemons(LinkKind link)
    : folder_(std::filesystem::temp_directory_path() / ("tercet-bench-" + new_id())) {
  TrialClusterOptions options{.hosts = {}, .allow_all = true, .link = link};
  for (const ReservedPort& port : ports_) options.hosts.push_back(to_string(port.address()));
  write_trial_cluster(folder_, options);
}

TrialDaemons::~TrialDaemons() {
  for (const pid_t child : children_) kill(child, SIGKILL);
  for (const pid_t child : children_) waitpid(child, nullptr, 0);
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string TrialDaemons::config(Party party) const {
  return folder_ / fmt::format("party{}/party.toml", party.number());
}

void TrialDaemons::start() {
  for (const Party party : {2, 1, 0}) children_.push_back(start_daemon(config(party)));
  daemon::ClusterClient daemons(client_config(), [](const std::string&) {});
  for (int tries = 0; tries < 600; ++tries) {
    if (std::ranges::all_of(daemons.status(), &daemon::PartyStatus::ready)) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  throw Error("the daemons did not start; set TERCET_PROGRAM to the path of the tercet program");
}

std::int64_t TrialDaemons::peak_memory() const {
  std::int64_t most = 0;
  for (const pid_t child : children_) most = std::max(most, peak_memory_of(child));
  return most;
}

}  // namespace mpc::bench
