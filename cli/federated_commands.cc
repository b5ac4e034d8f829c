#include "cli/federated_commands.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <memory>

#include "cli/contribute.h"
#include "cli/format_flags.h"
#include "cli/json_text.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cli/setup_report.h"
#include "cli/text.h"
#include "daemon/rounds/populations.h"

namespace mpc::cli {
namespace {

void add_population(CLI::App& command, std::string& population) {
  add_value(command, "--population", "NAME", population, "By default, 'default'");
}

void add_contribute(CLI::App& app) {
  const auto arguments = std::make_shared<ContributeArguments>();
  const auto format = std::make_shared<FormatFlags>();
  CLI::App& command =
      *app.add_subcommand("contribute", "Take part in an open round of a federated computation");
  add_value(command, "DATA", "[INPUT=]FILE", arguments->data,
            "CSV, .npy or IDX files, which stay on this host")
      ->required();
  add_value(command, "--config", "FILE", arguments->config, "Your client.toml")->required();
  add_population(command, arguments->population);
  add_value(command, "--task", "NAME[=WEIGHT]", arguments->tasks,
            "Take only these tasks; may be repeated")
      ->option_text("NAME[=WEIGHT]")
      ->allow_extra_args(false);
  command.add_flag("--all", arguments->all,
                   "Take every eligible task, and not one drawn by weight");
  const CLI::Validator plausible(
      [](const std::string& text) {
        double value = 0;
        return CLI::detail::lexical_cast(text, value) && value >= 0 && value <= 1e6
                   ? ""
                   : "must be a number from 0 to 1000000";
      },
      "");
  add_value(command, "--rest-hours", "N", arguments->rest_hours,
            "Decline a task that you took part in since then")
      ->check(plausible);
  add_value(command, "--wait", "SECONDS", arguments->wait_seconds, "Wait this long for a task")
      ->check(plausible);
  format->add_to(command);
  add_json(command, arguments->json);
  command.footer(
      "Examples:\n  tercet contribute words.csv --config client.toml\n"
      "  tercet contribute images=x.npy labels=y.npy --task fashion/average --wait 600 --config "
      "client.toml");
  command.callback([arguments, format] {
    arguments->formats = format->for_files(arguments->data.size());
    run_contribute(*arguments);
  });
}

struct RosterArguments {
  std::string config;
  std::string population = "default";
  std::vector<std::string> cards;
  std::string name;
  std::string fingerprint;
  bool json = false;
};

void print_contributors(const std::vector<daemon::Roster::Entry>& entries, bool json) {
  Json list = Json::array();
  std::vector<std::vector<std::string>> table;
  for (const daemon::Roster::Entry& entry : entries) {
    const std::string until = time_text(entry.expires);
    list.push_back({{"name", entry.name},
                    {"certificate", {{"fingerprint", entry.fingerprint}, {"expires", until}}}});
    table.push_back({entry.name, entry.fingerprint, "until " + until.substr(0, 10)});
  }
  write_result(json ? dump({{"contributors", list}})
                    : (table.empty() ? "no contributor is enrolled\n" : aligned(table)));
}

void print_populations(const std::vector<daemon::Populations::Summary>& summaries, bool json) {
  Json list = Json::array();
  std::vector<std::vector<std::string>> table{
      {"population", "enrolled", "least", "rho spent", "epsilon spent", "budget"}};
  for (const auto& [rules, contributors, rho, epsilon] : summaries) {
    Json& entry = list.emplace_back(Json{{"name", rules.name},
                                         {"contributors", contributors},
                                         {"min_contributors", rules.min_contributors},
                                         {"require_eligibility", rules.require_eligibility},
                                         {"rho_spent", rho}});
    if (epsilon)
      entry.update(
          Json{{"epsilon_spent", *epsilon}, {"epsilon", rules.epsilon}, {"delta", rules.delta}});
    table.push_back({rules.name, std::to_string(contributors),
                     std::to_string(rules.min_contributors), fmt::format("{:.4g}", rho),
                     epsilon ? fmt::format("{:.4g}", *epsilon) : "-",
                     epsilon ? fmt::format("({}, {})", rules.epsilon, rules.delta) : "none"});
  }
  write_result(json ? dump({{"populations", list}}) : aligned(table));
}

void add_roster(CLI::App& app) {
  using daemon::Populations;
  const auto given = std::make_shared<RosterArguments>();
  CLI::App& command = *app.add_subcommand("contributors", "Say who may contribute at your party");
  command.require_subcommand(1);
  command.footer(
      "Examples:\n  tercet contributors add cards/*.card --population phones --config party.toml\n"
      "  tercet contributors remove phone17 --population phones --config party.toml");

  CLI::App& add = *command.add_subcommand("add", "Enrol the holders of cards");
  add_value(add, "CARD", "FILE", given->cards, "From 'tercet keygen'")->required();
  add.callback([given] {
    print_contributors(Populations(given->config).enrol(given->population, given->cards),
                       given->json);
  });

  CLI::App& list = *command.add_subcommand("list", "Print a population's contributors");
  list.callback([given] {
    print_contributors(Populations(given->config).contributors(given->population), given->json);
  });

  CLI::App& remove = *command.add_subcommand("remove", "Take no more contributions from one");
  add_value(remove, "NAME", "NAME", given->name, "The contributor's name")->required();
  add_value(remove, "--fingerprint", "SHA256", given->fingerprint, "Remove only this certificate");
  remove.callback([given] {
    write_result(removal_report(
        given->name,
        Populations(given->config).remove(given->population, given->name, given->fingerprint, warn),
        given->json));
  });

  CLI::App& populations = *app.add_subcommand(
      "populations", "As an operator, print each population's size, rules and spent privacy");
  populations.footer("Example:\n  tercet populations --config party.toml");
  populations.callback(
      [given] { print_populations(Populations(given->config).summaries(), given->json); });

  for (CLI::App* action : {&add, &list, &remove, &populations}) {
    add_value(*action, "--config", "FILE", given->config, "Your party.toml")->required();
    if (action != &populations) add_population(*action, given->population);
    add_json(*action, given->json);
  }
}

}  // namespace

void add_federated_commands(CLI::App& app) {
  add_contribute(app);
  add_roster(app);
}

}  // namespace mpc::cli
