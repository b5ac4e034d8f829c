#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>

#include "mpc/session/local/lifeline.h"

namespace mpc {

/// A child that runs `PROGRAM local-party`. Destroying this kills and reaps it.
class PartyProcess {
 public:
  /// Throws InputError if the program cannot be started.
  explicit PartyProcess(const std::string& program)
      : PartyProcess(program, Lifeline::make_pair()) {}
  PartyProcess(const PartyProcess&) = delete;
  PartyProcess& operator=(const PartyProcess&) = delete;
  ~PartyProcess();

  pid_t id() const { return id_; }
  const Lifeline& lifeline() const { return lifeline_; }

  /// What became of a child that no longer answers, such as "its process exited with status 1".
  std::string fate();

 private:
  PartyProcess(const std::string& program, std::pair<Lifeline, Lifeline> ends);

  bool reap(int flags);

  Lifeline lifeline_;
  pid_t id_;
  bool reaped_ = false;
  std::optional<int> status_;
};

}  // namespace mpc
