#include "daemon/daemons.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

#include "daemon/store/database.h"
#include "mpc/cluster/config.h"
#include "support/files.h"
#include "tercet/error.h"

namespace mpc::testing {
namespace {

bool is_party(const std::string& who) { return std::ranges::count(party_names, who) > 0; }

std::string output_of(const Outcome& outcome) {
  if (outcome.status != 0)
    throw std::runtime_error("a command failed: " + outcome.err + outcome.out);
  return outcome.out;
}

}  // namespace

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Daemons::Daemons(DaemonsOptions options) : options_(std::move(options)) {
  for (int i = 0; i < 3; ++i) {
    const std::string& name = party_names.at(i);
    if (address(i).empty()) options_.addresses.at(i) = to_string(ports_.at(i).address());
    output_of(tercet({"keygen", folder_.path(name), "--name", name, "--address", address(i)}));
  }
  for (const char* name : {"alice", "bob"})
    output_of(tercet({"keygen", folder_.path(name), "--name", name}));
  pin({"clinic/clinic.card", "lab/lab.card", "registry/registry.card"},
      {"clinic", "lab", "registry", "alice", "bob"});
  for (const std::string& name : party_names) {
    const std::string cluster = name + "/cluster.toml";
    if (options_.link == LinkKind::direct)
      folder_.write(cluster, "link = 'direct'\n" + read_file(folder_.path(cluster)));
    must(name, {"clients", "add", folder_.path("bob/bob.card"), "--role", "analyst"});
    must(name, {"clients", "add", folder_.path("alice/alice.card"), "--role", "analyst", "--role",
                "owner"});
    std::string text = read_file(config(name));
    if (options_.allow_all) text.replace(text.rfind("false"), 5, "true");
    std::ofstream(config(name)) << options_.settings << '\n' << text;
  }
  if (!options_.start) return;
  for (const int party : {2, 1, 0}) start(party);
  await_ready();
}

Daemons::~Daemons() {
  for (int party = 0; party < 3; ++party) {
    if (!processes_.at(party)) continue;
    const Outcome outcome = stop(party, SIGTERM);
    EXPECT_EQ(outcome.status, 0) << party_names.at(party);
    EXPECT_THAT(outcome.err, ::testing::Not(::testing::HasSubstr("abandoned")));
    if (!::testing::Test::HasFailure() && std::uncaught_exceptions() == 0) continue;
    const std::size_t shown = std::min<std::size_t>(outcome.err.size(), 4000);
    std::cerr << party_names.at(party) << ":\n" << outcome.err.substr(outcome.err.size() - shown);
  }
}

std::string Daemons::config(const std::string& who) const {
  return folder_.path(who + (is_party(who) ? "/party.toml" : "/client.toml"));
}

void Daemons::pin(const Words& cards, const Words& holders) const {
  Words command{"cluster", "create"};
  for (const std::string& card : cards) command.push_back(folder_.path(card));
  for (const std::string& holder : holders) {
    output_of(tercet(command + Words{"--output", folder_.path(holder + "/cluster.toml")}));
  }
}

void Daemons::take_stores(const std::string& sample) const {
  namespace fs = std::filesystem;
  const fs::path from = fs::path(TERCET_FIRST_STORE).parent_path() / sample;
  for (const std::string& party : party_names) {
    const PartyConfig own = load_party_config(config(party));
    std::ofstream(own.store_key) << read_file(from / (party + ".key"));
    fs::remove_all(own.store);
    fs::create_directory(own.store);
    fs::copy_file(from / (party + ".db"), own.store / "tercet.db");
    daemon::Database(own.store / "tercet.db", party)
        .run("UPDATE sources SET path = replace(path, '/tmp/cluster', ?)", {from.string()});
  }
}

void Daemons::start(int party, const Words& environment) {
  processes_.at(party) = std::make_unique<Process>(
      environment + options_.launchers.at(party) +
      Words{TERCET_BINARY, "party", "--config", config(party_names.at(party))});
}

Outcome Daemons::stop(int party, int signal) {
  const std::unique_ptr<Process> process = std::move(processes_.at(party));
  kill(process->id(), signal);
  kill(process->id(), SIGCONT);
  return process->wait();
}

void Daemons::await_ready() const {
  if (!eventually([&] { return run("alice", {"status"}).status == 0; }))
    output_of(run("alice", {"status"}));
}

std::unique_ptr<Process> Daemons::spawn(const std::string& who, Words command) const {
  command.insert(command.begin(), TERCET_BINARY);
  return std::make_unique<Process>((is_party(who) ? Words() : options_.client_launcher) + command +
                                   Words{"--config", config(who)});
}

nlohmann::json Daemons::json(const std::string& who, Words command) const {
  command.emplace_back("--json");
  return nlohmann::json::parse(output_of(run(who, command)));
}

void Daemons::must(const std::string& who, const Words& command) const {
  output_of(run(who, command));
}

std::string Daemons::add(const std::string& party, const std::string& name,
                         const std::string& text) const {
  std::string path = folder_.write(party + "/" + name + ".csv", text);
  must(party, {"datasets", "add", name, path});
  return path;
}

void Daemons::add_diabetes() const {
  for (const std::string& party : party_names)
    add(party, "patients", read_file(TERCET_DIABETES "/" + party + ".csv"));
}

void Daemons::approve(const std::string& job, const Words& flags) const {
  for (const std::string& party : party_names) must(party, Words{"approve", job} + flags);
}

std::string Daemons::submit(const std::string& who, Words command) const {
  command.insert(command.begin(), "submit");
  return json(who, command).at("job");
}

std::string Daemons::state(const std::string& who, const std::string& job) const {
  const nlohmann::json listed = json(who, {"jobs", "list"});
  for (const nlohmann::json& each : listed.at("jobs")) {
    if (each.at("job") == job) return each.value("state", "") + ": " + each.value("note", "");
  }
  return "unknown";
}

bool Daemons::reaches(const std::string& job, const std::string& text) const {
  return eventually([&] { return state("clinic", job).find(text) != std::string::npos; });
}

Words Daemons::audited(const std::string& party, const std::string& event) const {
  const nlohmann::json log = json(party, {"audit"});
  Words details;
  for (const nlohmann::json& entry : log.at("entries")) {
    if (entry.at("event") == event) details.push_back(entry.at("detail"));
  }
  return details;
}

std::string job_in(const std::string& refusal) {
  const std::string before = "tercet approve ";
  const std::size_t at = refusal.find(before);
  if (at == std::string::npos) throw std::runtime_error("no approval is asked for in: " + refusal);
  return refusal.substr(at + before.size(), 16);
}

std::string job_refused(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const PolicyError& error) {
    return job_in(error.what());
  }
  throw std::runtime_error("it was not refused");
}

}  // namespace mpc::testing
