#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tercet/array.h"
#include "tercet/type.h"

namespace mpc {

using Digest = std::array<std::byte, 32>;

/// SHA-256 over an encoding of our own, because serialised protobuf is not canonical. Numbers are
/// eight little-endian bytes and every run of bytes follows its length, so no two sequences of the
/// same field types collide.
class Hasher {
 public:
  /// `purpose` keeps the digests of different things apart.
  explicit Hasher(std::string_view purpose) { text(purpose); }

  Hasher& integer(std::int64_t value);
  Hasher& real(double value);
  Hasher& bytes(std::span<const std::byte> value);
  Hasher& text(std::string_view value);
  Hasher& integers(std::span<const std::int64_t> values);
  Hasher& array(const Array& value);
  Hasher& type(const Type& value);

  Digest finish() const;

 private:
  std::string encoded_;
};

}  // namespace mpc
