#pragma once

#include <string>
#include <thread>

#include "daemon/store/store.h"

namespace mpc::daemon {

/// While it lasts, sweeps the store every few seconds, and notices when a failed disk works again.
class Housekeeper {
 public:
  /// The first sweep, which is long for a store of the first format, is over when this returns.
  explicit Housekeeper(Store& store);

 private:
  void tend(bool sweeps);

  Store& store_;
  std::string last_failure_;
  std::jthread thread_;
};

}  // namespace mpc::daemon
