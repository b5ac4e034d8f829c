#include "mpc/protocols/scheduler/channel.h"

#include <algorithm>

#include "mpc/core/kernels/bit_packing.h"
#include "mpc/protocols/scheduler/scheduler.h"
#include "mpc/protocols/semi_honest/bits.h"

namespace mpc {
namespace {

Buffer<u64> uniform_permutation(RandomStream& stream, std::size_t count) {
  const Buffer<u64> order = stream.words<u64>(count);
  for (u64 i = 0; i < count; ++i) {
    u64 word = order[i];
    while (word - word % (i + 1) > ~i) word = stream.words<u64>(1)[0];
    order[i] = i;
    std::swap(order[i], order[word % (i + 1)]);
  }
  return order;
}

template <Word W>
Buffer<W> expect_words(Mailbox& mailbox, Party from, std::size_t count, int bits) {
  const Buffer<W> words(count);
  if (fills_word<W>(bits)) {
    mailbox.expect(from, words.bytes(), nullptr);
    return words;
  }
  const std::size_t bytes = packed_bytes(count, bits);
  const Buffer<std::byte> packed(bytes + unpack_slack);
  mailbox.expect(from, packed.slice(0, bytes), [=] { unpack(packed.data(), bits, words.span()); });
  return words;
}

// Each limb of `values`, less what subtracting `pads` borrows from it. A borrow from beyond the
// last limb is one more than the modulus, and so is repaid in the first.
Buffer<u128> less_borrows(const Buffer<u128>& values, const Buffer<u128>& pads, std::size_t limbs) {
  const Buffer<u128> repaid(values.size());
  for (std::size_t first = 0; first < values.size(); first += limbs) {
    bool borrow = false;
    for (int pass = 0; pass < 2; ++pass) {
      for (std::size_t i = first; i < first + limbs; ++i) {
        repaid[i] = values[i] - (borrow ? 1 : 0);
        borrow = values[i] < pads[i] || (borrow && values[i] == pads[i]);
      }
    }
  }
  return repaid;
}

// Words of `bits` random bits, each cut from a `Drawn`.
template <Word W, class Drawn>
Buffer<W> draw_from(RandomStream& stream, std::size_t count, int bits) {
  Buffer<Drawn> drawn(count);
  stream.fill(drawn.bytes().span());
  const W mask = low_mask<W>(bits);
  if constexpr (std::same_as<W, Drawn>) {
    vectorized([mask, words = drawn.span()] {
      for (W& word : words) word &= mask;
    });
    return drawn;
  } else {
    return map([mask](Drawn word) { return word & mask; }, drawn);
  }
}

template <Word W>
Buffer<W> draw_pad(RandomStream& stream, std::size_t count, int bits) {
  if (fills_word<W>(bits)) return stream.words<W>(count);
  // For a few words, a second buffer would cost more than the AES that it saves.
  if (count < lane_block) return draw_from<W, W>(stream, count, bits);
  if (bits <= 16) return draw_from<W, std::uint16_t>(stream, count, bits);
  if (bits <= 32) return draw_from<W, std::uint32_t>(stream, count, bits);
  return bits <= 64 ? draw_from<W, u64>(stream, count, bits) : draw_from<W, W>(stream, count, bits);
}

}  // namespace

Party Channel::self() const { return strand_->scheduler->self(); }

Role Channel::role_of(Party party) const {
  return static_cast<Role>((party.number() + 3 - strand_->dealer.number()) % 3);
}

Party Channel::party_of(Role role) const {
  return (strand_->dealer.number() + static_cast<int>(role)) % 3;
}

RandomStream& Channel::unknown_to(Party receiver) const {
  const Streams& streams = strand_->streams;
  return receiver == self().next() ? *streams.with_previous : *streams.with_next;
}

template <Word W>
Buffer<W> Channel::transfer(Role from, Role to, const Buffer<W>& values, int bits) const {
  Scheduler& scheduler = *strand_->scheduler;
  const Party receiver = party_of(to);
  const std::size_t bytes = packed_bytes(values.size(), bits);
  scheduler.bytes_ += static_cast<std::int64_t>(bytes);
  if (self() == receiver) {
    return expect_words<W>(scheduler.mailbox_, party_of(from), values.size(), bits);
  }

  const Buffer<W> pad = draw_pad<W>(unknown_to(receiver), values.size(), bits);
  if (role() == from && bytes > 0) {
    pack_difference<W>(values.span(), pad.span(), bits, scheduler.mailbox_.write(receiver, bytes));
  }
  return pad;
}

Buffer<u128> Channel::transfer_cyclic(Role from, Role to, const Buffer<u128>& values,
                                      std::size_t limbs) const {
  Scheduler& scheduler = *strand_->scheduler;
  const Party receiver = party_of(to);
  const std::size_t bytes = values.size() * sizeof(u128);
  scheduler.bytes_ += static_cast<std::int64_t>(bytes);
  if (self() == receiver) {
    return expect_words<u128>(scheduler.mailbox_, party_of(from), values.size(), 128);
  }

  const Buffer<u128> pad = unknown_to(receiver).words<u128>(values.size());
  if (role() == from && bytes > 0) {
    const Buffer<u128> repaid = less_borrows(values, pad, limbs);
    pack_difference<u128>(repaid.span(), pad.span(), 128,
                          scheduler.mailbox_.write(receiver, bytes));
  }
  return pad;
}

BitPlanes Channel::expect_bits(Party from, const BitPlanes& like) const {
  Mailbox& mailbox = strand_->scheduler->mailbox_;
  const std::size_t count = like.count();
  const std::size_t bytes = packed_bytes(like.planes() * count, 1);
  BitPlanes result(like.planes(), count);
  if (bytes == 0) return result;
  const Buffer<u64> words = result.words();
  if (count % 64 == 0) {
    mailbox.expect(from, words.bytes(), nullptr);
    return result;
  }
  const Buffer<std::byte> packed(bytes + unpack_slack);
  mailbox.expect(from, packed.slice(0, bytes),
                 [=] { unpack_rows(packed.data(), count, words.span()); });
  return result;
}

BitPlanes Channel::transfer(Role from, Role to, const BitPlanes& values) const {
  Scheduler& scheduler = *strand_->scheduler;
  const Party receiver = party_of(to);
  const std::size_t count = values.count();
  const std::size_t bytes = packed_bytes(values.planes() * count, 1);
  scheduler.bytes_ += static_cast<std::int64_t>(bytes);
  if (self() == receiver) return expect_bits(party_of(from), values);
  BitPlanes result(values.planes(), count);
  if (bytes == 0) return result;
  const Buffer<u64> words = result.words();
  unknown_to(receiver).fill(words.bytes().span());
  if (role() == from) {
    pack_xor_rows(values.words().span(), words.span(), count,
                  scheduler.mailbox_.write(receiver, bytes));
  }
  return result;
}

template <Word W>
Buffer<W> Channel::open(const Replicated<W>& x, Party to) const {
  Scheduler& scheduler = *strand_->scheduler;
  const std::size_t bytes = packed_bytes(x.size(), word_bits<W>);
  scheduler.bytes_ += static_cast<std::int64_t>(bytes);
  if (self() == to) return expect_words<W>(scheduler.mailbox_, to.next(), x.size(), word_bits<W>);
  if (self() != to.next()) return {};
  std::byte* out = scheduler.mailbox_.write(to, bytes);
  if constexpr (fills_word<W>(word_bits<W>)) {
    std::ranges::copy(x.second.bytes(), out);
  } else {
    pack_difference<W>(x.second.span(), filled<W>(x.size(), 0).span(), word_bits<W>, out);
  }
  return {};
}

BitPlanes Channel::open(const SplitBits& x) const {
  Scheduler& scheduler = *strand_->scheduler;
  const std::size_t bytes = packed_bytes(x.part.planes() * x.part.count(), 1);
  scheduler.bytes_ += 3 * static_cast<std::int64_t>(bytes);
  const auto source_for = [](Role to) { return to == Role::dealer ? Role::a : Role::dealer; };
  const BitPlanes no_pad = BitPlanes::zeros(x.part.planes(), x.part.count());
  for (const Role to : {Role::dealer, Role::a, Role::b}) {
    if (role() != source_for(to) || bytes == 0) continue;
    pack_xor_rows(x.part.words().span(), no_pad.words().span(), x.part.count(),
                  scheduler.mailbox_.write(party_of(to), bytes));
  }
  return expect_bits(party_of(source_for(role())), x.part);
}

// Fisher-Yates. A word from the last, incomplete run of i + 1 is drawn again.
Buffer<u64> Channel::permutation_unknown_to(Role role, std::size_t count) const {
  if (role == this->role()) return {};
  return uniform_permutation(unknown_to(party_of(role)), count);
}

Buffer<u64> Channel::permutation_unknown_to(Role role, std::size_t count,
                                            const Replicated<u64>& key) const {
  if (role == this->role()) return {};
  const Buffer<u64>& words = party_of(role) == self().next() ? key.first : key.second;
  StreamKey shared{};
  std::ranges::copy(std::as_bytes(words.span()).first(shared.size()), shared.begin());
  return uniform_permutation(*aes_stream(shared), count);
}

void Channel::choose_dealer(Party dealer) const { strand_->dealer = dealer; }

Replicated<u64> Channel::hidden_words(std::size_t count) const {
  const Streams& streams = strand_->streams;
  return {streams.with_previous->words<u64>(count), streams.with_next->words<u64>(count)};
}

template <Word W>
Buffer<W> Channel::coin(std::size_t count) const {
  return strand_->streams.coin->words<W>(count);
}

std::size_t Channel::in_flight() const { return strand_->scheduler->transport_->in_flight(); }

void Channel::Pause::await_suspend(std::coroutine_handle<> caller) const {
  strand->parked = caller;
}

Channel::Pause Channel::round() const {
  strand_->scheduler->await_round(*strand_);
  return {strand_};
}

Channel::Pause Channel::children(
    std::size_t count, std::size_t together,
    const std::function<Task<void>(Channel, std::size_t)>& start) const {
  strand_->children = {.start = start, .count = count, .together = together};
  strand_->scheduler->start_children(*strand_);
  return {count > 0 ? strand_ : nullptr};
}

template Buffer<u64> Channel::transfer(Role, Role, const Buffer<u64>&, int) const;
template Buffer<u128> Channel::transfer(Role, Role, const Buffer<u128>&, int) const;
template Buffer<u248> Channel::transfer(Role, Role, const Buffer<u248>&, int) const;
template Buffer<u64> Channel::open(const Replicated<u64>&, Party) const;
template Buffer<u128> Channel::open(const Replicated<u128>&, Party) const;
template Buffer<u248> Channel::open(const Replicated<u248>&, Party) const;
template Buffer<u64> Channel::coin(std::size_t) const;
template Buffer<u128> Channel::coin(std::size_t) const;

}  // namespace mpc
