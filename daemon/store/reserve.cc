#include "daemon/store/reserve.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace mpc::daemon {
namespace {

// Deleting the largest item that a store may hold writes under 5 MiB.
constexpr std::int64_t reserve_bytes = std::int64_t{8} << 20;
// Another process may be in the middle of a small change.
constexpr std::int64_t left_free = std::int64_t{256} << 10;

}  // namespace

// A disk that cannot be measured counts as roomy: a write to it fails with its own cause.
std::int64_t Reserve::free_bytes() const {
  std::error_code ignored;
  return static_cast<std::int64_t>(std::min<std::uintmax_t>(
      std::filesystem::space(file_.parent_path(), ignored).available, std::uintmax_t{1} << 62));
}

std::int64_t Reserve::held_bytes() const {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file_, error);
  return error ? 0 : static_cast<std::int64_t>(size);
}

std::int64_t Reserve::spare() const { return free_bytes() + held_bytes() - reserve_bytes; }

bool Reserve::lend() const {
  if (free_bytes() >= reserve_bytes) return false;
  std::error_code ignored;
  std::filesystem::resize_file(file_, 0, ignored);
  return true;
}

void Reserve::refill() const {
  const std::int64_t held = held_bytes();
  const std::int64_t wanted = std::min(reserve_bytes, held + free_bytes() - left_free);
  if (wanted <= held) return;
  const int file = open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return;
  posix_fallocate(file, 0, wanted);
  close(file);
}

}  // namespace mpc::daemon
