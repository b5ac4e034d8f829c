#include "cli/daemon_commands.h"

#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <regex>

#include "analytics/predict/prediction_plan.h"
#include "cli/daemon_report.h"
#include "cli/data_commands.h"
#include "cli/format_flags.h"
#include "cli/json_text.h"
#include "cli/options.h"
#include "cli/remote.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "client/job_file.h"
#include "daemon/consent/review.h"
#include "daemon/server/daemon.h"

namespace mpc::cli {
namespace {

namespace v1 = tercet::v1;
using daemon::ClusterClient;

// The flags of all these commands, of which one runs.
struct Arguments {
  std::string config;
  ResultOptions results;
  std::string job;
  std::string name;
  std::string party;
  daemon::UploadOptions upload;
  FormatFlags format;
  std::vector<double> bounds;
  std::vector<std::int64_t> record;
  bool full = false;
  bool standing = false;
  std::optional<std::int64_t> runs;
  std::string until;
  std::int64_t min_group = 5;
  std::int64_t after = 0;
};

using Action = std::function<void(ClusterClient&, Arguments&)>;

class Commands {
 public:
  // A command with --config and --json, which acts unless one of its own commands was given.
  CLI::App& add(CLI::App& parent, const std::string& name, const std::string& help,
                const Action& action) {
    CLI::App& command = *parent.add_subcommand(name, help);
    add_value(command, "--config", "FILE", arguments->config,
              "A client.toml, or a party's own party.toml (required)");
    add_json(command, arguments->results.json);
    command.require_subcommand(0, 1);
    command.callback([&command, action, given = arguments] {
      if (!command.get_subcommands().empty()) return;
      if (given->config.empty()) throw CLI::RequiredError("--config");
      ClusterClient daemons(given->config, warn);
      action(daemons, *given);
    });
    return command;
  }

  CLI::App& add_for_job(CLI::App& parent, const std::string& name, const std::string& help,
                        const Action& action) {
    CLI::App& command = add(parent, name, help, action);
    add_value(command, "JOB", "ID", arguments->job, "The job's id")->required();
    return command;
  }

  void add_output(CLI::App& command) {
    add_value(command, "--output", "FILE", arguments->results.output,
              "Write predictions or a table as CSV, or any other outputs as safetensors");
  }

