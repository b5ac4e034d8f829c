#pragma once

#include <CLI/CLI.hpp>
#include <cstddef>
#include <string>
#include <vector>

#include "tercet/files.h"

namespace mpc::cli {

/// --separator and --decimal. Each is given once for all of a command's files, or once for each.
class FormatFlags {
 public:
  void add_to(CLI::App& command);
  /// One for each file, or none if neither flag was given. Throws InputError.
  std::vector<CsvFormat> for_files(std::size_t files) const;
  CsvFormat for_one_file() const;

 private:
  std::vector<std::string> separators_;
  std::vector<std::string> decimals_;
};

}  // namespace mpc::cli
