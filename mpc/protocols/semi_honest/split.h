#pragma once

#include <functional>
#include <optional>

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

// Seen through the roles, a replicated value is m + alpha + beta: A and B hold m, D and A hold
// alpha, and D and B hold beta. Write lambda = alpha + beta.
namespace mpc {

/// x = m + lambda, where A and B both hold m and D holds lambda. It depends on who deals, so it
/// never leaves the task that made it.
template <Word W>
struct Split {
  Buffer<W> part;

  std::size_t size() const { return part.size(); }
};

/// x is the sum of A's and B's parts, and D's part is zero. Like a split value, it never leaves its
/// task, except as the additive sharing that it also is.
template <Word W>
struct Halves {
  Buffer<W> part;

  std::size_t size() const { return part.size(); }
};

template <Word W>
Split<W> as_split(Role role, const Replicated<W>& x) {
  if (role == Role::dealer) return {map(std::plus(), x.first, x.second)};
  return {role == Role::a ? x.second : x.first};
}

/// D gives A and B additive shares of its values modulo 2^bits, which B has after a round.
/// One element. D gets A's share back.
template <Word W>
Buffer<W> deal(Channel channel, const Buffer<W>& values, int bits = word_bits<W>) {
  return channel.transfer(Role::dealer, Role::b, values, bits);
}

/// The replicated form of a split value, after D has dealt lambda and a round has passed.
template <Word W>
Replicated<W> as_replicated(Role role, const Split<W>& x, const Buffer<W>& dealt) {
  if (role == Role::dealer) return {map(std::minus(), x.part, dealt), dealt};
  return role == Role::a ? Replicated<W>{dealt, x.part} : Replicated<W>{x.part, dealt};
}

/// Turns additive shares modulo 2^bits into split form. A sends B its summand less a pad r_A, and B
/// sends A its own less r_B; both add the two messages to get m, and D adds r_A + r_B to its
/// summand to get lambda. Two elements, one round.
template <Word W>
class Swap {
 public:
  Swap(Channel channel, const Buffer<W>& summand, int bits = word_bits<W>)
      : role_(channel.role()),
        mask_(low_mask<W>(bits)),
        summand_(summand),
        a_to_b_(channel.transfer(Role::a, Role::b, summand, bits)),
        b_to_a_(channel.transfer(Role::b, Role::a, summand, bits)) {}

  /// lambda at D, at once; m at A and B, after a round.
  Buffer<W> result() const {
    const W mask = mask_;
    if (role_ == Role::dealer) {
      return map([=](W z, W r_a, W r_b) { return (z + r_a + r_b) & mask; }, summand_, a_to_b_,
                 b_to_a_);
    }
    return map([=](W z, W pad, W message) { return (z - pad + message) & mask; }, summand_,
               role_ == Role::a ? a_to_b_ : b_to_a_, role_ == Role::a ? b_to_a_ : a_to_b_);
  }

  /// After a round, if D's summand is zero: the pads then serve as alpha and beta.
  Replicated<W> replicated() const {
    if (role_ == Role::dealer) return {b_to_a_, a_to_b_};
    return role_ == Role::a ? Replicated<W>{a_to_b_, result()} : Replicated<W>{result(), b_to_a_};
  }

 private:
  Role role_;
  W mask_;
  Buffer<W> summand_;
  Buffer<W> a_to_b_;
  Buffer<W> b_to_a_;
};

/// Shares of either form, on their way to split form. Additive ones take a swap, which needs no
/// round of its own in a protocol that starts with what D deals.
template <Word W>
class Splitting {
 public:
  Splitting(Channel channel, const Replicated<W>& x) : part_(as_split(channel.role(), x).part) {}
  Splitting(Channel channel, const Additive<W>& z) : swap_(std::in_place, channel, z.part) {}

  /// lambda at D, at once; m at A and B, after a round.
  Buffer<W> part() const { return swap_ ? swap_->result() : part_; }

 private:
  Buffer<W> part_;
  std::optional<Swap<W>> swap_;
};

/// Modulo 2^bits. Two elements, one round.
template <Word W>
Task<Replicated<W>> reshare(Channel channel, Halves<W> z, int bits = word_bits<W>) {
  const Swap<W> swap(channel, z.part, bits);
  co_await channel.round();
  co_return swap.replicated();
}

}  // namespace mpc
