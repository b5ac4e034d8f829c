#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "mpc/core/buffer.h"
#include "mpc/core/shares.h"
#include "mpc/core/word.h"
#include "mpc/protocols/scheduler/task.h"
#include "mpc/protocols/semi_honest/bit_planes.h"
#include "tercet/party.h"

namespace mpc {

class RandomStream;
struct SplitBits;
struct Strand;

/// The parts in a protocol. Any party can be the dealer D; A is the next party and B the one after.
enum class Role : std::uint8_t { dealer, a, b };

/// A task's only way to the other parties. All three call the same members in the same order, with
/// buffers of the same size. There is no plain send: a message is a `transfer`, which draws its own
/// pad, or an `open`.
class Channel {
 public:
  explicit Channel(Strand& strand) : strand_(&strand) {}

  Party self() const;
  Role role() const { return role_of(self()); }
  Role role_of(Party party) const;

  /// `from` sends (values - pad) mod 2^bits to `to`, with a fresh pad from the key that `to` lacks.
  /// Returns the pad at the other two parties, and at `to` the message, once a round has passed. So
  /// `to` and the third party hold additive shares of the values. Only the sender's `values` are
  /// read.
  template <Word W>
  Buffer<W> transfer(Role from, Role to, const Buffer<W>& values, int bits = word_bits<W>) const;

  /// The same modulo 2^(128 limbs) - 1, for numbers of so many words, the lowest first. All ones
  /// are another zero.
  Buffer<u128> transfer_cyclic(Role from, Role to, const Buffer<u128>& values,
                               std::size_t limbs = 1) const;

  /// The same for bits: `from` sends values XOR pad, one bit for each element of each plane.
  BitPlanes transfer(Role from, Role to, const BitPlanes& values) const;

  /// Sends `to` the one component of x that it lacks, so that it learns x. Returns that component
  /// at `to`, once a round has passed, and nothing elsewhere.
  template <Word W>
  Buffer<W> open(const Replicated<W>& x, Party to) const;

  /// The same for all three parties at once, who each get the part that they lack. Three bits.
  BitPlanes open(const SplitBits& x) const;

  /// A uniform permutation of `count` that the other two parties know, and nothing at `role`.
  Buffer<u64> permutation_unknown_to(Role role, std::size_t count) const;
  /// The same from `key`, two words of which each component is a key of the two that hold it.
  Buffer<u64> permutation_unknown_to(Role role, std::size_t count,
                                     const Replicated<u64>& key) const;

  /// Gives the roles out anew. A task may do so before its first message.
  void choose_dealer(Party dealer) const;

  /// Shares of uniform words that no party knows.
  Replicated<u64> hidden_words(std::size_t count) const;

  /// Random words that all three parties know.
  template <Word W>
  Buffer<W> coin(std::size_t count) const;

  /// As the transport has it.
  std::size_t in_flight() const;

  /// What a task awaits to let others run.
  struct [[nodiscard]] Pause {
    Strand* strand;

    bool await_ready() const { return strand == nullptr; }
    void await_suspend(std::coroutine_handle<> caller) const;
    void await_resume() const {}
  };

  /// Waits for this task's messages.
  Pause round() const;

  /// Runs start(channel, i) for each i below `count` side by side, and waits for them all. The
  /// children have streams of their own, take turns to deal, and start `together` at a time.
  Pause children(std::size_t count, std::size_t together,
                 const std::function<Task<void>(Channel, std::size_t)>& start) const;

 private:
  BitPlanes expect_bits(Party from, const BitPlanes& like) const;
  Party party_of(Role role) const;
  RandomStream& unknown_to(Party receiver) const;

  Strand* strand_;
};

}  // namespace mpc
