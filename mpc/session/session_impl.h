#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <memory>

#include "mpc/engine/kept_values.h"
#include "mpc/engine/parties.h"
#include "mpc/engine/state_table.h"
#include "tercet/session.h"

namespace mpc {

/// One report from those of the parties that the caller acts for: with the shares of its outputs
/// put together, and the mean of their times.
RunReport combine(const Graph& graph, std::vector<RunReport> reports);

/// What every kind of session has, beside its parties.
class Session::Impl {
 public:
  /// `draws`, if given, supplies `RunRequest::draws`.
  explicit Impl(std::unique_ptr<Parties> parties, std::unique_ptr<RandomStream> draws = nullptr);

  Parties& parties() const { return *parties_; }
  StateTable& states() { return states_; }
  const Cost& cost() const { return cost_; }
  /// A stream that no other process has. In a simulation it follows from the seed.
  std::unique_ptr<RandomStream> own_randomness() {
    return draws_ ? draws_->fork() : aes_stream(random_key());
  }

  /// Runs a graph at the parties, and puts together what they report. If it is to be profiled,
  /// `profiled` is the program that it came from, whose names the profile uses.
  Results run(std::shared_ptr<const Graph> graph, const Program* profiled = nullptr);
  Results run(const Program& program, const RunOptions& options = {});
  /// `Session::reveal` for all the outputs of a program that has no updates.
  Results reveal(const Program& program);

  /// Whether this process is a fork of the one that opened the session.
  bool is_inherited() const { return getpid() != process_; }

  /// `Parties::publish` for one number.
  std::int64_t publish(const std::string& call, Party owner, std::int64_t number) {
    return parties().publish(call, owner, {number}).at(0);
  }

  /// A name for the session's next table, which is the same at every party.
  std::string new_table_name() { return "table " + std::to_string(++tables_); }

 private:
  void require_recipients(const Program& program) const;
  Results reveal_and_keep(const Program& program);

  std::unique_ptr<Parties> parties_;
  std::unique_ptr<RandomStream> draws_;
  StateTable states_;
  KeptValues kept_;
  int tables_ = 0;
  Cost cost_;
  pid_t process_ = getpid();
};

}  // namespace mpc
