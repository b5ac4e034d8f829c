#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tercet/array.h"

namespace mpc {

/// How a CSV file is written. What is left out is detected, so this is needed only for a file that
/// is refused because it can be read in two ways.
struct CsvFormat {
  /// Between cells. ' ' stands for any run of spaces and tabs, and '\0' for a file of one column.
  std::optional<char> separator{};
  /// '.' or ',', in every column. The other one may then group thousands.
  std::optional<char> decimal{};

  bool operator==(const CsvFormat&) const = default;
};

/// The values of an input in a file, which only the owner's process opens: a CSV file with a
/// header, or an array as `read_array` takes it. The content says which, not the name.
struct File {
  std::string path{};
  /// For CSV: column names, in the order wanted. If empty, every column in the file's order.
  std::vector<std::string> columns{};
  /// Multiplies each value before the bounds are checked, such as 1.0 / 255 for pixels. Only a real
  /// input takes a factor other than 1.
  double scale = 1;
  /// For CSV. On daemons, the owner states it when it registers the file.
  CsvFormat format{};
};

/// The array in a NumPy .npy file or an IDX file, either of which may be gzip-compressed. Floating
/// point gives reals; integers and booleans give integers. Throws InputError or LimitError, naming
/// the file.
Array read_array(const std::string& path);

/// Every tensor of a safetensors file, by name, with the same kinds and errors as `read_array`.
std::map<std::string, Array> read_safetensors(const std::string& path);

/// Public text that a checkpoint carries, such as an epoch or a model's columns.
using Metadata = std::map<std::string, std::string>;

struct SaveOptions {
  /// Stored in the clear beside the shares, and the same at every party.
  Metadata metadata{};
};

}  // namespace mpc
