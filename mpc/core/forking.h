#pragma once

#include <string>

#include "tercet/error.h"

namespace mpc {

/// A forked child has its parent's keys and sockets, and none of its threads. `what` says what the
/// child cannot do.
[[noreturn]] inline void refuse_after_fork(const std::string& what) {
  throw InputError("a forked process cannot " + what +
                   ": start workers with spawn, as multiprocessing.get_context(\"spawn\") and "
                   "posix_spawn do, and open a session in each");
}

}  // namespace mpc
