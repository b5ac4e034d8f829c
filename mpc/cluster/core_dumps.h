#pragma once

#include <sys/prctl.h>

namespace mpc {

/// For a process that is about to hold a party's keys or shares. From then on a crash leaves no
/// core dump, and only root can read its memory or attach a debugger.
inline void forbid_core_dumps() { prctl(PR_SET_DUMPABLE, 0); }

}  // namespace mpc
