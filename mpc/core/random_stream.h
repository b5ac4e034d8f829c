#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

#include "mpc/core/buffer.h"
#include "mpc/core/digest.h"
#include "mpc/core/word.h"

namespace mpc {

using StreamKey = std::array<std::byte, 16>;

/// Random bytes that all holders of a key draw alike. It cannot be copied, so nothing is drawn
/// twice.
class RandomStream {
 public:
  RandomStream() = default;
  RandomStream(const RandomStream&) = delete;
  RandomStream& operator=(const RandomStream&) = delete;
  virtual ~RandomStream() = default;

  virtual void fill(std::span<std::byte> bytes) = 0;
  /// An independent stream, keyed by the next bytes of this one. Each task forks its children's
  /// streams from its own, so a stream depends on the task's path and on nothing else.
  virtual std::unique_ptr<RandomStream> fork() = 0;

  template <Word W>
  Buffer<W> words(std::size_t count) {
    Buffer<W> drawn(count);
    fill(std::as_writable_bytes(drawn.span()));
    return drawn;
  }
};

/// AES-128 in counter mode, from counter zero.
std::unique_ptr<RandomStream> aes_stream(const StreamKey& key);

/// The first bytes of a digest.
StreamKey key_from(const Digest& digest);

/// A key from OpenSSL's private generator.
StreamKey random_key();

}  // namespace mpc
