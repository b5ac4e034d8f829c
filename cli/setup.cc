#include "cli/setup.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cli/setup_report.h"
#include "cli/terminal.h"
#include "daemon/cluster_client.h"
#include "mpc/cluster/admitted_clients.h"
#include "mpc/cluster/cluster_file.h"
#include "mpc/cluster/keygen.h"

namespace mpc::cli {
namespace {

void add_init(CLI::App& app) {
  const auto arguments = std::make_shared<InitArguments>();
  CLI::App& command = *app.add_subcommand("init", "Make the keys and files of a trial cluster");
  command.add_option("DIR", arguments->directory, "Where to write them; nothing is overwritten")
      ->required();
  command
      .add_option("--hosts", arguments->hosts, "Where the parties listen; by default on loopback")
      ->option_text("H:P,H:P,H:P")
      ->delimiter(',')
      ->expected(3);
  command.add_flag("--allow-all", arguments->allow_all, "Let the cluster's client run anything");
  command.footer(
      "Examples:\n"
      "  tercet init trial\n"
      "  tercet init trial --hosts a.example:7000,b.example:7000,c.example:7000");
  command.callback([arguments] { run_init(*arguments); });
}

struct KeygenArguments {
  std::string directory;
  std::string name;
  std::string address;
  bool rotate = false;
  bool switch_key = false;
  bool json = false;
};

KeyFiles make_or_switch_key(const KeygenArguments& arguments) {
  if (arguments.rotate) return generate_next_key(arguments.directory);
  if (arguments.switch_key) return switch_to_next_key(arguments.directory);
  if (arguments.name.empty()) throw CLI::RequiredError("--name");
  std::optional<Address> address;
  if (!arguments.address.empty()) address = parse_address(arguments.address);
  return generate_keys(arguments.directory, arguments.name, address);
}

std::string_view next_step(const KeygenArguments& arguments, bool party) {
  if (arguments.rotate) {
    return party ? "make a cluster file with both cards; once everyone has it, use --switch"
                 : "have each operator add this card too, and then use --switch";
  }
  if (arguments.switch_key) {
    return party ? "restart the party, and then make a cluster file without the old card"
                 : "have each operator remove the old certificate, by its --fingerprint";
  }
  return party ? "trade cards with the other two parties, and run 'tercet cluster create'"
               : "send the card to each operator, and put their cluster.toml beside client.toml";
}

void run_keygen(const KeygenArguments& arguments) {
  const KeyFiles files = make_or_switch_key(arguments);
  write_result(keys_report(files, arguments.json));
  write_note(fmt::format("Next, {}.\n", next_step(arguments, files.card.address.has_value())));
}

void add_keygen(CLI::App& app) {
  const auto arguments = std::make_shared<KeygenArguments>();
  CLI::App& command =
      *app.add_subcommand("keygen", "Make the private key and public card of a party or a client");
  add_value(command, "DIR", "FOLDER", arguments->directory, "Its folder; no key is overwritten")
      ->required();
  CLI::Option* name = add_value(command, "--name", "NAME", arguments->name, "What others call it");
  CLI::Option* address = add_value(command, "--address", "H:P", arguments->address,
                                   "Where others reach this party; leave it out for a client");
  CLI::Option* rotate =
      command.add_flag("--rotate", arguments->rotate, "Make the next key and its card")
          ->excludes(name, address);
  command.add_flag("--switch", arguments->switch_key, "Start using the key that --rotate made")
      ->excludes(name, address, rotate);
  add_json(command, arguments->json);
  command.footer(
      "Examples:\n"
      "  tercet keygen lab --name lab --address lab.example:7470\n"
      "  tercet keygen alice --name alice\n"
      "  tercet keygen lab --rotate");
  command.callback([arguments] { run_keygen(*arguments); });
}

struct ClusterArguments {
  std::vector<std::string> cards;
  std::string file = "cluster.toml";
  bool json = false;
};

void run_cluster_create(const ClusterArguments& arguments) {
  const Cluster cluster =
      create_cluster_file({arguments.cards.begin(), arguments.cards.end()}, arguments.file);
  write_result(cluster_report(cluster, arguments.json));
  write_note("Compare the cluster fingerprint with both other operators, by phone or in person.\n");
}

void add_cluster(CLI::App& app) {
  const auto arguments = std::make_shared<ClusterArguments>();
  CLI::App& command =
      *app.add_subcommand("cluster", "Make or check the file that names the three parties");
  command.require_subcommand(1);
  command.footer(
      "Examples:\n"
      "  tercet cluster create clinic.card lab.card registry.card\n"
      "  tercet cluster create clinic.card lab.card lab.2.card registry.card\n"
      "  tercet cluster show cluster.toml");

  CLI::App& create = *command.add_subcommand("create", "Write it from the parties' cards");
  add_value(create, "CARD", "FILE", arguments->cards,
            "Of parties 0, 1 and 2 in turn; a party that is changing its key has two")
      ->required();
  add_value(create, "--output", "FILE", arguments->file, "By default, cluster.toml");
  add_json(create, arguments->json);
  create.callback([arguments] { run_cluster_create(*arguments); });

  CLI::App& show = *command.add_subcommand("show", "Print its parties and its fingerprint");
  add_value(show, "FILE", "FILE", arguments->file, "By default, cluster.toml");
  add_json(show, arguments->json);
  show.callback([arguments] {
    write_result(cluster_report(load_cluster(arguments->file), arguments->json));
  });
}

struct ClientsArguments {
  std::string config;
  std::string card;
  std::vector<std::string> roles;
  std::string name;
  std::optional<std::string> fingerprint;
  bool json = false;
};

void note_clients(const std::string& config) try {
  daemon::ClusterClient(config, warn).note_clients();
} catch (const Error& error) {
  warn(fmt::format("this is done, and the daemon records it when it next runs: {}", error.what()));
}

void run_clients_add(const ClientsArguments& arguments) {
  std::set<ClientRole> roles;
  for (const std::string& role : arguments.roles) roles.insert(parse_client_role(role));
  const AdmittedClient client = admit_client(arguments.config, arguments.card, roles);
  write_result(clients_report({client}, arguments.json));
  note_clients(arguments.config);
  if (std::ranges::count(list_clients(arguments.config), client.name, &AdmittedClient::name) > 1) {
    warn(
        fmt::format("{0} was admitted already, and this key now has its results and approvals too; "
                    "remove it unless {0} is changing keys",
                    client.name));
  }
}

void run_clients_remove(const ClientsArguments& arguments) {
  write_result(removal_report(
      arguments.name, remove_client(arguments.config, arguments.name, arguments.fingerprint),
      arguments.json));
  note_clients(arguments.config);
}

void add_clients(CLI::App& app) {
  const auto arguments = std::make_shared<ClientsArguments>();
  CLI::App& command = *app.add_subcommand("clients", "Say who may call your party, and as what");
  command.require_subcommand(1);
  command.footer(
      "Examples:\n"
      "  tercet clients add alice.card --role analyst --role owner --config party.toml\n"
      "  tercet clients list --config party.toml\n"
      "  tercet clients remove alice --config party.toml");

  CLI::App& add = *command.add_subcommand("add", "Admit the holder of a card");
  add_value(add, "CARD", "FILE", arguments->card, "The client's card")->required();
  add_value(add, "--role", "ROLE", arguments->roles, "operator, owner or analyst; may be repeated")
      ->option_text("ROLE REQUIRED")
      ->allow_extra_args(false)
      ->required();
  add.callback([arguments] { run_clients_add(*arguments); });

  CLI::App& list = *command.add_subcommand("list", "Print the admitted clients");
  list.callback([arguments] {
    write_result(clients_report(list_clients(arguments->config), arguments->json));
  });

  CLI::App& remove = *command.add_subcommand("remove", "Stop admitting a client");
  add_value(remove, "NAME", "NAME", arguments->name, "The client's name")->required();
  add_value(remove, "--fingerprint", "SHA256", arguments->fingerprint,
            "Remove only this certificate, as 'clients list' shows it");
  remove.callback([arguments] { run_clients_remove(*arguments); });

  for (CLI::App* action : {&add, &list, &remove}) {
    add_value(*action, "--config", "FILE", arguments->config, "Your party.toml")->required();
    add_json(*action, arguments->json);
  }
}

}  // namespace

void add_setup_commands(CLI::App& app) {
  add_init(app);
  add_keygen(app);
  add_cluster(app);
  add_clients(app);
}

}  // namespace mpc::cli
