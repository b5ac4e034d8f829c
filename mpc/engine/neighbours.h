#pragma once

namespace mpc {

/// How many parties need memory for a run at the same time, this one included.
struct Neighbours {
  int on_host = 1;
  int in_process = 1;
};

}  // namespace mpc
