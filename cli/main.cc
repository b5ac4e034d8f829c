#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <new>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

#include "bench/workloads.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "mpc/runtime/service/local_party.h"
#include "tercet/error.h"

namespace mpc::cli {
namespace {

constexpr int done = 0;
constexpr int failed = 1;
constexpr int bad_input = 2;

void add_train(CLI::App& app, TrainArguments& arguments) {
  CLI::App& command = *app.add_subcommand("train", "Fit a model to three parties' CSV files");
  command.add_option("DATA", arguments.files, "CSV files of parties 0, 1 and 2 in turn")
      ->type_name("FILE")
      ->required();
  command.add_option("--label", arguments.label, "The column to predict from all the others")
      ->type_name("COL")
      ->required();
  command.add_option("--model", "Least squares with an intercept")
      ->option_text("linear REQUIRED")
      ->check(CLI::IsMember({"linear"}))
      ->required();
  command.add_flag("--json", arguments.json, "Print the results as JSON");
  command.footer(
      "Files with the same columns are stacked. Others lie side by side, row for row.\n\n"
      "Examples:\n"
      "  tercet train clinic.csv lab.csv registry.csv --label progression --model linear\n"
      "  tercet train north.csv south.csv --label price --model linear --json");
  command.callback([&] { run_train(arguments); });
}

void add_bench(CLI::App& app, BenchArguments& arguments) {
  CLI::App& command = *app.add_subcommand("bench", "Time and check standard workloads");
  command.add_option("NAME", arguments.names, "The workloads to run; by default all");
  command.add_option("--size", arguments.size, "The size of each workload")
      ->type_name("N")
      ->check(CLI::Number.description(""));
  command.add_flag("--json", arguments.json, "Print the results as JSON");
  std::string footer = "Workloads:\n";
  for (const bench::Workload& workload : bench::workloads()) {
    footer += fmt::format("  {:<9} {} (N = {})\n", workload.name, workload.work,
                          format_count(workload.default_size));
  }
  command.footer(footer +
                 "\nExamples:\n  tercet bench\n  tercet bench mul mse --size 10000 --json");
  command.callback([&] { run_bench(arguments); });
}

void add_init(CLI::App& app, InitArguments& arguments) {
  CLI::App& command = *app.add_subcommand("init", "Make the keys and files of a trial cluster");
  command.add_option("DIR", arguments.directory, "Where to write them; nothing is overwritten")
      ->required();
  command
      .add_option("--hosts", arguments.hosts, "Where the parties listen; by default on loopback")
      ->option_text("H:P,H:P,H:P")
      ->delimiter(',')
      ->expected(3);
  command.add_flag("--allow-all", arguments.allow_all, "Let the cluster's client run anything");
  command.footer(
      "Examples:\n"
      "  tercet init trial\n"
      "  tercet init trial --hosts a.example:7000,b.example:7000,c.example:7000");
  command.callback([&] { run_init(arguments); });
}

void parse_and_run(std::span<char*> words) {
  CLI::App app("Three parties compute on their joint data, and none sees the others'.", "tercet");
  app.set_version_flag("--version", "tercet " TERCET_VERSION);
  app.require_subcommand(0, 1);
  TrainArguments train_arguments;
  BenchArguments bench_arguments;
  InitArguments init_arguments;
  add_train(app, train_arguments);
  add_bench(app, bench_arguments);
  add_init(app, init_arguments);
  app.footer(
      "Examples:\n"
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
  write_note(fmt::format("tercet: {}\n", printable(message)));
  return status;
}

int run(std::span<char*> words) {
  try {
    if (words.size() > 1 && std::string_view(words[1]) == "local-party") return serve_local_party();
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
