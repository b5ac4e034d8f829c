// Preloaded into a daemon, to fail its disk. The file that $FAULT_FILE names is read at each write:
//
//   full      every write fails with ENOSPC
//   stuck     every write waits until the file says otherwise
//   before N  the process is killed as it starts to write its Nth transaction from now
//   after N   it is killed once that transaction is on disk
//
// Its clock is $CLOCK_SECONDS fast.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

std::atomic<int> synced = 0;

struct Fault {
  std::string kind;
  int count = 0;
};

Fault current_fault() {
  Fault fault;
  if (const char* path = std::getenv("FAULT_FILE"))
    std::ifstream(path) >> fault.kind >> fault.count;
  return fault;
}

template <class Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int counted_sync(const char* name, int file) {
  const int status = original<decltype(fsync)>(name)(file);
  const Fault fault = current_fault();
  if (fault.count > 0 && ++synced == fault.count && fault.kind == "after") kill(getpid(), SIGKILL);
  return status;
}

}  // namespace

std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  const char* fast = std::getenv("CLOCK_SECONDS");
  return time_point(seconds(time.tv_sec + (fast != nullptr ? std::stoll(fast) : 0)) +
                    nanoseconds(time.tv_nsec));
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  while (current_fault().kind == "stuck") usleep(10'000);
  const Fault fault = current_fault();
  if (fault.kind == "before" && synced + 1 == fault.count) kill(getpid(), SIGKILL);
  if (fault.kind != "full")
    return original<decltype(pwrite64)>("pwrite64")(file, bytes, size, offset);
  errno = ENOSPC;
  return -1;
}

// Builds of SQLite differ in which they call.
extern "C" int fdatasync(int file) { return counted_sync("fdatasync", file); }
extern "C" int fsync(int file) { return counted_sync("fsync", file); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
