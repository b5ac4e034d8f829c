#pragma once

#include <string>
#include <vector>

#include "tercet/files.h"

namespace mpc::cli {

struct ContributeArguments {
  std::string config;
  std::string population = "default";
  /// Each is FILE or INPUT=FILE. `formats` has one for each, or none.
  std::vector<std::string> data;
  std::vector<CsvFormat> formats;
  /// Each is NAME or NAME=WEIGHT. If there are none, every task has weight 1.
  std::vector<std::string> tasks;
  double rest_hours = 0;
  double wait_seconds = 0;
  bool all = false;
  bool json = false;
};

void run_contribute(const ContributeArguments& arguments);

}  // namespace mpc::cli
