#pragma once

#include <sys/types.h>

#include <cstdint>
#include <fstream>
#include <string>

namespace mpc::bench {

/// The most bytes that a running process has had resident.
inline std::int64_t peak_memory_of(pid_t process) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  std::int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes << 10;
}

/// Starts that again from what is resident, on each call. Make it while the process is dumpable.
class PeakMemoryReset {
 public:
  explicit PeakMemoryReset(pid_t process)
      : file_("/proc/" + std::to_string(process) + "/clear_refs") {}

  void operator()() { file_ << "5" << std::flush; }

 private:
  std::ofstream file_;
};

}  // namespace mpc::bench
