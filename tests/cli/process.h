#pragma once

#include <sys/types.h>

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "analytics/data_folder.h"

namespace mpc {

struct Outcome {
  /// The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string out;
  std::string err;
};

inline void PrintTo(const Outcome& outcome, std::ostream* stream) {
  *stream << "status " << outcome.status << '\n' << outcome.out << outcome.err;
}

/// A program running in an empty folder that is also its home and temporary folder. It is killed if
/// it outlives this object.
class Process {
 public:
  /// `words` may start with NAME=VALUE settings, as for env(1).
  explicit Process(const std::vector<std::string>& words);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  /// Its child processes, oldest first.
  std::vector<pid_t> children() const;
  /// What it has written to standard error so far.
  std::string err() const;
  bool left_files() const;
  /// Throws if it has not ended within the patience of `eventually`.
  Outcome wait();

 private:
  DataFolder home_;
  DataFolder streams_;
  pid_t id_ = 0;
};

/// Runs the tercet binary to its end.
Outcome tercet(std::vector<std::string> arguments);

/// Whether a process exists and is not a zombie.
bool is_running(pid_t id);

/// Polls for up to ten minutes, and returns whether `condition` came true.
bool eventually(const std::function<bool()>& condition);

}  // namespace mpc
