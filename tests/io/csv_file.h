#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace mpc {

/// A file that holds `bytes` for as long as this lives. One at a time in each process.
class CsvFile {
 public:
  explicit CsvFile(std::string_view bytes) { std::ofstream(path_, std::ios::binary) << bytes; }
  CsvFile(const CsvFile&) = delete;
  CsvFile& operator=(const CsvFile&) = delete;
  ~CsvFile() { ::unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_ =
      std::filesystem::temp_directory_path() / ("tercet-" + std::to_string(::getpid()) + ".csv");
};

}  // namespace mpc
