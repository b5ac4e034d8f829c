#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "mpc/io/atomic_file.h"
#include "mpc/io/binary_file.h"
#include "mpc/io/shares/sealing.h"

// The rest of a file, encrypted: a random id, and then sealed pieces that each follow their size.
// A piece's label has the id and its number, so none can be moved. The contents must show where
// they end.
namespace mpc {

class SealedWriter {
 public:
  /// `purpose` starts each label.
  SealedWriter(AtomicFile& file, const StoreKey& key, std::string purpose);

  void write(std::span<const std::byte> bytes);
  /// Must follow the last write.
  void flush();

 private:
  AtomicFile* file_;
  StoreKey key_;
  std::string label_;
  std::int64_t pieces_ = 0;
  std::string plain_;
};

/// Every failure is an InputError that names the file.
class SealedReader {
 public:
  SealedReader(BinaryFile& file, const StoreKey& key, std::string purpose);

  void read(std::span<std::byte> into);
  /// As those of `BinaryFile`.
  void require(std::uint64_t size) const;
  void require_end() const;

 private:
  void open_next_piece();

  BinaryFile* file_;
  StoreKey key_;
  std::string label_;
  std::int64_t pieces_ = 0;
  std::string plain_;
  std::size_t used_ = 0;
};

}  // namespace mpc
