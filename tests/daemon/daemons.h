#pragma once

#include <gmock/gmock.h>

#include <array>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/process.h"
#include "mpc/network/reserved_port.h"
#include "tercet/session.h"

namespace mpc::testing {

using Words = std::vector<std::string>;

inline const std::array<std::string, 3> party_names{"clinic", "lab", "registry"};

struct DaemonsOptions {
  /// Lines for the top of each party.toml.
  std::string settings{};
  /// Lets alice run anything.
  bool allow_all = false;
  bool start = true;
  LinkKind link = LinkKind::grpc;
  /// Where each party listens, and what goes before its command. By default, loopback and nothing.
  std::array<std::string, 3> addresses{};
  std::array<Words, 3> launchers{};
  /// What goes before a client's command.
  Words client_launcher{};
};

/// Three daemons, set up with the real commands. They admit the analysts alice and bob, of whom
/// alice is also an owner. `who` below is one of those two, or a party's name for its operator.
class Daemons {
 public:
  explicit Daemons(DaemonsOptions options = {});
  Daemons(const Daemons&) = delete;
  Daemons& operator=(const Daemons&) = delete;
  /// Stops them cleanly, and prints their logs if the test has failed.
  ~Daemons();

  const DataFolder& folder() const { return folder_; }
  std::string config(const std::string& who) const;
  std::string address(int party) const { return options_.addresses.at(party); }
  /// Writes the cluster file of each of `holders` from these cards, such as "lab/lab.card".
  void pin(const Words& cards, const Words& holders) const;

  /// Before they start: gives each party its store and key from a sample beside these tests, such
  /// as "store_v1". The registered files are those of the sample.
  void take_stores(const std::string& sample) const;

  /// `environment` holds NAME=VALUE settings.
  void start(int party, const Words& environment = {});
  /// Signals a daemon, and waits for it to end.
  Outcome stop(int party, int signal);
  Process& process(int party) const { return *processes_.at(party); }
  void await_ready() const;

  std::unique_ptr<Process> spawn(const std::string& who, Words command) const;
  Outcome run(const std::string& who, const Words& command) const {
    return spawn(who, command)->wait();
  }
  /// The same with --json. Throws if the command fails.
  nlohmann::json json(const std::string& who, Words command) const;
  /// That, for its effect alone.
  void must(const std::string& who, const Words& command) const;
  Session connect(const std::string& who = "alice") const { return Session::connect(config(who)); }

  /// Registers a CSV file at a party, and returns its path.
  std::string add(const std::string& party, const std::string& name, const std::string& text) const;
  /// Each party's diabetes file, as PARTY:patients.
  void add_diabetes() const;
  /// Has all three operators approve.
  void approve(const std::string& job, const Words& flags = {}) const;
  /// The id of a job that `tercet submit` has handed in.
  std::string submit(const std::string& who, Words command) const;
  /// The `state` and the `note` of a job, as `who` sees it.
  std::string state(const std::string& who, const std::string& job) const;
  /// Waits until that holds `text`.
  bool reaches(const std::string& job, const std::string& text) const;
  /// The detail of each entry of a party's audit log that has this event.
  Words audited(const std::string& party, const std::string& event) const;

 private:
  DaemonsOptions options_;
  DataFolder folder_;
  std::array<ReservedPort, 3> ports_;
  std::array<std::unique_ptr<Process>, 3> processes_;
};

/// The job that a refusal asks the operators to approve.
std::string job_in(const std::string& refusal);
/// The same for the PolicyError that `attempt` must throw.
std::string job_refused(const std::function<void()>& attempt);

Words operator+(Words left, const Words& right);

/// Matches a command that ended with `status`, and wrote all of `parts` to standard error.
template <class... Parts>
auto ends_with(int status, const Parts&... parts) {
  return ::testing::AllOf(::testing::Field("status", &Outcome::status, status),
                          ::testing::Field("err", &Outcome::err, ::testing::HasSubstr(parts))...);
}

}  // namespace mpc::testing
