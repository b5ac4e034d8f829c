#include "cli/data_commands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>

#include "analytics/joint/categories.h"
#include "cli/commands.h"
#include "cli/format_flags.h"
#include "cli/options.h"
#include "cli/remote.h"
#include "tercet/error.h"

namespace mpc::cli {
namespace {

template <class Options>
struct DataArguments {
  Options options;
  std::string config;
  bool json = false;
  FormatFlags format;

  void complete() {
    std::vector<std::string>& keys = options.file_keys;
    if (!keys.empty()) options.key = keys.front();
    if (std::ranges::count(keys, options.key) == std::ssize(keys)) keys.clear();
    options.formats = format.for_files(options.files.size());
    if (config.empty() || options.formats.empty()) return;
    throw InputError(
        "--separator and --decimal describe files; on daemons, each owner gives them to 'tercet "
        "datasets add' or 'tercet share'");
  }
};

void add_config(CLI::App& command, std::string& config, bool required) {
  add_value(command, "--config", "FILE", config,
            "A client.toml, to run on daemons: DATA is then OWNER:NAME, and MODEL a stored name")
      ->required(required);
}

template <class Options>
void add_tables(CLI::App& command, Options& options) {
  add_value(command, "DATA", "FILE", options.files, "CSV files of parties 0, 1 and 2 in turn")
      ->required();
  add_value(command, "--key", "COL", options.file_keys,
            "The column that names each row; once for each file if its names differ. Tables with "
            "different columns are joined on it")
      ->option_text("COL")
      ->allow_extra_args(false);
  command.add_flag("--by-position", options.by_position,
                   "Pair row n of each file, although each has a column that could be a key");
}

void add_categories(CLI::App& command, analytics::TrainOptions& options) {
  add_list(command, "--categorical", "COL,...", options.categorical,
           "Columns of numbers that stand for categories. Those of text always do");
  const auto add_dictionaries = [&](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.find('=');
      if (equals == std::string::npos) {
        throw InputError("--dictionary '" + pair + "' must name a column and a file, as COL=FILE");
      }
      options.dictionaries[pair.substr(0, equals)] =
          analytics::read_categories(pair.substr(equals + 1));
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--dictionary", add_dictionaries,
          "A column's categories, one on each line. Without it, everyone learns those that "
          "5 people have, and the rest are merged")
      ->option_text("COL=FILE")
      ->allow_extra_args(false);
}

void add_tuning(CLI::App& command, analytics::TrainOptions& options) {
  const auto set_task = [&](const std::string& task) {
    options.task = analytics::objective_named(task);
  };
  const auto set_solver = [&](const std::string& solver) {
    options.solver = analytics::solver_named(solver);
  };
  command
      .add_option_function<std::string>("--solver", set_solver,
                                        "For linear: in closed form, or through the layers")
      ->option_text("direct|sgd")
      ->check(CLI::IsMember({"direct", "sgd"}));
  add_value(command, "--l2", "X", options.l2,
            "The penalty on weights; by default 0 for logistic and 1 for mlp");
  for (CLI::Option* option :
       {command
            .add_option_function<std::string>(
                "--task", set_task, "By default, classify a label of at most 20 whole numbers")
            ->option_text("classify|regress")
            ->check(CLI::IsMember({"classify", "regress"})),
        add_list(command, "--hidden", "N,...", options.hidden,
                 "The width of each hidden layer; by default 32"),
        add_value(command, "--epochs", "N", options.epochs,
                  "Passes over the rows; by default from 40 for few rows to 3 for many"),
        add_value(command, "--batch-size", "N", options.batch_size,
                  "Rows in a step; by default from 32 for few rows to 1024 for many"),
        add_value(command, "--rate", "X", options.rate,
                  "The first learning rate; by default 0.1")}) {
    option->group("Options for mlp");
  }
}

void add_train(CLI::App& app, bool detached) {
  const auto given = std::make_shared<DataArguments<analytics::TrainOptions>>();
  analytics::TrainOptions& options = given->options;
  CLI::App& command = *app.add_subcommand("train", "Fit a model to three parties' CSV files");
  add_tables(command, options);
  add_value(command, "--label", "COL", options.label, "The column to predict from all the others")
      ->required();
  command
      .add_option_function<std::string>(
          "--model", [&](const std::string& name) { options.model = analytics::model_kind(name); },
          "Least squares, logistic regression on two classes, or a neural network")
      ->option_text(fmt::format("{} REQUIRED", fmt::join(analytics::model_kind_names, "|")))
      ->required();
  add_value(command, "--save", "MODEL", options.save, "Keep the model, as shares, in this folder");
  command.add_flag("--reveal-model", options.reveal_model, "Open the model to you, and print it");
  add_list(command, "--columns", "COL,...", options.columns, "The features; by default all others");
  add_categories(command, options);
  add_value(command, "--holdout", "FRACTION", options.holdout,
            "Keep this part of the rows from training, and measure the model on it");
  add_value(command, "--min-group", "N", options.min_group,
            "The fewest people to train on, and to hold out; on daemons, 5 by default");
  add_tuning(command, options);
  add_config(command, given->config, detached);
  add_json(command, given->json);
  given->format.add_to(command);
  command.footer(
      "Files with the same columns are stacked. Others are joined on --key, or else lie side by\n"
      "side, row for row. Rows that miss a value are dropped.\n\n"
      "Examples:\n"
      "  tercet train clinic.csv lab.csv registry.csv --label progression --model linear\n"
      "  tercet train bank.csv shop.csv --key id --label default --model logistic --save risk\n"
      "  tercet train north.csv south.csv --label price --model mlp --hidden 64,32 --json");
  command.callback([given, detached] {
    given->complete();
    given->config.empty()
        ? run_train(given->options, given->json)
        : run_remotely(given->config, given->options, detached, {.json = given->json});
  });
}

void add_onnx(CLI::App& command, analytics::OnnxOptions& options) {
  add_value(command, "--model-owner", "PARTY", options.owner,
            "The party that keeps the weights secret; by default they are public");
  add_list(command, "--columns", "COL,...", options.columns,
           "The columns that fill the model's inputs, in the order of its training");
  add_value(command, "--model-output", "NAME", options.output,
            "The output to report, if several could be the prediction");
  command.add_flag("--logits", options.logits, "Turn the model's output into probabilities");
  for (const char* name : {"--model-owner", "--columns", "--model-output", "--logits"})
    command.get_option(name)->group("Options for ONNX files");
}

void predict_as_given(const DataArguments<analytics::PredictOptions>& given,
                      const analytics::OnnxOptions& onnx, bool detached) {
  const analytics::PredictOptions& options = given.options;
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(options.model, ignored);
  const bool has_suffix = options.model.ends_with(".onnx");
  if (given.config.empty() &&
      (is_file || (has_suffix && !std::filesystem::is_directory(options.model, ignored))))
    return run_predict(options, onnx, given.json);
  if (onnx.owner || !onnx.columns.empty() || onnx.output || onnx.logits ||
      (is_file && has_suffix)) {
    throw InputError(
        given.config.empty()
            ? "--model-owner, --columns, --model-output and --logits are only for an ONNX file"
            : "on daemons, --model names a stored model; to run an ONNX file there, use "
              "OnnxModel from C++ or Python");
  }
  given.config.empty()
      ? run_predict(options, given.json)
      : run_remotely(given.config, options, detached, {options.output, given.json});
}

void add_predict(CLI::App& app, bool detached) {
  const auto given = std::make_shared<DataArguments<analytics::PredictOptions>>();
  analytics::PredictOptions& options = given->options;
  CLI::App& command = *app.add_subcommand("predict", "Apply a saved model to new rows");
  add_tables(command, options);
  add_value(command, "--model", "MODEL", options.model,
            "A folder from 'tercet train --save', or an ONNX file")
      ->required();
  const auto onnx = std::make_shared<analytics::OnnxOptions>();
  if (!detached) add_onnx(command, *onnx);
  add_value(command, "--to", "PARTY", options.to,
            "The number or name of the party that learns the predictions; by default only you do");
  add_value(command, "--output", "FILE", options.output, "Write the predictions to a CSV file");
  add_config(command, given->config, detached);
  add_json(command, given->json);
  given->format.add_to(command);
  command.footer(
      "A model from 'tercet train' finds its columns by name, and ignores the others. For an ONNX\n"
      "file with one input, --columns gives their order.\n\n"
      "Examples:\n"
      "  tercet predict bank.csv shop.csv --key id --model risk --to bank --output scores.csv\n"
      "  tercet predict east.csv --model prices --json\n"
      "  tercet predict bank.csv --model risk.onnx --model-owner 1 --columns age,income");
  command.callback([given, onnx, detached] {
    given->complete();
    predict_as_given(*given, *onnx, detached);
  });
}

void add_describe(CLI::App& app, bool detached) {
  const auto given = std::make_shared<DataArguments<analytics::DescribeOptions>>();
  const auto statistics = std::make_shared<std::vector<std::string>>();
  analytics::DescribeOptions& options = given->options;
  CLI::App& command =
      *app.add_subcommand("describe", "Compute statistics of three parties' CSV files");
  add_tables(command, options);
  add_value(command, "--by", "COL", options.by,
            "Also describe each group of rows with one value here");
  add_list(command, "--stats", "min,max,median", *statistics,
           "Beside count, mean and std. Each of these is some row's own value");
  add_list(command, "--columns", "COL,...", options.columns, "By default, all that hold numbers");
  add_value(command, "--min-group", "N", options.min_group,
            "Suppress groups and columns of fewer values; by default 5");
  add_config(command, given->config, detached);
  add_json(command, given->json);
  given->format.add_to(command);
  command.footer(
      "Files are combined as for train. Missing values are skipped.\n\n"
      "Examples:\n"
      "  tercet describe north.csv south.csv east.csv\n"
      "  tercet describe staff.csv pay.csv --key id --by role --stats median --json");
  command.callback([given, statistics, detached] {
    given->complete();
    given->options.statistics = analytics::order_statistics(*statistics);
    given->config.empty()
        ? run_describe(given->options, given->json)
        : run_remotely(given->config, given->options, detached, {.json = given->json});
  });
}

}  // namespace

void add_data_commands(CLI::App& app, bool detached) {
  add_describe(app, detached);
  add_train(app, detached);
  add_predict(app, detached);
}

}  // namespace mpc::cli
