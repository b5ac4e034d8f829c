#include <fmt/format.h>

#include <filesystem>

#include "cli/commands.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "mpc/cluster/trial_cluster.h"

namespace mpc::cli {

void run_init(const InitArguments& arguments) {
  const std::filesystem::path directory = arguments.directory;
  TrialClusterOptions options{.allow_all = arguments.allow_all};
  if (!arguments.hosts.empty()) options.hosts = arguments.hosts;
  const Cluster cluster = write_trial_cluster(directory, options);

  std::string text;
  for (const Party party : all_parties) {
    const Member& member = cluster[party];
    text += fmt::format("party {}  {}  {}\n", party.number(),
                        printable((directory / member.name / "party.toml").string()),
                        printable(to_string(member.address)));
  }
  write_result(
      fmt::format("{}client   {}\n", text, printable((directory / "client/client.toml").string())));
  warn(
      "whoever ran this command holds every key, and can pose as any party; use this cluster for "
      "trials only");
}

}  // namespace mpc::cli
