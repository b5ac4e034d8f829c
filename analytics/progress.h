#pragma once

#include <functional>
#include <string_view>

namespace mpc::analytics {

/// How far a recipe has come.
struct Progress {
  std::string_view activity;
  /// From 0 to 1.
  double fraction = 0;
};

using ProgressListener = std::function<void(const Progress&)>;

}  // namespace mpc::analytics