  std::shared_ptr<Arguments> arguments = std::make_shared<Arguments>();
};

// The end of that day, in UTC.
std::int64_t end_of_day(const std::string& text) {
  using namespace std::chrono;
  std::smatch parts;
  if (std::regex_match(text, parts, std::regex(R"((\d{4})-(\d\d)-(\d\d))"))) {
    const year_month_day date =
        year(std::stoi(parts[1])) / std::stoi(parts[2]) / std::stoi(parts[3]);
    if (date.ok()) return sys_seconds(sys_days(date) + days(1)).time_since_epoch().count();
  }
  throw InputError(fmt::format("--until '{}' is not a day; write YYYY-MM-DD", text));
}

void show_status(ClusterClient& daemons, const Arguments& given) {
  const std::vector<daemon::PartyStatus> parties = daemons.status();
  write_result(status_report(parties, given.results.json));
  if (!std::ranges::all_of(parties, &daemon::PartyStatus::ready))
    throw PeerError("the cluster is not ready");
}

void list_datasets(ClusterClient& daemons, const Arguments& given) {
  v1::Question question;
  question.mutable_list_sources();
  write_result(sources_report(daemons.ask(question), given.results.json));
}

void share(ClusterClient& daemons, Arguments& given) {
  if (!given.bounds.empty()) given.upload.bounds = {given.bounds.at(0), given.bounds.at(1)};
  given.upload.format = given.format.for_one_file();
  if (!given.record.empty()) given.upload.paddle_record = given.record;
  const Party party =
      given.party.empty()
          ? Party(0)
          : analytics::find_party("--party", given.party, daemon::party_names(daemons.cluster()));
  const std::string name = daemons.upload(given.name, party, given.upload);
  write_result(given.results.json
                   ? dump({{"name", name}})
                   : fmt::format("All three parties have their shares of {}.\n", name));
}

void add_data(Commands& commands, CLI::App& app) {
  Arguments& arguments = *commands.arguments;
  CLI::App& datasets =
      commands.add(app, "datasets", "List, register and remove datasets and models", list_datasets);
  commands.add(datasets, "list", "List the datasets and models", list_datasets);
  CLI::App& add = commands.add(datasets, "add", "Register a file that stays on this party's host",
                               [](ClusterClient& daemons, Arguments& given) {
                                 v1::Answer answer;
                                 *answer.add_sources() = daemons.add_file(
                                     given.name, given.upload.path, given.format.for_one_file());
                                 write_result(sources_report({{0, answer}}, given.results.json));
                               });
  add_value(add, "NAME", "", arguments.name, "Others will call it PARTY:NAME")->required();
  add_value(add, "FILE", "", arguments.upload.path, "A CSV, .npy or IDX file")->required();
  arguments.format.add_to(add);
  CLI::App& remove = commands.add(
      datasets, "remove", "Forget a registered file, or delete your upload or model",
      [](ClusterClient& daemons, Arguments& given) {
        daemons.remove(given.name);
        write_result(given.results.json ? dump({{"removed", given.name}}) : "Removed.\n");
      });
  add_value(remove, "NAME", "", arguments.name, "As 'datasets list' shows it")->required();
  datasets.footer(
      "Examples:\n  tercet datasets add patients clinic.csv --config party.toml\n  tercet datasets "
      "list --config client.toml");

  CLI::App& upload = commands.add(app, "share", "Split a file into shares, and upload them", share);
  add_value(upload, "FILE", "", arguments.upload.path, "A CSV, .npy or IDX file")->required();
  add_value(upload, "--name", "NAME", arguments.name, "Others will call it CLIENT:NAME")
      ->required();
  add_list(upload, "--columns", "COL,...", arguments.upload.columns,
           "The columns to upload, or names for those of an array");
  add_list(upload, "--integers", "COL,...", arguments.upload.integers,
           "The columns of whole numbers, such as classes");
  add_list(upload, "--bounds", "LOW,HIGH", arguments.bounds, "Public bounds on every value")
      ->expected(2);
  add_value(upload, "--fraction-bits", "N", arguments.upload.fraction_bits,
            "Store the reals as fixed point only, which takes less room")
      ->check(CLI::Range(1, 40).description(""));
  add_list(upload, "--paddle", "N,...", arguments.record,
           "FILE is PaddleFL's FILE.part0 to 2, with records of this shape");
  add_value(upload, "--party", "PARTY", arguments.party,
            "Who learns what 'train' tells a table's owner; by default party 0");
  arguments.format.add_to(upload);
  upload.footer(
      "Examples:\n  tercet share survey.csv --name survey --integers answer --config client.toml\n"
      "  tercet share house --paddle 13 --name houses --config client.toml");

  CLI::App& reveal = commands.add(
      app, "reveal", "Open a dataset or a model, if all three operators approve",
      [](ClusterClient& daemons, Arguments& given) {
        std::optional<Party> to;
        if (!given.party.empty())
          to = analytics::find_party("--to", given.party, daemon::party_names(daemons.cluster()));
        const std::string job = daemons.submit(daemons.revealing(given.name, to), true);
        follow(daemons, job, true);
        write_note(fmt::format("Job {} is done.\n", job));
        print_results(daemons, job, given.results);
      });
  add_value(reveal, "NAME", "", arguments.name, "As 'datasets list' shows it")->required();
  add_value(reveal, "--to", "PARTY", arguments.party,
            "The party that learns it; by default only you do");
  commands.add_output(reveal);
}

void list_jobs(ClusterClient& daemons, const Arguments& given) {
  v1::Question question;
  question.mutable_list_jobs();
  write_result(jobs_report(daemons.ask(question), given.results.json));
}

void add_jobs(Commands& commands, CLI::App& app) {
  CLI::App& submit = commands.add(
      app, "submit", "Hand the daemons a job that goes on without you",
      [](ClusterClient& daemons, Arguments& given) {
        if (given.name.empty()) throw CLI::RequiredError("train, predict, describe or a job file");
        print_submitted(daemons.submit(read_job_file(given.name), false), given.results.json);
      });
  add_value(submit, "FILE", "", commands.arguments->name, "A job from mpc::Job::write");
  add_data_commands(submit, true);
  submit.footer(
      "Examples:\n  tercet submit train clinic:patients lab:tests --label y --model mlp --save "
      "risk --config client.toml\n"
      "  tercet submit training.job --config client.toml");

  CLI::App& jobs =
      commands.add(app, "jobs", "List, follow and cancel jobs, and fetch their results", list_jobs);
  commands.add(jobs, "list", "List your jobs, or as an operator everyone's", list_jobs);
  commands.add_for_job(
      jobs, "follow", "Wait for a job to end", [](ClusterClient& daemons, Arguments& given) {
        follow(daemons, given.job, false);
        write_result(given.results.json ? dump({{"job", given.job}, {"state", "done"}})
                                        : "Done. 'tercet jobs fetch' gets its results.\n");
      });
  commands.add_for_job(jobs, "cancel", "End a job; nothing that it made is kept",
                       [](ClusterClient& daemons, Arguments& given) {
                         v1::Question question;
                         question.set_cancel(given.job);
                         write_result(jobs_report(daemons.ask(question), given.results.json));
                       });
  commands.add_output(commands.add_for_job(jobs, "fetch",
                                           "Print what a job revealed to you, or to your party",
                                           [](ClusterClient& daemons, Arguments& given) {
                                             print_results(daemons, given.job, given.results);
                                           }));
}

void explain(ClusterClient& daemons, const Arguments& given) {
  v1::Question question;
  question.set_explain(given.job);
  std::error_code ignored;
  // A file must not stand in for the job that an operator is about to approve.
  const bool is_id = std::regex_match(given.job.substr(0, 17), std::regex("[0-9a-z][0-9a-f]{15}"));
  const v1::Answer answer = !is_id && std::filesystem::exists(given.job, ignored)
                                ? daemons.explain(read_job_file(given.job))
                                : daemons.ask(question).at(0).second;
  write_result(explain_report(answer, given.full, given.results.json));
}

void approve(ClusterClient& daemons, const Arguments& given) {
  if (given.standing && !given.runs)
    throw InputError("a standing rule needs a limit; add --runs N");
  v1::Question question;
  v1::Question::Approve& order = *question.mutable_approve();
  order.set_job(given.job);
  order.set_standing(given.standing);
  order.set_runs(given.runs.value_or(1));
  order.set_min_group(given.min_group);
  if (!given.until.empty()) order.set_expires(end_of_day(given.until));
  write_result(grants_report(daemons.ask(question, true), given.results.json));
}

void show_audit(ClusterClient& daemons, const Arguments& given) {
  Answers all;
  std::array<std::int64_t, 3> read{given.after, given.after, given.after};
  v1::Question question;
  for (std::optional<std::int64_t> next = given.after; next;) {
    question.set_audit(*std::exchange(next, std::nullopt));
    for (auto& [party, answer] : daemons.ask(question)) {
      auto& entries = *answer.mutable_audit();
      if (entries.empty()) continue;
      const std::int64_t last = entries.rbegin()->number();
      next = std::min(next.value_or(last), last);
      std::int64_t& seen = read.at(party.number());
      entries.erase(entries.begin(),
                    std::ranges::upper_bound(entries, seen, {}, &v1::AuditEntry::number));
      seen = std::max(seen, last);
      all.emplace_back(party, answer);
    }
  }
  write_result(audit_report(all, given.results.json));
}

void add_consent(Commands& commands, CLI::App& app) {
  Arguments& arguments = *commands.arguments;
  commands
      .add_for_job(app, "explain", "Show what a job, or a job file, reads and reveals to whom",
                   explain)
      .add_flag("--full", arguments.full, "List every op of a long program");

  CLI::App& grant = commands.add_for_job(app, "approve", "As an operator, let a job run", approve);
  add_value(grant, "--runs", "N", arguments.runs,
            "How many jobs, or results of a session; by default one");
  add_value(grant, "--until", "YYYY-MM-DD", arguments.until,
            "The last day on which anything may run under it");
  CLI::Option* standing =
      grant.add_flag("--standing", arguments.standing,
                     "Also admit this command on later versions of its datasets");
  add_value(grant, "--min-group", "N", arguments.min_group,
            "The fewest rows of any dataset, fit or group; by default 5")
      ->needs(standing);
  grant.footer(
      "Examples:\n  tercet approve 3f9c0a71d2e4b856 --config party.toml\n"
      "  tercet approve 3f9c0a71d2e4b856 --standing --runs 12 --until 2030-12-31 --config "
      "party.toml");

  commands.add_for_job(
      app, "revoke", "As an operator, withdraw an approval or a rule",
      [](ClusterClient& daemons, Arguments& given) {
        v1::Question question;
        question.set_revoke(given.job);
        write_result(grants_report(daemons.ask(question, true), given.results.json));
      });
  commands.add(app, "approvals", "As an operator, list approvals and rules",
               [](ClusterClient& daemons, Arguments& given) {
                 v1::Question question;
                 question.mutable_list_grants();
                 write_result(grants_report(daemons.ask(question), given.results.json));
               });
  add_value(commands.add(app, "audit", "As an operator, print who did what, and what went to whom",
                         show_audit),
            "--after", "N", arguments.after, "Only the entries after this number");
}

}  // namespace

void add_daemon_commands(CLI::App& app) {
  Commands commands;
  CLI::App& party = *app.add_subcommand("party", "Run one party's daemon, until SIGTERM");
  add_value(party, "--config", "FILE", commands.arguments->config, "Its party.toml")->required();
  party.callback([given = commands.arguments] { daemon::run_party(given->config); });
  commands.add(app, "status", "Check each daemon and each link", show_status);
  add_data(commands, app);
  add_jobs(commands, app);
  add_consent(commands, app);
  for (const auto& [name, words] : std::map<std::string, std::string>{
           {"approvals", "--config party.toml"},
           {"audit", "--after 200 --config party.toml"},
           {"explain", "3f9c0a71d2e4b856 --full --config party.toml"},
           {"jobs", "fetch 3f9c0a71d2e4b856 --output scores.csv --config client.toml"},
           {"party", "--config party.toml"},
           {"reveal", "risk --output risk.safetensors --config client.toml"},
           {"revoke", "3f9c0a71d2e4b856 --config party.toml"},
           {"status", "--config client.toml"}})
    app.get_subcommand(name)->footer(fmt::format("Example:\n  tercet {} {}", name, words));
}

}  // namespace mpc::cli
