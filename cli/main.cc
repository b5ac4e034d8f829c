#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <new>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

#include "bench/workloads.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/daemon_commands.h"
#include "cli/data_commands.h"
#include "cli/federated_commands.h"
#include "cli/options.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "mpc/cluster/core_dumps.h"
#include "mpc/session/local/local_party.h"
#include "tercet/error.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace mpc::cli {
namespace {

constexpr int done = 0;
constexpr int failed = 1;
constexpr int bad_input = 2;

void add_bench(CLI::App& app, BenchArguments& arguments) {
  CLI::App& command = *app.add_subcommand("bench", "Time and check standard workloads");
  command.add_option("NAME", arguments.names, "The workloads to run; by default all");
  command.add_option("--size", arguments.size, "The size of each workload")
      ->type_name("N")
      ->check(CLI::Number.description(""));
  command.add_flag("--wide-area", arguments.wide_area,
                   "Link the parties with a round trip of 40 ms and 350 Mbit/s");
  command
      .add_option("--link", arguments.link, "What carries the parties' messages; by default grpc")
      ->check(CLI::IsMember({"grpc", "direct"}));
  add_json(command, arguments.json);
  std::string footer = "Workloads:\n";
  for (const bench::Workload& workload : bench::workloads()) {
    footer += fmt::format("  {:<10} {} (N = {})\n", workload.name, workload.work,
                          format_count(workload.default_size));
  }
  command.footer(footer +
                 "\nExamples:\n  tercet bench\n  tercet bench mul mse --size 10000 --json");
  command.callback([&] { run_bench(arguments); });
}

// Later releases of CLI11 would break the examples' lines.
void keep_footers(auto& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); })
    formatter.enable_footer_formatting(false);
}

void parse_and_run(std::span<char*> words) {
  CLI::App app("Three parties compute on their joint data, and none sees the others'.", "tercet");
  keep_footers(*app.get_formatter());
  app.set_version_flag("--version", "tercet " TERCET_VERSION);
  app.require_subcommand(0, 1);
  BenchArguments bench_arguments;
  add_data_commands(app, false);
  add_bench(app, bench_arguments);
  add_setup_commands(app);
  add_daemon_commands(app);
  add_federated_commands(app);
  add_completion(app);
  app.footer(
      "Examples:\n"
      "  tercet describe examples/diabetes_keyed/*.csv --key id --by sex\n"
      "  tercet train examples/diabetes/*.csv --label progression --model linear\n"
      "  tercet bench mul\n"
      "  tercet train --help\n\n"
      "Exit status: 0 done, 1 failed, 2 bad usage or input.");
  try {
    app.parse(static_cast<int>(words.size()), words.data());
    if (app.get_subcommands().empty()) throw CLI::RequiredError("a command");
  } catch (const CLI::Success& request) {
    std::ostringstream help_or_version;
    app.exit(request, help_or_version);
    write_result(help_or_version.str());
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    throw InputError(fmt::format("{}; see 'tercet {}--help'", error.what(),
                                 commands.empty() ? "" : commands.front()->get_name() + " "));
  }
}

int report(std::string_view message, int status) {
  write_note(fmt::format("tercet: {}\n", printable(with_flags(std::string(message)))));
  return status;
}

int run(std::span<char*> words) {
#ifdef __GLIBC__
  // Any of gRPC's threads may read a link, and each would keep a heap as large as its busiest
  // moment.
  mallopt(M_ARENA_MAX, 1);
#endif
  try {
    if (words.size() > 1 && std::string_view(words[1]) == "local-party") return serve_local_party();
    forbid_core_dumps();
    prepare_standard_streams();
    parse_and_run(words);
    return done;
  } catch (const InputError& error) {
    return report(error.what(), bad_input);
  } catch (const ShapeError& error) {
    return report(error.what(), bad_input);
  } catch (const LimitError& error) {
    return report(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return report("out of memory; use less data or a smaller --size", failed);
  } catch (const std::exception& error) {
    return report(error.what(), failed);
  }
}

}  // namespace
}  // namespace mpc::cli

int main(int argc, char** argv) { return mpc::cli::run({argv, static_cast<std::size_t>(argc)}); }
