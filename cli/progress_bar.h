#pragma once

#include <string>
#include <string_view>

#include "cli/terminal.h"

namespace mpc::cli {

/// Progress on standard error: on a terminal a bar that is erased at the end, and elsewhere one
/// line for each activity.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// `fraction` is from 0 to 1.
  void show(std::string_view activity, double fraction);

 private:
  Terminal terminal_;
  std::string shown_;
};

}  // namespace mpc::cli
