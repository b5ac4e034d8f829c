#pragma once

#include <csignal>
#include <filesystem>

#include "daemon/daemons.h"

namespace mpc::testing {

/// A copy of one running party's store, made as the manual says.
class Backup {
 public:
  Backup(Daemons& daemons, int party)
      : daemons_(daemons),
        party_(party),
        store_(daemons.folder().path(party_names.at(party) + "/store")) {
    daemons.stop(party, SIGTERM);
    std::filesystem::copy(store_, copy_.path("store"));
    start();
  }

  void restore() const {
    daemons_.stop(party_, SIGTERM);
    restore_stopped();
  }

  void restore_stopped() const {
    std::filesystem::remove_all(store_);
    std::filesystem::copy(copy_.path("store"), store_);
    start();
  }

 private:
  void start() const {
    daemons_.start(party_);
    daemons_.await_ready();
  }

  Daemons& daemons_;
  int party_;
  std::filesystem::path store_;
  DataFolder copy_;
};

}  // namespace mpc::testing
