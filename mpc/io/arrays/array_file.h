#pragma once

#include <optional>
#include <string>

#include "mpc/io/arrays/elements.h"

namespace mpc {

/// Whether `path` is a regular file that starts like a .npy or IDX file, once unpacked.
bool is_array_file(const std::string& path);

/// A .npy or IDX file whose header has been read, so that its shape can be refused before its data.
class ArrayFile {
 public:
  explicit ArrayFile(const std::string& path);

  const Shape& shape() const { return layout_.shape; }
  /// The elements, as `read_elements` gives them. Call it once.
  Array read(std::optional<double> scale = std::nullopt);
  /// In place of that: the next rows along the first axis, up to `count` of them.
  Array read_rows(std::int64_t count, std::optional<double> scale);

 private:
  BinaryFile file_;
  ArrayLayout layout_;
  std::int64_t rows_read_ = 0;
};

}  // namespace mpc
