#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/store.h"
#include "mpc/engine/engine.h"

// Data that its owner splits, and that the daemons hold as shares.
namespace mpc::daemon {

struct UploadOptions {
  std::string path{};
  /// With a record's shape, `path` names PaddleFL's three share files.
  std::optional<Shape> paddle_record{};
  /// Of a table: those to upload, or else all. Of an array with two axes: names that make it a
  /// table.
  std::vector<std::string> columns{};
  /// The columns that hold whole numbers, such as classes.
  std::vector<std::string> integers{};
  Bounds bounds{};
  /// Precise values are also held with 16, for inputs that state those.
  int fraction_bits = precise;
  CsvFormat format{};
};

/// Data as its owner has split it.
struct Upload {
  /// With its columns and shape.
  v1::Source source;
  std::array<v1::Bundle, 3> shares;
};
Upload split_upload(const UploadOptions& options);

/// The names and types of some tensors, without their data.
v1::Bundle layout_of(const v1::Bundle& shares);
/// Throws InputError unless `shares` are well formed, and are those of an upload with this record.
void check_upload(const v1::Source& source, const v1::Bundle& shares);
/// The type of the values of an upload's column, or of an array as column 0. None for a file.
std::optional<Type> uploaded_type(const v1::Source& source, std::size_t column);
/// The words in one component of all its parts.
std::int64_t words_of_upload(const v1::Source& source);
/// Whether it is an upload of format 1.
bool has_first_format(const v1::Source& source);

/// This party's shares of the part of an upload that `feed` asks for. Throws InputError or
/// ShapeError, alike at all three, if the upload does not promise what the input's type does.
/// They have that type, but are fixed point if the input is precise and the upload is not.
Held select_shares(const v1::Source& source, const v1::Bundle& shares, const Feed& feed);

}  // namespace mpc::daemon
