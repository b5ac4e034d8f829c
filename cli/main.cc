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
#include "cli/setup.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "mpc/runtime/service/local_party.h"
#include "tercet/error.h"

namespace mpc::cli {
namespace {

constexpr int done = 0;
constexpr int failed = 1;
constexpr int bad_input = 2;

// CLI11 would take an empty value, as from an unset shell variable, for a flag that was left out.
template <class T>
CLI::Option* add_value(CLI::App& command, const std::string& flag, const std::string& type,
                       T& value, const std::string& help) {
  return command.add_option(flag, value, help)->type_name(type)->check([](const std::string& text) {
    return text.empty() ? "the value is empty" : "";
  });
}

void add_tuning(CLI::App& command, analytics::TrainOptions& options) {
  const auto set_task = [&](const std::string& task) {
    options.task =
        task == "classify" ? analytics::Objective::classify : analytics::Objective::regress;
  };
  add_value(command, "--l2", "X", options.l2,
            "The penalty on weights; by default 0.0001 for logistic and 1 for mlp");
  for (CLI::Option* option :
       {command
            .add_option_function<std::string>(
                "--task", set_task, "By default, classify a label of at most 20 whole numbers")
            ->option_text("classify|regress")
            ->check(CLI::IsMember({"classify", "regress"})),
        add_value(command, "--hidden", "N,...", options.hidden,
                  "The width of each hidden layer; by default 32")
            ->option_text("N,...")
            ->delimiter(',')
            ->allow_extra_args(false),
        add_value(command, "--epochs", "N", options.epochs,
                  "Passes over the rows; by default from 40 for few rows to 3 for many"),
        add_value(command, "--batch-size", "N", options.batch_size,
                  "Rows in a step; by default from 32 for few rows to 1024 for many"),
        add_value(command, "--rate", "X", options.rate,
                  "The first learning rate; by default 0.1")}) {
    option->group("Options for mlp");
  }
}

void add_train(CLI::App& app, TrainArguments& arguments) {
  analytics::TrainOptions& options = arguments.options;
  CLI::App& command = *app.add_subcommand("train", "Fit a model to three parties' CSV files");
  add_value(command, "DATA", "FILE", options.files, "CSV files of parties 0, 1 and 2 in turn")
      ->required();
  add_value(command, "--label", "COL", options.label, "The column to predict from all the others")
      ->required();
  command
      .add_option_function<std::string>(
          "--model", [&](const std::string& name) { options.model = analytics::model_kind(name); },
          "Least squares, logistic regression on two classes, or a neural network")
      ->option_text("linear|logistic|mlp REQUIRED")
      ->required();
  add_value(command, "--save", "MODEL", options.save, "Keep the model, as shares, in this folder");
  add_value(command, "--holdout", "FRACTION", options.holdout,
            "Keep this part of the rows from training, and measure the model on it");
  add_tuning(command, options);
  command.add_flag("--json", arguments.json, "Print the results as JSON");
  command.footer(
      "Files with the same columns are stacked. Others lie side by side, row for row.\n\n"
      "Examples:\n"
      "  tercet train clinic.csv lab.csv registry.csv --label progression --model linear\n"
      "  tercet train bank.csv shop.csv --label default --model logistic --holdout 0.2 --save "
      "risk\n"
      "  tercet train north.csv south.csv --label price --model mlp --hidden 64,32 --json");
  command.callback([&] { run_train(arguments); });
}

void add_predict(CLI::App& app, PredictArguments& arguments) {
  analytics::PredictOptions& options = arguments.options;
  CLI::App& command = *app.add_subcommand("predict", "Apply a saved model to new rows");
  add_value(command, "DATA", "FILE", options.files, "CSV files of parties 0, 1 and 2 in turn")
      ->required();
  add_value(command, "--model", "MODEL", options.model, "A folder from 'tercet train --save'")
      ->required();
  add_value(command, "--to", "PARTY", options.to,
            "The number or name of the party that learns the predictions; by default only you do");
  add_value(command, "--output", "FILE", options.output, "Write the predictions to a CSV file");
  command.add_flag("--json", arguments.json, "Print the results as JSON");
  command.footer(
      "Columns are matched by name, and those that the model does not read are ignored.\n\n"
      "Examples:\n"
      "  tercet predict bank.csv shop.csv --model risk --to bank --output scores.csv\n"
      "  tercet predict east.csv --model prices --json");
  command.callback([&] { run_predict(arguments); });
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

void parse_and_run(std::span<char*> words) {
  CLI::App app("Three parties compute on their joint data, and none sees the others'.", "tercet");
  app.set_version_flag("--version", "tercet " TERCET_VERSION);
  app.require_subcommand(0, 1);
  TrainArguments train_arguments;
  PredictArguments predict_arguments;
  BenchArguments bench_arguments;
  add_train(app, train_arguments);
  add_predict(app, predict_arguments);
  add_bench(app, bench_arguments);
  add_setup_commands(app);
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
